"""Curves of results."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.results.oracle import ORACLE
from fair_envs.results.statistics import mean_interval

if TYPE_CHECKING:
    from fair_envs.results.result import Result

#: Okabe and Ito's colour-blind-safe colours, without their yellow, and three from Paul Tol's muted set.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255", "#999933", "#332288")
_MARKERS = ("", "s", "^", "D", "v")
_LEGEND_ROWS = 20
_BOUND = "proved bound"
_RANGES = {"row_share": (0.0, 1.0), "group_size": (0.0, np.inf)}
_seen: dict[str, int] = {}


def nth_style(index: int) -> dict[str, Any]:
    """A line's colour, and a marker once the colours have run out."""
    turn, place = divmod(index, len(COLOURS))
    return {"color": COLOURS[place], "marker": _MARKERS[turn % len(_MARKERS)], "markevery": 0.1, "markersize": 5}


def style_of(name: str) -> dict[str, Any]:
    """The style that an agent keeps in every plot that this process draws."""
    return nth_style(_seen.setdefault(name, len(_seen)))


def dashes(name: str) -> dict[str, Any]:
    """What sets an oracle's line apart from its agent's."""
    return {"linestyle": "--"} if name.endswith(ORACLE) else {}


def literal(text: str) -> str:
    """Text that Matplotlib shows as it is: not as mathematics, and not hidden for a leading underscore."""
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def axes_or_new(ax: Axes | None) -> Axes:
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(7, 4.4), layout="constrained")[1] if ax is None else ax


def draw_mean(ax: Axes, x: Any, values: Numbers, **style: Any) -> Any:
    """The mean over runs, with a band for its 95% interval. Returns the line."""
    return draw_band(ax, x, *mean_interval(values), **style)


def draw_band(ax: Axes, x: Any, middle: Any, low: Any, high: Any, **style: Any) -> Any:
    (line,) = ax.plot(x, middle, **style)
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    return line


def explain_bounds(ax: Axes, on_the_mean: bool = False) -> None:
    """Give the legend one entry that serves every agent's dotted bound."""
    title = _BOUND + " on the mean" * on_the_mean
    if title not in ax.get_legend_handles_labels()[1]:
        ax.plot([], [], ":", color="grey", linewidth=1.2, label=title)


def follows_a_power(metric: str) -> bool:
    """Whether a metric tends to follow a power of the rounds, and so belongs on log-log axes."""
    return metric.partition("[")[0].endswith(("regret", "exploitability", "gap", "conv"))


def fit_scale(ax: Axes) -> None:
    """Log-log axes. If a curve is not positive they are linear around 0, or throughout if that hides no decade."""
    heights = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in ax.lines])
    heights = heights[np.isfinite(heights)]
    sizes = np.abs(heights[heights != 0]) if heights.any() else np.ones(1)
    ax.set_xscale("log")
    if len(heights) and heights.min() > 1e-9 * heights.max():
        ax.set_yscale("log")
    elif sizes.max() < 10 * sizes.min():
        ax.set_yscale("linear")
    else:
        ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(max(sizes.min(), sizes.max() / 1000))))
    ax.autoscale()


def tidy(ax: Axes) -> None:
    ax.grid(alpha=0.25, linewidth=0.6)
    ax.spines[["top", "right"]].set_visible(False)
    handles = sorted(ax.get_legend_handles_labels()[0], key=lambda handle: str(handle.get_label()).startswith(_BOUND))
    if 0 < len(handles) <= _LEGEND_ROWS:
        ax.legend(handles=handles, fontsize="small", edgecolor="none", framealpha=0.6)


def plot_result(result: "Result", metric: str, seat: int, ax: Axes | None, bound: bool = True, **style: Any) -> Axes:
    checks.one_of("metric", metric, [*result.metrics, *result.details])
    game, name = result.game, result.names[checks.whole("seat", seat, 0, len(result.agents) - 1)]
    if metric in result.metrics and np.isnan(result.values(metric, seat)).all():
        raise ValueError(f"seat {seat} has no {metric} in this result")
    ax = axes_or_new(ax)
    if metric in result.details:
        for index, part in enumerate(game.details()[metric]):
            band = np.clip(mean_interval(result.details[metric][..., index]), *_RANGES.get(metric, (-np.inf, np.inf)))
            draw_band(ax, result.rounds, *band, **nth_style(index) | {"label": literal(part)} | style)
    else:
        style = style_of(name.removesuffix(ORACLE)) | dashes(name) | {"label": literal(name)} | style
        line = draw_mean(ax, result.rounds, result.values(metric, seat), **style)
        if bound and (proved := result.bound(metric, seat)):
            ax.plot(result.rounds, proved.values, ":", color=line.get_color(), linewidth=1.2)
            explain_bounds(ax, proved.in_expectation)
    if follows_a_power(metric):
        fit_scale(ax)
    else:
        ax.set_xscale("log")
    if metric in result.details and (level := game.reference_levels().get(metric)):
        ax.axhline(level[1], color="grey", linestyle="--", linewidth=1, label=level[0])
    title = game.regret_name if metric == "regret" else metric.replace("_", " ")
    ax.set(xlabel="round", ylabel=title, title=literal(str(game)))
    tidy(ax)
    return ax
