"""Print a game's equilibria, with the price of fairness if it is constant-sum, and else the price of anarchy."""

import argparse
import warnings
from collections.abc import Iterator
from typing import Any

from fair_envs.cli import options

_MOST_SHOWN = 100
_COVERAGE = {
    "all": "there are no others",
    "extreme": "these are the extreme ones, and any others are mixtures of them",
    "some": "every pure one is here, and mixed ones may be missing",
}


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    parser.add_argument("--alpha", type=float, help="the floor, from 0 to 1")


def run(arguments: argparse.Namespace) -> None:
    if arguments.alpha is not None:
        arguments.options.append(("alpha", arguments.alpha))
    try:
        game = options.chosen_game(arguments, "fair_zero_sum")
    except ValueError:
        wants_floors = not {"alpha", "floors"}.isdisjoint(dict(arguments.options))
        if wants_floors or (game := options.chosen_game(arguments)).family != "full_information":
            raise
    sections = _fair(game) if game.family == "fair_zero_sum" else _general(game)
    print(game, *sections, sep="\n\n")


def _fair(game: Any) -> Iterator[str]:
    from fair_envs.results.tables import aligned

    solution, has_vectors = game.solve(), game.floors is not None
    values = [
        ["fair value", _shown(solution.value)],
        ["value without the floor", _shown(solution.unconstrained_value)],
        ["price of fairness", _shown(solution.price_of_fairness, game.unit)],
        *([] if has_vectors else [["floor on each row", _shown(game.floor)]]),
        ["gap", "none (no strict saddle point)" if solution.gap is None else _shown(solution.gap)],
    ]
    yield aligned(values, left=2)
    for seat, (plays, submits) in enumerate(
        [(solution.row, solution.free_row), (solution.column, solution.free_column)]
    ):
        columns = {"plays": plays} | ({"submits": submits} if has_vectors or seat == 0 else {})
        columns |= {"floor": game.floor_of(seat).least} if has_vectors else {}
        rows = zip(game.action_names[seat], *(map(_shown, column) for column in columns.values()), strict=True)
        yield aligned([[game.players[seat], *columns], *rows], left=1 + len(columns))


def _general(game: Any) -> Iterator[str]:
    from fair_envs.results.tables import aligned

    equilibria, welfare, rows = game.nash_equilibria(), game.payoffs.sum(axis=0), []
    for profile in equilibria[:_MOST_SHOWN]:
        payoffs = game.expected_payoffs(profile)
        strategies = [_strategy(names, x) for names, x in zip(game.action_names, profile, strict=True)]
        rows.append(
            [*strategies, ", ".join(_shown(each, game.unit) for each in payoffs), _shown(payoffs.sum(), game.unit)]
        )
    more = f"\n... and {len(equilibria) - len(rows):,} more in game.nash_equilibria()" * (len(equilibria) > len(rows))
    table = aligned([[*game.players, "payoffs", "welfare"], *rows], left=len(game.players) + 2)
    yield f"Nash equilibria: {len(equilibria):,} ({_COVERAGE[game.nash_coverage]})\n{table}{more}"

    rows = [["any play", _shown(welfare.min(), game.unit), _shown(welfare.max(), game.unit)]]
    notes = []
    for kind, coarse in (("coarse correlated equilibria", True), ("correlated equilibria", False)):
        try:
            joints = [game.correlated_equilibrium(coarse, end) for end in ("worst", "best")]
            rows.append([kind, *(_shown((joint * welfare).sum(), game.unit) for joint in joints)])
        except ValueError as error:
            notes.append(str(error))
    yield "\n".join([aligned([["welfare", "worst", "best"], *rows], left=3), *notes])
    yield f"price of anarchy  {_price_of_anarchy(game)}"


def _price_of_anarchy(game: Any) -> str:
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", UserWarning)
        try:
            price = game.price_of_anarchy()
        except ValueError as error:
            return f"none: {error}"
    return "at least " * bool(doubts) + _shown(price)


def _strategy(names: tuple[str, ...], strategy: Any) -> str:
    played = [(name, share) for name, share in zip(names, strategy, strict=True) if share]
    return played[0][0] if len(played) == 1 else ", ".join(f"{name}: {share:.6g}" for name, share in played)


def _shown(value: float, unit: float = 0.0) -> str:
    """Ten digits, and 0 for what is only rounding beside `unit`."""
    return "0" if abs(value) <= 1e-14 * unit else f"{value:.10g}"
