"""From a name, a file or a game, to a game."""

from os import PathLike
from pathlib import Path
from typing import Any

from fair_envs import checks, formats
from fair_envs.games.catalogue import MAKERS, make_game
from fair_envs.games.family import FAMILIES, family_named
from fair_envs.games.game import Game


def default_games() -> list[Game]:
    """The default game of each family that has one."""
    return [load_game(family.default_game) for family in FAMILIES.values() if family.default_game is not None]


def load_game(name_or_path: Any, family: str | None = None, **options: Any) -> Any:
    """A named game, such as `load_game("biased_rps", alpha=0.1)`, or the game in a .json, .nfg or .csv file.

    A data frame is read as a CSV file would be.

    With a `family` the game must be of it, or convert to it, as a two-player constant-sum game does to
    "fair_zero_sum". Options are a named game's parameters, arguments of the family's constructor, or say how to
    read a file: `encoding`, and for CSV `labels`, `missing`, `constant_sum`, `payoff_column`, `group_columns`,
    `loss_columns`, `delimiter` and `decimal`.
    """
    kind = family_named(family).game_type if family else None
    if isinstance(name_or_path, Game):
        game = name_or_path
    elif formats.is_frame(name_or_path):
        game, options = _read(name_or_path, family, options)
    elif not isinstance(name_or_path, str | PathLike):
        hint = "; for a table of payoffs, use FairZeroSumGame(table)" * hasattr(name_or_path, "__len__")
        raise TypeError(
            f"a game is a game object, a name, a path or a data frame, not {checks.shown(name_or_path)}{hint}"
        )
    elif isinstance(name_or_path, str) and (name_or_path in MAKERS or not Path(name_or_path).suffix):
        return make_game(name_or_path, options, kind)
    else:
        try:
            game, options = _read(name_or_path, family, options)
        except (ValueError, TypeError, OverflowError) as error:
            raise ValueError(f"{name_or_path}: {error}") from error
    for key in options.keys() & {"alpha", "floors"} if kind is None and game.family == "full_information" else ():
        raise ValueError(f"{game} has no {key}; to play a constant-sum game under a floor, pass family='fair_zero_sum'")
    return (kind.converted(game) if kind else game).replace(**options)


def option_names(name_or_path: str) -> set[str]:
    """The options that `load_game` may take for this game, whatever its family."""
    names = {"family", *(name for family in FAMILIES.values() for name in checks.parameters(family.game_type))}
    if name_or_path in MAKERS:
        return names.union(checks.parameters(MAKERS[name_or_path]))
    is_file = Path(name_or_path).suffix.lower() in formats.SUFFIXES
    return names.union(formats.reading_options(name_or_path) if is_file else ())


def _read(source: Any, family: str | None, options: dict[str, Any]) -> tuple[Game, dict[str, Any]]:
    """The game in a file or a data frame, and the options that reading it did not use."""
    reading = {key: options[key] for key in formats.reading_options(source) if key in options}
    stored, arguments = formats.read(source, family, **reading)
    record, subclass = family_named(stored), arguments.pop("kind", None)
    kind: Any = record.game_type if subclass is None else record.kinds[checks.one_of("kind", subclass, record.kinds)]
    stored = subclass or stored
    parameters = checks.parameters(kind)
    for key in arguments:
        checks.one_of(f"key of a {stored} game:", key, parameters)
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in arguments:
            raise ValueError(f"a {stored} game needs the key {key!r}")
    if not isinstance(arguments.get("name"), str | None):
        raise ValueError(f"name must be text, not {arguments['name']!r}")
    return kind(**arguments), {key: value for key, value in options.items() if key not in reading}
