"""What all plots share: colours, bands and axes. They follow whatever the user has changed in `rcParams`."""

import colorsys
from typing import Any, cast

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler

from fair_envs.engine.numerics import Numbers
from fair_envs.results.oracle import ORACLE
from fair_envs.results.statistics import mean_interval
from fair_envs.results.wording import latex, number

#: Okabe and Ito's colour-blind-safe colours, without their yellow, and three from Paul Tol's muted set.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#882255", "#999933", "#332288")
_MARKERS = ("s", "^", "D", "v")
_LEGEND_ROWS = 20
_BOUND = "proved bound"
_GOLDEN = (5**0.5 - 1) / 2
_ROUNDING = 1e-9
_FLATTENED = 30  # how many times lower than the highest a curve may end, and still be read on a linear axis
_seen: dict[str, int] = {}


def unless_set(key: str, ours: Any) -> Any:
    """Our choice for one of `rcParams`, unless the user has made their own."""
    given, default = (cast(Any, params)[key] for params in (mpl.rcParams, mpl.rcParamsDefault))
    return ours if given == default else given


def nth_style(index: int) -> dict[str, Any]:
    """A colour that no other index has. Beyond the palette colours come close, so those lines get a marker too."""
    palette = unless_set("axes.prop_cycle", cycler(color=COLOURS)).by_key().get("color", COLOURS)
    if (beyond := index - len(palette)) < 0:
        return {"color": palette[index], "marker": mpl.rcParams["lines.marker"]}
    colour = to_hex(colorsys.hls_to_rgb(beyond * _GOLDEN % 1, 0.35 + 0.08 * (beyond % 3), 0.6))
    return {"color": colour, "marker": _MARKERS[beyond % len(_MARKERS)], "markevery": 0.1, "markersize": 5}


def style_of(name: str) -> dict[str, Any]:
    """The style that an agent keeps in every plot that this process draws."""
    return nth_style(_seen.setdefault(name, len(_seen)))


def style_on(ax: Axes, name: str, given: dict[str, Any]) -> dict[str, Any]:
    """A line's style and label, overridden by the user's keywords. An oracle is its agent's colour, dashed.

    A namesake of a line that is there already gets a colour of its own.
    """
    given = line_keywords(given)
    label = given.get("label", literal(name))
    drawn = sum(line.get_label() == label for line in ax.lines)
    owner = str(given.get("label", name)).removesuffix(ORACLE) + "\0" * drawn
    return style_of(owner) | dashes(name) | {"label": label} | given


def line_keywords(given: dict[str, Any]) -> dict[str, Any]:
    """Matplotlib's keywords under their full names, so that `c` and `lw` override `color` and `linewidth`."""
    return normalize_kwargs(given, Line2D)


def dashes(name: str) -> dict[str, Any]:
    """What sets an oracle's line apart from its agent's."""
    return {"linestyle": "--"} if name.endswith(ORACLE) else {}


def literal(text: str) -> str:
    """Text that Matplotlib shows as it is: not as mathematics, and not hidden for a leading underscore."""
    if mpl.rcParams["text.usetex"]:
        return latex(text)
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def axes_or_new(ax: Axes | None) -> Axes:
    return new_axes(1)[0] if ax is None else ax


def new_axes(count: int) -> list[Axes]:
    import matplotlib.pyplot as plt

    size = unless_set("figure.figsize", (3 + 4 * count, 4.4))
    return list(plt.subplots(1, count, figsize=size, layout="constrained", squeeze=False)[1][0])


class Band(PolyCollection):
    """An interval around a line. On a log axis a lower end near or below 0 would be a bar down to the frame, so
    there only the half above the line is drawn."""

    def __init__(self, x: Any, middle: Any, low: Any, high: Any, **style: Any) -> None:
        self._columns = np.array([x, middle, low, high], float)
        super().__init__(self._outlines(is_log=False), **style)

    def _outlines(self, is_log: bool) -> list[Numbers]:
        x, middle, low, high = self._columns
        shown = np.isfinite(self._columns).all(axis=0)
        if is_log:
            shown, low = shown & (middle > 0), np.where(low > middle / 10, low, middle)
        stretches = np.split(np.flatnonzero(shown), np.flatnonzero(np.diff(np.flatnonzero(shown)) > 1) + 1)
        return [np.column_stack([np.r_[x[at], x[at][::-1]], np.r_[low[at], high[at][::-1]]]) for at in stretches]

    def draw(self, renderer: Any) -> None:
        self.set_verts(self._outlines(self.axes is not None and self.axes.get_yscale() == "log"))
        super().draw(renderer)

    def heights(self, is_log: bool) -> Numbers:
        return np.concatenate(self._outlines(is_log))[:, 1]


