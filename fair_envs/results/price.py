"""The price of fairness, drawn against the floor."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fair_envs.results.plots import COLOURS, axes_or_new, literal, tidy
from fair_envs.results.wording import number


def plot_price(game: Any, ax: Axes | None, points: int) -> Axes:
    row, column = game.floor_of(0), game.floor_of(1)
    proportions, alphas = row.weights / row.weights.sum(), np.linspace(0, 1, points)
    solutions = [game.replace(floors=(alpha * proportions, column.least)).solve() for alpha in alphas]
    ax = axes_or_new(ax)
    prices = np.array([each.price_of_fairness for each in solutions])
    ax.plot(alphas, prices, color=COLOURS[0], label="price of fairness")
    ax.plot(row.share, game.solve().price_of_fairness, "o", color=COLOURS[1], label="this game's floors")
    low, high = np.transpose([each.price_bounds for each in solutions])
    ax.fill_between(alphas, low, high, color=COLOURS[0], alpha=0.15, linewidth=0, label="this game's price_bounds")
    # With even floors this is alpha (1 - 1/m) times the range. Floors on the columns only lower the price.
    bound = alphas * (1 - proportions.min()) * np.ptp(game.payoffs)
    label = f"proved bound for any payoffs in this range ({number(bound[-1])} at alpha = 1)"
    ax.plot(alphas, bound, ":", color="grey", linewidth=1.2, label=label)
    least, most = min(0, prices.min()), max(0, prices.max())
    if (span := most - least) > 1e-9 * np.ptp(game.payoffs):  # the bounds may be so wide as to flatten the curve
        ax.set_ylim(least - 0.05 * span, most + 0.4 * span)
    ax.set(xlabel="alpha, the sum of the rows' floors", ylabel="price of fairness", title=literal(str(game)))
    tidy(ax)
    return ax
