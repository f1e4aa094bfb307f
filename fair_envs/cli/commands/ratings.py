"""Rate the agents of a square match-up table: mean, worst case, Nash averaging, alpha-rank and Elo."""

import argparse

from fair_envs.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="each row's payoff, or win rate, against each column")
    options.add_game_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from fair_envs.populations.rating import ratings
    from fair_envs.populations.round_robin import ratings_table

    print(ratings_table(ratings(arguments.file, **dict(arguments.options)), arguments.file))
    return 0
