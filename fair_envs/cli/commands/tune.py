"""Search for an agent's best settings, and report them on games and runs that the search did not use.

For example: fair-envs tune hood random_zero_sum --games 20 --try eta=0.1,0.3,1 --against self --rounds 1e4
"""

import argparse
import json
from pathlib import Path
from typing import Any

from fair_envs.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="a name from `fair-envs list`, or module:Class")
    options.add_game(parser)
    parser.add_argument(
        "--try",
        dest="space",
        metavar="NAME=VALUES",
        nargs="+",
        action="extend",
        type=options.setting,
        required=True,
        help="a setting's values, as 0.1,0.3,1, or as 0.01..10 to draw them on a logarithmic scale",
    )
    parser.add_argument("--games", metavar="N", type=int, help="use N random games, with the seeds from 0")
    parser.add_argument("--against", metavar="OPPONENT", nargs="+", help="opponents, or self (default: the usual one)")
    parser.add_argument("--rounds", nargs="+", type=float, help="one or more horizons")
    parser.add_argument("--runs", type=int, help="for each game (default: enough for 32 in all)")
    parser.add_argument("--candidates", type=int, help="how many to draw (default: the whole grid, or 64)")
    parser.add_argument("--metric", help="what to score (default: regret, or the family's measure of self-play)")
    parser.add_argument("--seed", type=int, default=0, help="(default: 0)")
    parser.add_argument("--out", metavar="FILE", type=Path, help="write the winning settings there, as JSON")


def _values(given: Any) -> Any:
    from scipy.stats import loguniform

    if not isinstance(given, str):
        return given if isinstance(given, list | tuple) else [given]
    if ".." not in given:
        return [options.setting(f"={part}")[1] for part in given.split(",")]
    low, high = map(float, given.split("..", 1))
    if not 0 < low < high < float("inf"):
        raise ValueError(f"the range {given} must be positive and rise")
    return loguniform(low, high)


def run(arguments: argparse.Namespace) -> None:
    from fair_envs.atomic import replacing
    from fair_envs.search import tune

    games = {"name": arguments.game} | dict(arguments.options)
    if arguments.games is not None:
        games["seed"] = range(arguments.games)
    found = tune(
        arguments.agent,
        {name: _values(given) for name, given in arguments.space},
        games,
        arguments.against,
        arguments.rounds,
        arguments.runs,
        arguments.seed,
        candidates=arguments.candidates,
        metric=arguments.metric,
    )
    print(found, flush=True)
    if arguments.out:
        with replacing(arguments.out) as draft:
            draft.write_text(json.dumps(found.settings, indent=2) + "\n", encoding="utf-8")
