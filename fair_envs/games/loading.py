"""From a name, a file or a game, to a game."""

from os import PathLike
from pathlib import Path
from typing import Any

from fair_envs import checks, formats
from fair_envs.engine.game import Game
from fair_envs.games.catalogue import MAKERS, make_game


def game_type(family: str) -> Any:
    kinds = {kind.family: kind for kind in Game.__subclasses__()}
    return kinds[checks.one_of("family", family, kinds)]


def load_game(name_or_path: str | PathLike[str] | Game, family: str | None = None, **options: Any) -> Any:
    """A named game, such as `load_game("biased_rps", alpha=0.1)`, or the game in a file.

    With a `family` the game must be of it, or convert to it, as a two-player constant-sum game does to
    "fair_zero_sum". Options are a named game's parameters, or arguments of the family's constructor.
    """
    if isinstance(name_or_path, Game):
        game = name_or_path
    elif not isinstance(name_or_path, str | PathLike):
        raise TypeError(f"a game is a game object, a name or a path, not {name_or_path!r}")
    elif isinstance(name_or_path, str) and (name_or_path in MAKERS or not Path(name_or_path).suffix):
        return make_game(name_or_path, options, game_type(family) if family else None)
    else:
        stored, arguments = formats.read(name_or_path)
        game = game_type(stored)(**arguments)
    return (game_type(family).converted(game) if family else game).replace(**options)
