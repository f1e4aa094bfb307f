"""Play every agent against every other in a game of two seats, and rate them.

With --out, work that the folder already holds is not played again. The exit status is 1 if any pair failed.
"""

import argparse
from pathlib import Path
from typing import Any

from fair_envs.cli import options
from fair_envs.cli.commands.run import add_workers, conclude, workers


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", metavar="GAME", help="a name from `fair-envs list`, or a file")
    about = "a name, module:Class or a model's .zip file; NAME=AGENT gives it a name of yours. "
    about += "NAME=VALUE sets an option of the game, such as alpha=0"
    parser.add_argument("agents", metavar="AGENT", nargs="+", help=about)
    parser.add_argument(
        "--option",
        metavar="NAME=VALUE",
        dest="options",
        action="append",
        default=[],
        type=options.setting,
        help="an option of the game",
    )
    parser.add_argument("--rounds", type=float, default=1000, help="the horizon (default: 1000)")
    parser.add_argument("--runs", type=int, default=32, help="for each pair and seating (default: 32)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", metavar="DIR", type=Path, help="a folder for the results and the report")
    add_workers(parser)


def _is_option(text: str, game: str) -> bool:
    """Whether this is NAME=VALUE for the game, as opposed to an agent."""
    from fair_envs import registry
    from fair_envs.games.loading import option_names

    if "=" not in text or text.endswith(".zip") or text.rpartition("=")[2] in registry.agent_names():
        return False
    name, value = options.setting(text)
    return not isinstance(value, str) or (":" not in value and name in option_names(game))


def _listed(text: str) -> dict[str, Any]:
    from fair_envs import agents, registry

    name, _, source = text.rpartition("=")
    if source.endswith(".zip"):
        return {"name": agents.Pretrained(source), "label": name or source.removesuffix(".zip")}
    registry.agent_class(source)  # so that a wrong name is reported once, and not for each seat
    return {"name": source, "label": name or source}


def run(arguments: argparse.Namespace) -> int:
    from fair_envs.populations import tournament

    settings = [text for text in arguments.agents if _is_option(text, arguments.game)]
    arguments.options = [*arguments.options, *map(options.setting, settings)]
    game, out = options.chosen_game(arguments), arguments.out
    agents = [_listed(text) for text in arguments.agents if text not in settings]
    found = tournament(game, agents, arguments.rounds, arguments.runs, arguments.seed, out, **workers(arguments))
    print(found)
    return conclude(found.comparison, out, arguments.report) if out else int(bool(found.comparison.failures))
