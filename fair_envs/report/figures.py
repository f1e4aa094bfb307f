"""The report's figures: curves, sweeps, head-to-head heat maps and speeds."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from fair_envs.report import curves
from fair_envs.report.pooling import without
from fair_envs.report.scorecard import Score
from fair_envs.report.selection import Selection
from fair_envs.results import plots
from fair_envs.results.wording import number
from fair_envs.storage.cell import SELF, Cell

_LEGEND_ROWS = 32
_MOST_MET = 30


class Sketch(NamedTuple):
    """A figure that has not been drawn yet."""

    section: str
    caption: str
    draw: Callable[[], Figure]


def agent_styles(cells: list[Cell]) -> dict[str, dict[str, Any]]:
    """Each agent's one style, which its oracle shares."""
    titles = dict.fromkeys(cell.agent.plain_title for cell in cells)
    return {title: plots.nth_style(index) for index, title in enumerate(titles)}


def sketches(selection: Selection, found: list[Score]) -> Iterator[Sketch]:
    styles, done = agent_styles(selection.cells), [cell for cell in selection.cells if cell.status == "done"]
    for cells in _gathered(done, lambda cell: cell.contest):
        part = selection.among(cells)
        panels = ["round", *["horizon"] * any(len(series) > 1 for series in part.series())]
        yield Sketch("curves", cells[0].description, functools.partial(_curves, part, panels, styles))
    for column, option in selection.options.items():
        swept = [cell for cell in done if option[1] in cell.variants[option[0]].swept]
        for cells in _gathered(swept, lambda cell, option=option: without(cell, option).contest):
            # An agent whose own option is on the axis is a new curve, and takes a colour that no other has.
            for cell in cells:
                styles.setdefault(without(cell, option).agent.plain_title, plots.nth_style(len(styles)))
            draw = functools.partial(_curves, selection.among(cells), [column], styles)
            yield Sketch("sweeps", f"{without(cells[0], option).setting}, by {column}", draw)
    for cells in _gathered(done, lambda cell: cell.game.title):
        yield from _head_to_head(selection, cells)
    if done:
        yield Sketch("speed", "Rounds per second", functools.partial(_speeds, found, styles))


def _gathered(cells: list[Cell], key: Callable[..., Any]) -> list[list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return list(groups.values())


def _curves(part: Selection, panels: list[str], styles: dict[str, dict[str, Any]]) -> Figure:
    figure = Figure(layout="constrained")
    axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for x, ax in zip(panels, axes, strict=True):
        curves.draw(part, x, None, None, ax, style_of=styles.__getitem__)
    rows = max(_legend_below(ax, 2 if len(panels) == 1 else 1) for ax in axes)
    figure.set_size_inches(7.5 if len(panels) == 1 else 11, 4 + 0.19 * rows)
    return figure


def _legend_below(ax: Axes, columns: int) -> int:
    """Move the legend off the curves, and give its number of rows."""
    handles, labels = ax.get_legend_handles_labels()
    del handles[_LEGEND_ROWS * columns :], labels[_LEGEND_ROWS * columns :]
    drop = ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)  # in inches, to clear the axis's labels
    below: Any = {"bbox_to_anchor": (0, 0), "bbox_transform": ax.transAxes + drop}
    ax.legend(handles, labels, loc="upper left", ncols=columns, frameon=False, fontsize="small", **below)
    return -(-len(labels) // columns)


def _head_to_head(selection: Selection, cells: list[Cell]) -> Iterator[Sketch]:
    """A heat map of one game, if two or more of its agents met, at the longest horizon where they did."""
    agents = dict.fromkeys(cell.agent.title for cell in cells)
    met = [cell for cell in cells if cell.opponent.title in agents and cell.opponent.title != cell.agent.title]
    if not met:
        return
    horizon = max(cell.horizon for cell in met)
    pairs = {
        (cell.agent.title, cell.agent.title if cell.opponent.title == SELF else cell.opponent.title): cell
        for cell in cells
        if cell.horizon == horizon and (cell.opponent.title in agents or cell.opponent.title == SELF)
    }
    present = set(itertools.chain(*pairs))
    names = [name for name in agents if name in present][:_MOST_MET]
    yield Sketch("meetings", met[0].description, functools.partial(_heat_map, selection, pairs, names))


def _heat_map(selection: Selection, pairs: dict[tuple[str, str], Cell], names: list[str]) -> Figure:
    means = np.full((len(names), len(names)), np.nan)
    for (row, agent), (column, opponent) in itertools.product(enumerate(names), repeat=2):
        if cell := pairs.get((agent, opponent)):
            means[row, column] = selection.curve(cell, "regret", 0).values[:, -1].mean()
    margin = 0.07 * max(map(len, names))
    figure = Figure((3.6 + margin + 0.52 * len(names), 2.2 + 0.6 * margin + 0.4 * len(names)), layout="constrained")
    ax, cell = figure.subplots(), next(iter(pairs.values()))
    top = np.abs(np.nan_to_num(means)).max() or 1.0
    norm = SymLogNorm(10 ** np.floor(np.log10(top) - 1), vmin=-top, vmax=top)  # so that one outlier bleaches nothing
    image = ax.imshow(means, cmap="RdBu_r", norm=norm, aspect="auto")
    for (row, column), mean in np.ndenumerate(means):
        ink = "white" if abs(norm(np.nan_to_num(mean)) - 0.5) > 0.3 else "black"
        ax.text(column, row, number(float(f"{mean:.3g}")), ha="center", va="center", fontsize=7.5, color=ink)
    labels = [plots.literal(name) for name in names]
    ax.set_xticks(range(len(names)), labels, rotation=35, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(names)), labels)
    ax.set(
        xlabel="opponent", ylabel="agent in seat 0", title=plots.literal(f"{cell.game.title}, {cell.horizon:,} rounds")
    )
    figure.colorbar(image, label="mean regret of seat 0")
    return figure


def _rates(found: list[Score]) -> dict[str, list[float]]:
    """Each agent's rounds per second, in each game against each opponent, at the longest horizon there."""
    longest = {
        (cell.agent.plain_title, cell.contest): speed
        for cell, *_, speed in sorted(found, key=lambda score: score.cell.horizon)
        if cell.status == "done" and not cell.agent.is_oracle
    }
    rates = defaultdict(list)
    for (agent, _), speed in longest.items():
        rates[agent].append(speed)
    return rates


def _speeds(found: list[Score], styles: dict[str, dict[str, Any]]) -> Figure:
    rates = sorted(_rates(found).items(), key=lambda item: np.median(item[1]))[-2 * _LEGEND_ROWS :]
    figure = Figure((7.5, 1.1 + 0.26 * len(rates)), layout="constrained")
    ax = figure.subplots()
    for row, (agent, values) in enumerate(rates):
        ax.plot([min(values), max(values)], [row, row], color=styles[agent]["color"], alpha=0.4, linewidth=3)
        ax.plot(np.median(values), row, "o", color=styles[agent]["color"])
    labels = [plots.literal(f"{agent}: {float(f'{np.median(values):.2g}'):,.0f}") for agent, values in rates]
    ax.set_yticks(range(len(rates)), labels)
    every = np.log10(np.concatenate([values for _, values in rates]))
    ax.set(
        xscale="log",
        xlim=(10 ** np.floor(every.min() - 0.02), 10 ** np.ceil(every.max() + 0.02)),
        xlabel="rounds per second (median and range)",
        ylim=(-0.6, len(rates) - 0.4),
    )
    ax.tick_params(which="minor", labelbottom=False)
    plots.tidy(ax)
    return figure
