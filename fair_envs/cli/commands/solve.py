"""Print a fair zero-sum game's equilibrium, value and price of fairness."""

import argparse

from fair_envs.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    parser.add_argument("--alpha", type=float, help="the floor, from 0 to 1")


def run(arguments: argparse.Namespace) -> None:
    from fair_envs.results.tables import aligned

    game = options.chosen_game(arguments, "fair_zero_sum")
    game = game if arguments.alpha is None else game.replace(alpha=arguments.alpha)
    solution = game.solve()
    values = [
        ["fair value", _shown(solution.value)],
        ["value without the floor", _shown(solution.unconstrained_value)],
        ["price of fairness", _shown(solution.price_of_fairness, game.unit)],
        ["floor on each row", _shown(game.floor)],
        ["gap", "none (no strict saddle point)" if solution.gap is None else _shown(solution.gap)],
    ]
    rows = zip(game.action_names[0], map(_shown, solution.row), map(_shown, solution.free_row), strict=True)
    columns = zip(game.action_names[1], map(_shown, solution.column), strict=True)
    row_table = aligned([[game.players[0], "plays", "submits"], *rows], left=3)
    print(game, aligned(values, left=2), row_table, aligned([[game.players[1], "plays"], *columns], left=2), sep="\n\n")


def _shown(value: float, unit: float = 0.0) -> str:
    """Ten digits, and 0 for what is only rounding beside `unit`."""
    return "0" if abs(value) <= 1e-14 * unit else f"{value:.10g}"
