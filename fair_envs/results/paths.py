"""The paths that strategies take: on a triangle for three actions, and on a square for two seats of two."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.results.measures import Measures
from fair_envs.results.plots import axes_or_new, line_keywords, literal, style_on, tidy

_CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [0.5, math.sqrt(3) / 2]])


def plot_path(result: Measures, seat: int, run: int, ax: Axes | None, against: int | None = None, **style: Any) -> Axes:
    """The path starts at a ring and ends at a dot. It is dotted if its checkpoints are unevenly spaced."""
    shape = result.game.shape
    seat, run = checks.whole("seat", seat, 0, len(shape) - 1), checks.whole("run", run, 0, len(result.games) - 1)
    game, name, seats = result.games[run], result.names[seat], _shown_seats(shape, seat, against)
    ax = axes_or_new(ax)
    if len(seats) == 1:
        points = result.strategies[seat][run] @ _CORNERS
        _frame_triangle(ax, game.action_names[seat])
    else:
        points = np.stack([result.strategies[each][run, :, 0] for each in seats], axis=1)
        x, y = (literal(f"{game.players[each]}: probability of {game.action_names[each][0]}") for each in seats)
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=x, ylabel=y)
    is_even = len(set(np.diff(result.rounds[:-1]))) <= 1
    look = {"linewidth": 0.9} | ({} if is_even else {"linestyle": ":", "marker": ".", "markevery": 1})
    _draw(ax, points, style_on(ax, name, look | line_keywords(style)))
    ax.set(aspect="equal", title=literal(str(game)))
    tidy(ax)
    return ax


def _shown_seats(shape: Sequence[int], seat: int, against: int | None) -> tuple[int, ...]:
    if shape[seat] == 3 and against is None:
        return (seat,)
    partners = [other for other, count in enumerate(shape) if count == 2 and other != seat]
    if shape[seat] == 2 and partners and against in (None, *partners):
        return seat, partners[0] if against is None else int(against)
    asked = f"seat {seat}" + ("" if against is None else f" against seat {against!r}")
    raise ValueError(f"a path needs one seat of 3 actions or two of 2, not {asked} in a game of shape {tuple(shape)}")


def _frame_triangle(ax: Axes, actions: Sequence[str]) -> None:
    if not ax.axison:  # an earlier path has drawn it
        return
    ax.add_patch(Polygon(_CORNERS, fill=False, edgecolor="grey", linewidth=0.8))
    for (x, y), action in zip(_CORNERS, actions, strict=True):
        ax.text(x, y + (0.04 if y else -0.05), literal(action), ha="center", va="center")
    ax.set(xlim=(-0.1, 1.1), ylim=(-0.1, 0.96))
    ax.set_axis_off()


def _draw(ax: Axes, points: Numbers, style: dict[str, Any]) -> None:
    (line,) = ax.plot(*points.T, **style)
    ax.scatter(*points[0], facecolor="white", edgecolor=line.get_color(), zorder=3)
    ax.scatter(*points[-1], color=line.get_color(), zorder=3)
