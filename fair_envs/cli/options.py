"""Arguments that several commands share."""

import argparse
import ast
from pathlib import Path
from typing import Any


def setting(text: str) -> tuple[str, Any]:
    """NAME=VALUE, where the value is a Python literal or else text."""
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    try:
        return name, ast.literal_eval(value)
    except ValueError, SyntaxError:
        return name, value


def add_game(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", metavar="GAME", help="a name from `fair-envs list`, or a file")
    add_options(parser)


def add_options(parser: argparse.ArgumentParser, about: str = "the game's options") -> None:
    parser.add_argument("options", metavar="NAME=VALUE", nargs="*", type=setting, help=about)


def add_out(parser: argparse.ArgumentParser) -> None:
    about = "also write a table (.csv, .tex, .md) or a figure (.png, .pdf, .svg); may be repeated"
    parser.add_argument("--out", metavar="FILE", action="append", default=[], help=about)


def save(found: Any, paths: list[str], source: str) -> None:
    """Write what was found in `source` to each of --out's files."""
    for path in map(Path, paths):
        if path.exists() and Path(source).exists() and path.samefile(source):
            raise ValueError(f"--out {path} would replace the file that was read")
        found.save(path)


def chosen_game(arguments: argparse.Namespace, family: str | None = None) -> Any:
    from fair_envs.games.loading import load_game

    options = dict(arguments.options)
    named = options.pop("family", None)
    return load_game(arguments.game, family or named, **options)
