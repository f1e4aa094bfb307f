"""The report's figures: the benchmark's overall scores, curves, sweeps, head-to-head heat maps and speeds."""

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
from fair_envs.report.overall import Overall, family_name, overall
from fair_envs.report.pooling import without
from fair_envs.report.scorecard import Score
from fair_envs.report.selection import Selection
from fair_envs.results import metrics, plots
from fair_envs.results.heat_map import draw_heat_map, heat_map_size
from fair_envs.results.measures import MOST_LISTED
from fair_envs.storage.cell import SELF, Cell

_LEGEND_ROWS = 32
_MOST_MET = 64
_CROSS_PLAY = "mean_payoff"
_FEEDBACKS = ("full", "bandit", "symbols", "informed", "none")


class Sketch(NamedTuple):
    """A figure that has not been drawn yet."""

    section: str
    caption: str
    draw: Callable[[], Figure]


def agent_styles(cells: list[Cell]) -> dict[str, dict[str, Any]]:
    """Each agent's one style, which its oracle shares."""
    titles = dict.fromkeys(cell.agent.plain_title for cell in cells)
    return {title: plots.nth_style(index) for index, title in enumerate(titles)}


def is_tournament(cells: list[Cell]) -> bool:
    """Whether the agents played each other for payoff. The heat map then leads, and replaces too many curves."""
    agents, opponents = {cell.agent.title for cell in cells}, {cell.opponent.title for cell in cells}
    return len(agents) > 1 and agents == opponents and all(cell.metric == _CROSS_PLAY for cell in cells)


def sketches(selection: Selection, found: list[Score]) -> Iterator[Sketch]:
    styles, done = agent_styles(selection.cells), [cell for cell in selection.cells if cell.status == "done"]
    if families := overall(selection):
        yield Sketch("overall", selection.record.title, functools.partial(_overall, families, selection.record.title))
    contests = _gathered(done, lambda cell: cell.contest)
    for cells in [] if is_tournament(selection.cells) and len(contests) > MOST_LISTED else contests:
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


def _overall(families: list[Overall], title: str) -> Figure:
    """Each family's scores with their intervals, best at the top, coloured by what the agent learns from."""
    across = min(2, len(families))
    heights = [2 + max(len(f.entrants) for f in families[at : at + across]) for at in range(0, len(families), across)]
    figure = Figure((5.5 * across, 1 + 0.25 * sum(heights)), layout="constrained")
    axes = figure.subplots(len(heights), across, squeeze=False, height_ratios=heights).ravel()
    dots = {}
    for family, ax in zip(families, axes, strict=False):
        for row, entrant in enumerate(family.entrants):
            (value, low, high), feedback = entrant.standing.estimate, entrant.words["feedback"]
            colour = "grey" if feedback == "none" else plots.nth_style(_FEEDBACKS.index(feedback))["color"]
            ax.plot([low, high], [row, row], color=colour, alpha=0.45, linewidth=3)
            (dots[feedback],) = ax.plot(value, row, "o", color=colour, markersize=5, clip_on=False)
        labels = [plots.literal(f"{entrant.name}  ({entrant.standing.place})") for entrant in family.entrants]
        ax.set_yticks(range(len(labels)), labels)
        ax.set(xlim=(0, 1.05), ylim=(len(labels) - 0.4, -0.6), title=family_name(family.family))
        ax.set_xlabel(f"score at {family.horizon:,} rounds")
        plots.tidy(ax)
    for ax in axes[len(families) :]:
        ax.remove()
    kinds = [kind for kind in _FEEDBACKS if kind in dots]
    below: Any = {"loc": "outside lower center", "ncols": len(kinds), "frameon": False}
    figure.legend([dots[kind] for kind in kinds], [f"feedback: {kind}" for kind in kinds], **below)
    figure.suptitle(plots.literal(title), fontsize="medium", wrap=True)
    return figure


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
    handles, labels = plots.legend_entries(ax)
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
    metric = _CROSS_PLAY if all(cell.metric == _CROSS_PLAY for cell in pairs.values()) else "regret"
    means = np.full((len(names), len(names)), np.nan)
    for (row, agent), (column, opponent) in itertools.product(enumerate(names), repeat=2):
        if cell := pairs.get((agent, opponent)):
            means[row, column] = selection.curve(cell, metric, 0).finals.mean()
    colours: dict[str, Any] = {}
    if metric == "regret":  # on a scale that lets no outlier bleach the rest
        top = np.abs(np.nan_to_num(means)).max() or 1.0
        colours = {"cmap": "RdBu_r", "norm": SymLogNorm(10 ** np.floor(np.log10(top) - 1), vmin=-top, vmax=top)}
    figure, cell = Figure(heat_map_size(names, names), layout="constrained"), next(iter(pairs.values()))
    ax = draw_heat_map(figure.subplots(), means, names, names, f"seat 0's {metrics.spoken(metric)}", **colours)
    title = plots.literal(f"{cell.game.title}, {cell.horizon:,} rounds")
    ax.set(xlabel="opponent", ylabel="agent in seat 0", title=title)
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
