"""Arguments that several commands share."""

import argparse
import ast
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
    add_game_options(parser)


def add_game_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("options", metavar="NAME=VALUE", nargs="*", type=setting, help="the game's options")


def chosen_game(arguments: argparse.Namespace, family: str | None = None) -> Any:
    from fair_envs.games.loading import load_game

    return load_game(arguments.game, family, **dict(arguments.options))
