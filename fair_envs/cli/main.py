"""Reads the command line, and turns a user's mistake into one line."""

import argparse
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

import fair_envs
from fair_envs.cli import commands

_MISTAKES = (ValueError, TypeError, OSError, ImportError, ArithmeticError)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="fair-envs", description="Repeated games with exact regret.")
    parser.add_argument("--version", action="version", version=fair_envs.__version__)
    parser.add_argument("--traceback", action="store_true", help="show where an error came from")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        description = module.__doc__ or ""
        subparser = subparsers.add_parser(
            found.name.replace("_", "-"), help=description.partition("\n")[0], description=description
        )
        module.configure(subparser)
        subparser.set_defaults(command=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # "module:Class" may name a file in the working folder. That folder goes last, so it hides no package.
    sys.path.append(os.getcwd())
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show must not cost the answer
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = arguments.command(arguments) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush would fail too
        return 141
    except KeyboardInterrupt:
        print("fair-envs: interrupted", file=sys.stderr)
        return 130
    except _MISTAKES as error:
        if arguments.traceback:
            raise
        print(f"fair-envs: error: {' '.join(str(error).split())}", file=sys.stderr)
        return 1
