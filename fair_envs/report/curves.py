"""Agents' curves against the round, the horizon or a swept option."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from fair_envs import checks
from fair_envs.results import plots
from fair_envs.results.statistics import fitted_exponent, mean_interval
from fair_envs.results.tables import number
from fair_envs.storage.cell import Cell
from fair_envs.storage.cell import Variant as Side

if TYPE_CHECKING:
    from fair_envs.experiments.comparison import Comparison

_MOST_TICKS = 6
Styles = Callable[[str], dict[str, Any]]


def draw(
    comparison: "Comparison",
    x: str | None,
    metric: str | None,
    seat: int,
    ax: Axes | None,
    bound: bool = True,
    style_of: Styles = plots.style_of,
) -> Axes:
    series = comparison.series()
    if not series:
        raise ValueError("there is nothing to plot: every cell is unsupported or failed")
    default = "horizon" if any(len(cells) > 1 for cells in series) else "round"
    x = checks.one_of("x", x or default, ["round", "horizon", *comparison.options])
    if x in comparison.options:
        series = _along_option([cells[-1] for cells in series], *comparison.options[x])
    curves = [[comparison.curve(cell, metric, seat) for cell in cells[-1 if x == "round" else 0 :]] for cells in series]
    ax = plots.axes_or_new(ax)
    shown = [without(cells[-1], comparison.options.get(x)) for cells in series]
    settings, horizons = {cell.setting for cell in shown}, {cell.horizon for cell in shown}
    has_bound = False
    for cells, cell, points in zip(series, shown, curves, strict=True):
        where = (f", {cell.setting}" if len(settings) > 1 else "") + (
            f", {cell.horizon:,} rounds" if len(horizons) > 1 and x != "horizon" else ""
        )
        owner = cell.agent.plain_title + (f", {cell.setting}" if len(settings) > 1 else "")
        style = style_of(owner) | plots.dashes(cell.agent.name)
        label = cell.agent.title + where
        if x == "round":
            places, proved = points[0].rounds, points[0].bound.values if points[0].bound else np.nan
            line = plots.draw_mean(ax, places, points[0].values, **style)
        else:
            places = [comparison.identity(each)[x] for each in cells]
            finals = [point.values[:, -1] for point in points]
            proved = np.array([point.bound.values[-1] if point.bound else np.nan for point in points])
            if x == "horizon" and len(cells) > 1 and np.isfinite(power := fitted_exponent(places, finals).value):
                label += f", exponent {round(power, 2) + 0.0:.2f}"
            if not _are_numbers(comparison, x):
                places = [plots.literal(str(place)) for place in places]
            style |= {"marker": style["marker"] or ".", "markevery": None}
            line = plots.draw_band(ax, places, *np.transpose([mean_interval(final) for final in finals]), **style)
        line.set_label(plots.literal(label))
        if bound and np.isfinite(proved).any():
            ax.plot(places, proved, ":", color=line.get_color(), linewidth=1.2, marker="_" * (len(places) == 1))
            has_bound = True
    if has_bound:
        plots.explain_bounds(ax)
    _finish(ax, x, metric, shown)
    return ax


def _are_numbers(comparison: "Comparison", x: str) -> bool:
    return all(type(comparison.identity(cell)[x]) in (int, float, type(None)) for cell in comparison.cells)


def without(cell: Cell, option: tuple[str, str] | None) -> Cell:
    """The cell, with one swept option left out of its titles."""
    if option is None:
        return cell
    role, name = option
    side: Side = cell.sides[role]
    changed: Any = {role: side._replace(swept={key: value for key, value in side.swept.items() if key != name})}
    return cell._replace(**changed)


def _along_option(cells: list[Cell], role: str, name: str) -> list[list[Cell]]:
    """The cells that sweep this option, gathered into those that differ in nothing else."""
    gathered = defaultdict(list)
    for cell in cells:
        if name in cell.sides[role].swept:
            rest = without(cell, (role, name))
            gathered[rest.contest, rest.agent.title, cell.horizon].append(cell)
    if not gathered:
        raise ValueError(f"none of these cells sweeps {name}")
    for alike in gathered.values():
        if not any(isinstance(cell.sides[role].swept[name], str) for cell in alike):
            alike.sort(key=lambda cell: cell.sides[role].swept[name])
    return list(gathered.values())


def _finish(ax: Axes, x: str, metric: str | None, shown: list[Cell]) -> None:
    measures = {cell.measure if metric in (None, cell.metric) else str(metric).replace("_", " ") for cell in shown}
    grows = all(plots.follows_a_power(metric or cell.metric) for cell in shown)
    places = np.concatenate([np.asarray(line.get_xdata(orig=False), float) for line in ax.lines])
    if x in ("round", "horizon") or (places.min() > 0 and places.max() >= 10 * places.min()):
        ax.set_xscale("log")
        if grows:
            plots.fit_scale(ax)
        if x != "round" and len(ticks := np.unique(places).tolist()) <= _MOST_TICKS:
            ax.set_xticks(ticks, map(number, ticks))
            ax.set_xticks([], minor=True)
    title = shown[0].setting if len({cell.setting for cell in shown}) == 1 else ""
    if x not in ("round", "horizon") and len({cell.horizon for cell in shown}) == 1:
        title = ", ".join(filter(None, [title, f"{shown[0].horizon:,} rounds"]))
    ax.set(xlabel=plots.literal(x), ylabel=plots.literal(" or ".join(sorted(measures))), title=plots.literal(title))
    plots.tidy(ax)
