"""How an environment's arguments become its game and its default opponent."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, NamedTuple

from fair_envs import checks
from fair_envs.games.family import Family
from fair_envs.games.game import Game
from fair_envs.games.loading import load_game

_KEYWORDS = ("game", "horizon", "opponent", "seat", "actions", "observation", "memory", "metrics", "render_mode")
_HINTS = {
    "rounds": "an environment takes its number of rounds as horizon=",
    "seed": "seed it with reset(seed=...)",
    "env_kwargs": "give the environment's arguments as keywords",
} | dict.fromkeys(("n_envs", "num_envs"), "give the number of copies as the second argument")


class Choice(NamedTuple):
    """An environment's game, who fills the other seats unless the user says, and whether each episode redraws it."""

    game: Game
    opponent: Any
    redraws: bool = False
    #: If the choice rests on its own opponent facing seat 0, the error to give for any other seating.
    conflict: str = ""


def choose(family: Family, game: Any, options: dict[str, Any]) -> Choice:
    """Read the `game` argument and the game's own options, which a dict with a "name" may hold too."""
    if isinstance(game, Mapping) and "name" in game:
        own = {key: value for key, value in game.items() if key != "name"}
        for key in own.keys() & options.keys():
            raise TypeError(f"the game's option {key!r} is given twice")
        game, options = game["name"], own | options
    is_random = isinstance(game, str) and game == "random"
    if is_random and "seed" in options:
        raise ValueError("game='random' draws its games from the episodes' seed; give that to reset(seed=...)")
    given = family.random_game if is_random else family.default_game if game is None else game
    if given is None:
        raise ValueError(f"the family {family.name!r} has no {game or 'default'} game; pass one as game=")
    try:
        chosen = _made(family, given, options)
    except ValueError as error:
        if (name := getattr(error, "name", None)) not in options:
            raise
        hint = _HINTS.get(name) or checks.unknown("keyword", name, dict.fromkeys([*_KEYWORDS, *vars(error)["known"]]))
        # Libraries probe for keywords that an environment may lack, and read Python's own words.
        raise TypeError(f"__init__() got an unexpected keyword argument {name!r}; {hint}") from None
    if not (is_random and family.random_opponent):
        return Choice(chosen, family.opponent, is_random)
    conflict = (
        f"in {family.name} games, game='random' draws the adversary's outcome distribution, "
        "so the adversary cannot be an `opponent` of yours or an open seat; name a game instead"
    )
    return Choice(chosen, family.random_opponent, conflict=conflict)


def _made(family: Family, given: Any, options: dict[str, Any]) -> Game:
    if isinstance(given, Game) and isinstance(given, family.game_type):
        return given.replace(**options)
    if isinstance(given, str | PathLike | Game):
        return load_game(given, family=family.name, **options)
    return family.made_from(given, options)
