"""Rate the agents of a square match-up table: mean, worst case, Nash averaging, alpha-rank and Elo."""

import argparse

from fair_envs.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="each row's payoff, or win rate, against each column")
    options.add_options(
        parser,
        "how to read the table, as constant_sum=100%% or entries=win_rates; and alpha-rank's intensity and population",
    )
    options.add_out(parser)


def run(arguments: argparse.Namespace) -> None:
    from fair_envs.populations.rating import ratings

    found = ratings(arguments.file, **dict(arguments.options))
    options.save(found, arguments.out, arguments.file)
    print(found.exhibit())
