"""Set an agent beside the best theory agent and the tuned RL baselines, on random games of the four families.

Baselines that the folder already holds are not played again. The exit status is 1 if any cell failed.
"""

import argparse
import shlex
from pathlib import Path

from fair_envs.cli.commands.run import add_workers, conclude, workers
from fair_envs.cli.options import setting


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", nargs="?", help="a name from `fair-envs list`, or module:Class")
    parser.add_argument("options", metavar="NAME=VALUE", nargs="*", type=setting, help="the agent's settings")
    parser.add_argument("--size", default="quick", help="quick (the default) or full")
    parser.add_argument("--family", action="append", default=[], help="play only this family; it may be repeated")
    parser.add_argument("--games", metavar="N", type=int, help="play only the first N games of each task")
    parser.add_argument("--rounds", metavar="T", type=float, help="play only the horizons up to T")
    parser.add_argument("--no-rl", dest="rl", action="store_false", help="leave out the RL baselines")
    parser.add_argument("--out", metavar="DIR", type=Path, default="results/benchmark-2", help="default: %(default)s")
    add_workers(parser)


def run(arguments: argparse.Namespace) -> int:
    from fair_envs.experiments import benchmark, shortlist

    agent = arguments.agent and dict(arguments.options, name=arguments.agent)
    words = [arguments.agent, *(f"{name}={value!r}" for name, value in arguments.options)] if agent else []
    words += [f"--size={arguments.size}", *(f"--family={name}" for name in arguments.family)]
    subset = {"games": arguments.games, "rounds": arguments.rounds}
    words += [f"--{name}={value:.0f}" for name, value in subset.items() if value is not None]
    command = shlex.join(["fair-envs", "benchmark", *words, *["--no-rl"] * (not arguments.rl)])
    chosen = {"families": arguments.family, "rl": arguments.rl, "command": command}
    comparison = benchmark(agent, arguments.size, arguments.out, **chosen, **subset, **workers(arguments))
    print(f"{comparison.record.title}\n\n{shortlist(comparison)}")
    return conclude(comparison, arguments.out, arguments.report)
