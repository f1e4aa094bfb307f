"""Search the games shaped like one for that in which an agent has the most regret.

For example: fair-envs worst-case exp3_ix biased_rps alpha=0.1 --against informed_hedge --out worst.json
"""

import argparse
from pathlib import Path

from fair_envs.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="a name from `fair-envs list`, or module:Class")
    options.add_game(parser)
    parser.add_argument("--against", dest="opponent", metavar="OPPONENT", help="or self (default: the usual one)")
    parser.add_argument("--rounds", type=float, help="the horizon (default: 10,000)")
    parser.add_argument("--runs", type=int, help="for each game in each generation (default: 32)")
    parser.add_argument("--population", type=int, help="games in a generation (default: 48)")
    parser.add_argument("--generations", type=int, help="(default: 30)")
    parser.add_argument("--metric", help="what to make worst (default: regret, or the family's measure of self-play)")
    parser.add_argument("--seed", type=int, help="(default: 0)")
    parser.add_argument("--out", metavar="FILE", type=Path, help="save the game there")


def run(arguments: argparse.Namespace) -> None:
    import numpy as np

    from fair_envs.search import worst_case

    names = ("opponent", "rounds", "runs", "population", "generations", "metric", "seed")
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    found = worst_case(arguments.agent, like=options.chosen_game(arguments), **given)
    table = next(iter(found.game.arguments().values()))
    print(found, np.array2string(np.asarray(table), precision=3, suppress_small=True), sep="\n", flush=True)
    if arguments.out:
        found.game.save(arguments.out)
