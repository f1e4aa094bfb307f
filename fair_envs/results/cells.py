"""A figure of a partial-monitoring game's cell decomposition."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fair_envs.engine.numerics import Numbers
from fair_envs.games.loading import load_game
from fair_envs.games.partial_monitoring.sketch import DRAWABLE
from fair_envs.results.plots import axes_or_new, literal, nth_style

_CORNERS = np.array([[0, 0], [1, 0], [0.5, math.sqrt(0.75)]])
_NAMED_ACTIONS = 24
#: By how many of "locally" and "globally" a pair is observable.
_BOUNDARIES: dict[int, dict[str, Any]] = {
    2: {"label": "locally observable boundary", "color": "#333333", "linewidth": 1.2},
    1: {"label": "only globally observable boundary", "color": "#D55E00", "linewidth": 2, "linestyle": "--"},
    0: {"label": "unobservable boundary", "color": "#882255", "linewidth": 2.4, "linestyle": ":"},
}
_DEGENERATE: dict[str, Any] = {"color": "black", "marker": "o", "markersize": 6, "linewidth": 3, "clip_on": False}
_OBSTACLE: dict[str, Any] = {"color": "black", "marker": "x", "linestyle": "", "markersize": 8, "markeredgewidth": 2}


def plot_cells(game: Any, ax: Axes | None = None) -> Axes:
    """Draw where each action of a partial-monitoring game is best, and which boundaries can be observed.

    Two outcomes give each action's expected loss as a line, and three give the simplex as a triangle. In a hard or
    hopeless game, crosses mark the two distributions of `classify().obstacle`.
    """
    game = load_game(game, "partial_monitoring")
    if game.shape[1] not in DRAWABLE:
        raise ValueError(f"cells can be drawn for 2 or 3 outcomes, and {game} has {game.shape[1]}")
    verdict, ax = game.classify(), axes_or_new(ax)
    (_draw_lines if game.shape[1] == 2 else _draw_triangle)(ax, game)
    for a, b in verdict.cells.neighborhoods:
        corners = verdict.cell(a).astype(np.float64)
        nearest = abs(corners @ (game.standard_loss[a] - game.standard_loss[b])).argsort()[: game.shape[1] - 1]
        style = _BOUNDARIES[verdict.locally_observable[a, b] + verdict.globally_observable[a, b]]
        if game.shape[1] == 2:
            ax.axvline(corners[nearest[0], 1], **style)
        else:
            ax.plot(*_placed(game, corners[nearest]).T, **style)
    for action in _leaders(game, "degenerate"):
        places = _placed(game, verdict.cell(action))
        ax.plot(*places.T, label="cell of a degenerate action", **_DEGENERATE)
        _name(ax, game, action, places.mean(axis=0), (12, 0 if game.shape[1] == 3 else 7), "left")
    if verdict.obstacle:
        ax.plot(*_placed(game, verdict.obstacle.distributions).T, label="hard to tell apart", **_OBSTACLE)
    handles, labels = ax.get_legend_handles_labels()
    if entries := dict(zip(labels, handles, strict=True)):
        below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.14 if game.shape[1] == 2 else -0.05)}
        ax.legend(entries.values(), entries, frameon=False, fontsize="small", ncols=2, **below)
    ax.set_title(literal(f"{game.name or 'The game'} is {verdict.kind}"), pad=16)
    return ax


def _leaders(game: Any, status: str) -> list[int]:
    verdict = game.classify()
    return [a for a in verdict.actions if verdict.status[a] == status and verdict.cells.leader[a] == a]


def _placed(game: Any, distributions: Any) -> Numbers:
    """Where distributions lie in the figure. With two outcomes, that is on the curve of least loss."""
    points = np.array(distributions, np.float64)
    if game.shape[1] == 3:
        return points @ _CORNERS
    return np.column_stack([points[:, 1], (points @ game.loss.T).min(axis=1)])


def _name(ax: Axes, game: Any, action: int, place: Any, shift: tuple[int, int], align: str = "center") -> None:
    if game.shape[0] <= _NAMED_ACTIONS:
        text = " = ".join(game.action_names[0][a] for a in (action, *game.classify().duplicates[action]))
        ax.annotate(literal(text), tuple(place), shift, textcoords="offset points", ha=align, va="center", fontsize=9)


def _draw_lines(ax: Axes, game: Any) -> None:
    verdict = game.classify()
    for action in [*_leaders(game, "degenerate"), *_leaders(game, "dominated")]:
        ax.plot([0, 1], game.loss[action], color="grey", linewidth=1, alpha=0.6)
    for action in _leaders(game, "dominated"):
        _name(ax, game, action, (1, game.loss[action, 1]), (4, 0), "left")
    for index, action in enumerate(verdict.pareto):
        colour, ends = nth_style(index)["color"], _placed(game, verdict.cell(action))
        ax.axvspan(*sorted(ends[:, 0]), color=colour, alpha=0.13, linewidth=0)
        ax.plot([0, 1], game.loss[action], color=colour, linewidth=1, alpha=0.6)
        ax.plot(*ends.T, color=colour, linewidth=3)
        _name(ax, game, action, ends.mean(axis=0), (0, -16))
    ax.set(xlim=(0, 1), xlabel=literal(f"probability of outcome {game.action_names[1][1]!r}"), ylabel="expected loss")
    ax.spines[["top", "right"]].set_visible(False)


def _draw_triangle(ax: Axes, game: Any) -> None:
    for index, action in enumerate(game.classify().pareto):
        corners = _placed(game, game.classify().cell(action))
        centre = corners.mean(axis=0)
        around = np.arctan2(*(corners - centre).T).argsort()
        ax.fill(*corners[around].T, color=nth_style(index)["color"], alpha=0.25, linewidth=0)
        _name(ax, game, action, centre, (0, 0))
    ax.fill(*_CORNERS.T, fill=False, edgecolor="grey", linewidth=0.8)
    for name, corner, rise in zip(game.action_names[1], _CORNERS, (-14, -14, 6), strict=True):
        text = literal(f"always {name}")
        ax.annotate(text, tuple(corner), (0, rise), textcoords="offset points", ha="center", color="dimgrey")
    ax.set_aspect("equal")
    ax.set_axis_off()
