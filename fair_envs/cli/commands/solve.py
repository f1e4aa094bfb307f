"""Print a game's equilibria, with the price of fairness if it is constant-sum, and else the price of anarchy."""

import argparse
import warnings
from collections.abc import Iterator
from typing import Any

from fair_envs.cli import options

_MOST_SHOWN = 100
_OTHER_FLOORS = "Pass alpha=0 for the ordinary game alone, or floors=2% to give each row that much."
_COVERAGE = {
    "all": "there are no others",
    "extreme": "these are the extreme ones, and any others are mixtures of them",
    "some": "every pure one is here, and mixed ones may be missing",
}


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    parser.add_argument("--alpha", type=float, help="the sum of the rows' floors, from 0 (none) to 1")
    options.add_out(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.alpha is not None:
        arguments.options.append(("alpha", arguments.alpha))
    has_set_floors = not {"alpha", "floors"}.isdisjoint(dict(arguments.options))
    try:
        game = options.chosen_game(arguments, "fair_zero_sum")
    except ValueError:
        if has_set_floors or (game := options.chosen_game(arguments)).family != "full_information":
            raise
        if arguments.out:
            raise ValueError(f"--out is for constant-sum games of two players, and {game} is none") from None
        print(game, *_general(game), sep="\n\n")
        return
    solution = game.solve()
    options.save(solution, arguments.out, arguments.game)
    print(solution)
    if game.alpha and not has_set_floors:
        print(f"\nThe floors come from alpha={game.alpha:g}. {_OTHER_FLOORS}")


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
