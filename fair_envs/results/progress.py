"""A result's measures against the round, and one detail against another."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.results import metrics, plots
from fair_envs.results.measures import MOST_LISTED, Measures, holding_for
from fair_envs.results.statistics import Estimate, mean_interval
from fair_envs.results.summary import shown_labels

_MOST_CURVES = len(plots.COLOURS)
_LEVEL: dict[str, Any] = {"linestyle": "--", "linewidth": 1}
#: What a detail with too many labels for curves is also drawn against.
_AGAINST = {"group_regret": "group_size"}


def plot_result(
    result: Measures,
    metric: str,
    seat: int | str | None,
    ax: Axes | None,
    bound: bool = True,
    x: str = "round",
    **style: Any,
) -> Axes:
    metrics.averageable(checks.one_of("metric", metric, [*result.metrics, *result.details]))
    checks.one_of("x", x, ["round", *(result.details if metric in result.details else ())])
    measure = metrics.spoken(metric, result.game.regret_name)
    if x != "round":
        ax = _draw_scatter(result, metric, x, plots.axes_or_new(ax), style)
    elif metric in result.metrics:
        ax, measure = _draw_seats(result, metric, seat, ax, bound, style)
    else:
        if ax is None and _AGAINST.get(metric) in result.details and result.details[metric].shape[-1] > _MOST_CURVES:
            ax, beside = plots.new_axes(2)
            plot_result(result, metric, seat, beside, x=_AGAINST[metric]).set_title("")
        ax = plots.axes_or_new(ax)
        measure += _draw_labels(result, metric, ax, style)
    ax.set(xlabel=plots.literal(metrics.spoken(x)), ylabel=plots.literal(measure))
    ax.set_title(plots.literal(result.description))
    plots.tidy(ax)
    return ax


def _mean(metric: str, values: Numbers) -> Estimate:
    declared = metrics.declared(metric)
    return mean_interval(values).within(declared.low, declared.high)


def _scale(ax: Axes, metric: str) -> None:
    if metrics.declared(metric).is_power:
        plots.fit_scale(ax, x_is_rounds=True)
    else:
        ax.set_xscale("log")


def _draw_seats(
    result: Measures, metric: str, seat: int | str | None, ax: Axes | None, bound: bool, style: dict[str, Any]
) -> tuple[Axes, str]:
    """One seat. By default that is the first; or of many in self-play the worst, over a thin line for their mean."""
    declared = metrics.declared(metric)
    sums_up = seat is None and len(result.agents) > MOST_LISTED and result.is_self_play and not declared.is_shared
    if seat is None:
        seat = (metrics.WORST if declared.sign else "mean") if sums_up else 0
    values = result.values(metric, seat)
    if np.isnan(values).all():
        raise ValueError(f"seat {seat} has no {metric} in this result. {result.why_missing(metric)}".rstrip(". "))
    ax = plots.axes_or_new(ax)
    line = plots.draw_band(ax, result.rounds, *_mean(metric, values), **plots.style_on(ax, result.player(seat), style))
    if sums_up and declared.sign:
        thin = {"color": line.get_color(), "linewidth": 0.8, "label": f"{line.get_label()}, mean over seats"}
        ax.plot(result.rounds, result.values(metric, "mean").mean(axis=0), "-.", **thin)
    if bound and (proved := holding_for(result.bound(metric, seat), seat)):
        plots.draw_bound(ax, result.rounds, proved.values, line.get_color(), proved.in_expectation)
    _scale(ax, metric)
    return ax, metrics.with_seat(metrics.spoken(metric, result.game.regret_name), metric, seat)


def _draw_labels(result: Measures, detail: str, ax: Axes, style: dict[str, Any]) -> str:
    """A curve for each of a detail's labels. Gives what the axis must add if some are left out."""
    labels, is_ranked = result.game.details()[detail], bool(metrics.declared(detail).sign)
    shown = shown_labels(result, detail, _MOST_CURVES if is_ranked else 2 * _MOST_CURVES)
    for place, index in enumerate(shown):
        look = plots.nth_style(place) | {"label": plots.literal(labels[index])} | plots.line_keywords(style)
        plots.draw_band(ax, result.rounds, *_mean(detail, result.details[detail][..., index]), **look)
    _scale(ax, detail)
    if level := result.game.reference_levels().get(detail):
        name, heights = level
        if np.ndim(heights) == 0:
            ax.axhline(heights, color="grey", label=name, **_LEVEL)
        else:  # one for each label, in its colour
            for place, index in enumerate(shown):
                ax.axhline(np.take(heights, index), color=plots.nth_style(place)["color"], **_LEVEL)
            ax.plot([], [], color="grey", label=name, **_LEVEL)
    return f", {'the worst ' * is_ranked}{len(shown)} of {len(labels):,}" if len(shown) < len(labels) else ""


def _draw_scatter(result: Measures, detail: str, x: str, ax: Axes, style: dict[str, Any]) -> Axes:
    """A dot for each label, at its final means in the two details."""
    if result.game.details()[detail] != result.game.details()[x]:
        raise ValueError(f"{detail} and {x} have different labels, so one cannot be drawn against the other")
    places, heights = (result.details[name][:, -1].mean(axis=0) for name in (x, detail))
    dots = {"linestyle": "", "marker": "o", "markersize": 4, "markevery": None, "alpha": 0.6}
    ax.plot(places, heights, **plots.style_on(ax, result.player(0), dots | plots.line_keywords(style)))
    if places.min() >= 0 and places.max() >= 10 * places[places > 0].min(initial=np.inf):
        ax.set_xscale("log", nonpositive="mask")  # a group that never occurred has no regret to show
    return ax
