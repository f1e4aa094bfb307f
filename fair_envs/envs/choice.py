"""How an environment's arguments become its game and its default opponent."""

from os import PathLike
from typing import Any, NamedTuple

from fair_envs.games.family import Family
from fair_envs.games.game import Game
from fair_envs.games.loading import load_game


class Choice(NamedTuple):
    """An environment's game, who fills the other seats unless the user says, and whether each episode redraws it."""

    game: Game
    opponent: Any
    redraws: bool = False
    #: If the choice rests on its own opponent facing seat 0, the error to give for any other seating.
    conflict: str = ""


def choose(family: Family, game: Any, options: dict[str, Any]) -> Choice:
    """Read the `game` argument and the game's own options."""
    if "rounds" in options:
        raise ValueError("an environment takes its number of rounds as horizon=, not rounds=")
    is_random = isinstance(game, str) and game == "random"
    given = family.random_game if is_random else family.default_game if game is None else game
    if given is None:
        raise ValueError(f"the family {family.name!r} has no {game or 'default'} game; pass one as game=")
    if isinstance(given, Game) and isinstance(given, family.game_type):
        chosen = given.replace(**options)
    elif isinstance(given, str | PathLike | Game):
        chosen = load_game(given, family=family.name, **options)
    else:
        chosen = family.made_from(given, options)
    if not (is_random and family.random_opponent):
        return Choice(chosen, family.opponent, is_random)
    conflict = (
        f"in {family.name} games, game='random' draws the adversary's outcome distribution, "
        "so the adversary cannot be an `opponent` of yours or an open seat; name a game instead"
    )
    return Choice(chosen, family.random_opponent, conflict=conflict)
