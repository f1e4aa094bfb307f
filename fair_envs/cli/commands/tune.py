"""Search for settings of PPO, A2C and DQN. With no arguments this repeats the search behind their defaults."""

import argparse
import itertools


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--algorithm", nargs="+", type=str.upper, help="any of PPO, A2C and DQN (default: all)")
    parser.add_argument("--family", nargs="+", help="such as fair_zero_sum (default: all)")
    parser.add_argument("--candidates", type=int, help="how many settings to try (default: 24)")
    parser.add_argument("--rounds", type=float, help="the heat's horizon (default: 2500)")
    parser.add_argument("--seed", type=int, help="draws the candidates and games (default: 1000)")
    parser.add_argument("--out", metavar="FILE", help="a JSON file to enter the winners in")


def run(arguments: argparse.Namespace) -> None:
    from fair_envs import checks, registry
    from fair_envs.results.tables import aligned, number

    searching = registry.agent_class("agents.rl:search")
    algorithms = [
        checks.one_of("algorithm", name, searching.SPACES) for name in arguments.algorithm or searching.SPACES
    ]
    families = [checks.one_of("family", name, searching.TASKS) for name in arguments.family or searching.TASKS]
    if arguments.out:
        searching.stored(arguments.out)
    sizes = {name: value for name in ("candidates", "rounds", "seed") if (value := vars(arguments)[name]) is not None}
    for family, algorithm in itertools.product(families, algorithms):
        trials = searching.search(algorithm, family, **sizes)
        rows = [[*trials[0].settings, "heat", "final"]]
        for settings, heat, final in trials:
            rows.append([*map(str, settings.values()), number(heat), "-" if final is None else number(final)])
        print(f"{algorithm}, {family}: regret per round, best first\n{aligned(rows, left=0)}\n", flush=True)
        if arguments.out:
            searching.store(arguments.out, algorithm, family, trials[0])
