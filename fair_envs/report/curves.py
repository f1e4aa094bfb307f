"""Agents' curves against the round, the horizon or a swept option."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fair_envs import checks
from fair_envs.report.pooling import without
from fair_envs.report.selection import Curve, SeatChoice, Selection
from fair_envs.results import metrics, plots
from fair_envs.results.statistics import Estimate, fitted_exponent, mean_interval, sample_interval
from fair_envs.results.wording import number
from fair_envs.storage.cell import Cell

_MOST_TICKS = 6
Styles = Callable[[str], dict[str, Any]]


def draw(
    selection: Selection,
    x: str | None,
    metric: str | None,
    seat: SeatChoice,
    ax: Axes | None,
    bound: bool = True,
    style_of: Styles = plots.style_of,
    **given: Any,
) -> Axes:
    """`given` are Matplotlib's keywords for every line."""
    series = selection.series()
    if not series:
        raise ValueError("there is nothing to plot: every cell is unsupported or failed")
    default = "horizon" if any(len(cells) > 1 for cells in series) else "round"
    x = checks.one_of("x", x or default, ["round", "horizon", *selection.options])
    if x in selection.options:
        series = _along_option([cells[-1] for cells in series], *selection.options[x])
    curves = [
        [selection.curve(c, metrics.averageable(metric or c.metric), seat) for c in cells[-1 if x == "round" else 0 :]]
        for cells in series
    ]
    ax = plots.axes_or_new(ax)
    shown = [without(cells[-1], selection.options.get(x)) for cells in series]
    settings, horizons = {cell.setting for cell in shown}, {cell.horizon for cell in shown}
    for cells, cell, points in zip(series, shown, curves, strict=True):
        setting = f", {cell.setting}" * (len(settings) > 1)
        style = style_of(cell.agent.plain_title + setting) | plots.dashes(cell.agent.name)
        label = cell.agent.title + setting + f", {cell.horizon:,} rounds" * (len(horizons) > 1 and x != "horizon")
        declared = metrics.declared(metric or cell.metric)
        if x == "round":
            sample = points[0].independent
            places, band = sample.rounds, mean_interval(sample.values, sample.games)
            proved = points[0].bound.values if points[0].bound else np.nan
        else:
            places = [selection.identity(each)[x] for each in cells]
            band = Estimate(*np.transpose([sample_interval(point.independent.finals) for point in points]))
            proved = np.array([point.bound.values[-1] if point.bound else np.nan for point in points])
            label += _growth(places, points) if x == "horizon" and declared.is_power else ""
            if not _are_numbers(selection, x):
                places = [plots.literal(str(place)) for place in places]
            style |= {"marker": "." if style["marker"] == "None" else style["marker"], "markevery": None}
        style |= {"label": plots.literal(label)} | plots.line_keywords(given)
        line = plots.draw_band(ax, places, *band.within(declared.low, declared.high), **style)
        if bound and np.isfinite(proved).any():
            plots.draw_bound(ax, places, proved, line.get_color())
    _scale(ax, x, all(metrics.declared(metric or cell.metric).is_power for cell in shown))
    measures = " or ".join(sorted({selection.measure(cell, metric, seat) for cell in shown}))
    title = _title(x, shown, {point.games for points in curves for point in points})
    ax.set(xlabel=plots.literal(x), ylabel=plots.literal(measures), title=plots.literal(title))
    plots.tidy(ax)
    return ax


def _growth(horizons: list[int], points: list[Curve]) -> str:
    samples = [point.independent.finals for point in points]
    power = fitted_exponent(horizons, samples).value if len(points) > 1 else np.nan
    return f", exponent {power:z.2f}" if np.isfinite(power) else ""


def _are_numbers(selection: Selection, x: str) -> bool:
    return all(type(selection.identity(cell)[x]) in (int, float, type(None)) for cell in selection.cells)


def _along_option(cells: list[Cell], role: str, name: str) -> list[list[Cell]]:
    """The cells that sweep this option, gathered into those that differ in nothing else."""
    gathered = defaultdict(list)
    for cell in cells:
        if name in cell.variants[role].swept:
            rest = without(cell, (role, name))
            gathered[rest.contest, rest.agent.title, cell.horizon].append(cell)
    if not gathered:
        raise ValueError(f"none of these cells sweeps {name}")
    for alike in gathered.values():
        if not any(isinstance(cell.variants[role].swept[name], str) for cell in alike):
            alike.sort(key=lambda cell: cell.variants[role].swept[name])
    return list(gathered.values())


def _scale(ax: Axes, x: str, is_power: bool) -> None:
    places = np.concatenate([np.asarray(line.get_xdata(orig=False), float) for line in ax.lines])
    if x in ("round", "horizon") or (places.min() > 0 and places.max() >= 10 * places.min()):
        ax.set_xscale("log")
        if is_power:
            plots.fit_scale(ax, x_is_rounds=x in ("round", "horizon"))
        if x != "round" and ax.get_xscale() == "log" and len(ticks := np.unique(places).tolist()) <= _MOST_TICKS:
            ax.set_xticks(ticks, map(number, ticks))
            ax.set_xticks([], minor=True)


def _title(x: str, shown: list[Cell], games: set[int]) -> str:
    """What all the curves share."""
    parts = [
        {cell.setting for cell in shown},
        {f"mean over {count:,} games" * (count > 1) for count in games},
        {cell.range_note for cell in shown},
        {f"{cell.horizon:,} rounds" * (x not in ("round", "horizon")) for cell in shown},
    ]
    return ", ".join(filter(None, (texts.pop() for texts in parts if len(texts) == 1)))