def draw_mean(ax: Axes, x: Any, values: Numbers, **style: Any) -> Any:
    """The mean over runs, with a band for its 95% interval. Returns the line."""
    return draw_band(ax, x, *mean_interval(values), **style)


def draw_band(ax: Axes, x: Any, middle: Any, low: Any, high: Any, **style: Any) -> Any:
    (line,) = ax.plot(x, middle, **style)
    band = Band(line.get_xdata(orig=False), middle, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    ax.add_collection(band)
    ax.autoscale_view()
    return line


def draw_bound(ax: Axes, x: Any, heights: Any, colour: Any, on_the_mean: bool = False) -> None:
    """A dotted line, with one entry in the legend that serves every agent's."""
    ax.plot(x, heights, ":", color=colour, linewidth=1.2, marker="_" * (len(x) == 1), gid=_BOUND)
    title = _BOUND + " on the mean" * on_the_mean
    if title not in ax.get_legend_handles_labels()[1]:
        ax.plot([], [], ":", color="grey", linewidth=1.2, label=title)


def fit_scale(ax: Axes, x_is_rounds: bool = False) -> None:
    """Log-log axes, on which a power is straight. No axis is partly linear, since that would bend every curve.

    If a curve is not positive towards its end, heights are linear, and so are the rounds of a match; unless that
    would flatten the other curves. The legend then says where that one ends.
    """
    drawn = [(_finite(line.get_ydata()), line.get_gid() != _BOUND) for line in ax.lines]
    measured = [curve for curve, is_measured in drawn if is_measured and len(curve)]
    finals = [curve[-1] for curve in measured if _ends_positive(curve)]
    is_log = bool(finals) and (len(finals) == len(measured) or max(finals) > _FLATTENED * min(finals))
    ax.set_xscale("linear" if x_is_rounds and not is_log else "log")
    bands = [band.heights(is_log) for band in ax.collections if isinstance(band, Band)]
    if is_log:
        ax.set_yscale("log", nonpositive="mask")
        shown = [curve[curve > max(0, _ROUNDING * curve[-1])] for curve, _ in drawn if len(curve)]
        floor = np.concatenate(shown).min() / 10
        heights = np.log10(np.concatenate([*shown, *(band[band > floor] for band in bands)]))
    else:  # a bound may be so high that it would flatten the curves
        ax.set_yscale("linear")
        heights = np.concatenate([[0], *measured, *bands])
    margin = 0.05 * np.ptp(heights) or 0.5
    ends = np.array([heights.min() - margin, heights.max() + margin])
    ax.autoscale(axis="x")
    ax.set_ylim(*(10**ends if is_log else ends), auto=None)


def _finite(values: Any) -> Numbers:
    array = np.asarray(values, float)
    return array[np.isfinite(array)]


def _ends_positive(curve: Numbers) -> bool:
    """A curve that converges to 0 counts, and ends where it gets there."""
    late = curve[2 * len(curve) // 3 :]
    return bool(curve.max() > 0 and late.min() >= -_ROUNDING * curve.max())


def legend_entries(ax: Axes) -> tuple[list[Any], list[str]]:
    """The bounds' entry comes last. A line whose end a log axis cannot show says where it is."""
    handles = sorted(ax.get_legend_handles_labels()[0], key=lambda handle: str(handle.get_label()).startswith(_BOUND))
    labels = []
    for handle in handles:
        heights = _finite(handle.get_ydata(orig=False) if isinstance(handle, Line2D) else [])
        is_cut = ax.get_yscale() == "log" and len(heights) and heights[-1] <= 0
        labels.append(str(handle.get_label()) + (f" (ends at {number(heights[-1])})" if is_cut else ""))
    return handles, labels


def tidy(ax: Axes) -> None:
    if unless_set("axes.grid", None) is None and unless_set("axes.facecolor", None) is None:
        ax.grid(alpha=unless_set("grid.alpha", 0.25), linewidth=unless_set("grid.linewidth", 0.6))
    ax.title.set_fontsize(unless_set("axes.titlesize", "medium"))
    for side in ("top", "right"):
        ax.spines[side].set_visible(unless_set(f"axes.spines.{side}", False))
    handles, labels = legend_entries(ax)
    if handles:
        ours = {"fontsize": "small", "edgecolor": "none", "framealpha": 0.6}
        look = {key: unless_set(f"legend.{key}", value) for key, value in ours.items()}
        title = f"{_LEGEND_ROWS} of {len(handles):,} lines" if len(handles) > _LEGEND_ROWS else None
        ax.legend(handles[:_LEGEND_ROWS], labels[:_LEGEND_ROWS], title=title, **look)
