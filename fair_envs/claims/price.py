"""The price of fairness: what the floor costs the row player.

The bound alpha (1 - 1/m) and the statement that full support makes the price 0 are from the abstract of Akash and
Gajane (arXiv 2606.01159). The counterexample and the exact condition are ours.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import linprog

from fair_envs.claims.trial import BOUND, GUIDE, Check, Trial
from fair_envs.engine.numerics import Numbers
from fair_envs.games.fair_zero_sum import FairZeroSumGame
from fair_envs.games.loading import load_game
from fair_envs.results.plots import COLOURS

_ALPHAS = np.linspace(0, 1, 51)
_ROUNDING = 1e-9
_MOST_ACTIONS = 6


def price_of_fairness(trial: Trial, games: int = 1000) -> Iterator[Check]:
    """For m rows of payoffs in [0, 1], the price of fairness is at most alpha (1 - 1/m), and some games attain that."""
    named, drawn = trial.panels(2)
    named.set(title="Named games (dotted: the bound)", xlabel="floor alpha", ylabel="price of fairness")
    drawn.set(title=f"{games:,} random games and floors", xlabel="alpha (1 - 1/m)", ylabel="price of fairness")

    rng = np.random.default_rng(trial.seed)
    # Powers of uniform numbers give uneven rows too, whose prices come near the bound.
    shapes = rng.integers(2, _MOST_ACTIONS + 1, (games, 2))
    tables = [rng.random((m, n)) ** np.exp(rng.normal(0, 2, (m, 1))) for m, n in shapes]
    sample = [FairZeroSumGame(table, alpha=rng.uniform(0.01, 1)) for table in tables]
    prices = np.array([game.solve().price_of_fairness for game in sample])
    bounds = np.array([game.floor_of(0).share * (1 - 1 / game.shape[0]) for game in sample])
    drawn.plot(bounds, prices, ".", color=COLOURS[0], markersize=3)
    drawn.plot([0, bounds.max()], [0, bounds.max()], label="the bound", **GUIDE)
    yield Check("random games: largest price / bound", (prices / bounds).max(), most=1 + _ROUNDING)

    direct = [_value(game.payoffs, 0) - _value(game.payoffs, game.floor) for game in sample]
    yield Check("random games: largest distance from SciPy's linear program", np.abs(prices - direct).max(), most=1e-6)

    misses = []
    for rows, colour in zip((2, 4, 10), COLOURS, strict=False):
        curve, bound = _prices(load_game("one_good_row", rows=rows)), _ALPHAS * (1 - 1 / rows)
        named.plot(_ALPHAS[::5], curve[::5], "o", color=colour, markersize=4, label=f"one good row of {rows}")
        named.plot(_ALPHAS, bound, color=colour, **BOUND)
        misses.append(np.abs(curve - bound).max())
    for name, colour in zip(("vertex", "biased_rps"), COLOURS[3:], strict=False):
        named.plot(_ALPHAS, _prices(load_game(name)), color=colour, label=name)
    yield Check("one good row: largest distance from the bound", np.max(misses), most=_ROUNDING)


def full_support(trial: Trial, games: int = 1000) -> Iterator[Check]:
    """An equilibrium with full support does not make fairness free: it must also keep the floor."""
    example, drawn = trial.panels(2)
    example.set(title="[[0.9, 0], [0, 0.1]], with p* = (0.1, 0.9)", xlabel="floor alpha", ylabel="price of fairness")
    drawn.set(title=f"{games:,} random games with full support", xlabel="floor alpha", ylabel="m min p*")

    game = load_game("full_support", alpha=0.3)
    price = game.solve().price_of_fairness
    example.plot(_ALPHAS, _prices(game), color=COLOURS[0])
    example.plot(game.alpha, price, "o", color=COLOURS[1], label=f"alpha = {game.alpha}: price {price:.3f}")
    example.axvline(0.2, label="alpha = m min p*", **GUIDE)
    least = game.replace(alpha=0).solve().row.min()
    yield Check("the example: least probability of its equilibrium", least, 0.1 - _ROUNDING, 0.1 + _ROUNDING)
    yield Check("the example: price at alpha = 0.3", price, 0.005 - _ROUNDING, 0.005 + _ROUNDING)

    rng = np.random.default_rng(trial.seed)
    # A positive diagonal game has the one equilibrium p*_i proportional to 1 / A[i, i].
    diagonals = [rng.uniform(0.05, 1, rows) for rows in rng.integers(2, _MOST_ACTIONS + 1, games)]
    alphas, room = rng.random(games), np.array([len(each) / each.max() / (1 / each).sum() for each in diagonals])
    sample = [FairZeroSumGame(np.diag(each), alpha) for each, alpha in zip(diagonals, alphas, strict=True)]
    is_free = np.array([each.solve().price_of_fairness < 1e-12 for each in sample])
    drawn.plot(alphas[is_free], room[is_free], ".", color=COLOURS[0], markersize=3, label="price 0")
    drawn.plot(alphas[~is_free], room[~is_free], "x", color=COLOURS[1], markersize=3, label="price above 0")
    drawn.plot([0, 1], [0, 1], **GUIDE)
    drawn.set_ylim(bottom=-0.1)  # room for the legend
    yield Check("random games that break: price 0 just if alpha <= m min p*", np.sum(is_free != (room >= alphas)), 0, 0)


def _prices(game: FairZeroSumGame) -> Numbers:
    return np.array([game.replace(alpha=alpha).solve().price_of_fairness for alpha in _ALPHAS])


def _value(payoffs: Numbers, floor: float) -> float:
    """The most that a row player can guarantee, with the floor as a constraint and no use of the fair matrix."""
    m, n = payoffs.shape
    below_every_column = np.column_stack([-payoffs.T, np.ones(n)]), np.zeros(n)
    summing_to_one = [[1] * m + [0]], [1]
    return -linprog([0] * m + [-1], *below_every_column, *summing_to_one, [(floor, 1)] * m + [(None, None)]).fun
