"""What a claim works with: a seed, a figure, and checks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fair_envs.results.plots import draw_mean, fit_scale
from fair_envs.results.statistics import Estimate, fitted_exponent

#: What a fitted exponent may be. The rates 1/2, 2/3 and 1 are told apart halfway between them.
ONE_HALF, TWO_THIRDS = (5 / 12, 7 / 12), (7 / 12, 5 / 6)
#: For a reference line, and for an agent that is shown only for contrast.
GUIDE: dict[str, Any] = {"color": "grey", "linestyle": "--", "linewidth": 1}
CONTRAST: dict[str, Any] = {"color": "black", "linewidth": 1}
#: For a proved bound, in the colour of what it bounds.
BOUND: dict[str, Any] = {"linestyle": ":", "linewidth": 1.3}


class Check(NamedTuple):
    """A measurement that must lie from `least` to `most`, with all of its 95% interval if it has one."""

    what: str
    measured: float | Estimate
    least: float = -math.inf
    most: float = math.inf

    @property
    def interval(self) -> tuple[float, float] | None:
        return (float(self.measured.low), float(self.measured.high)) if isinstance(self.measured, Estimate) else None

    @property
    def value(self) -> float:
        return float(self.measured.value if isinstance(self.measured, Estimate) else self.measured)

    @property
    def holds(self) -> bool:
        """NaN, as from an exponent that could not be fitted, never holds."""
        return all(self.least <= each <= self.most for each in (self.value, *(self.interval or ())))


@dataclass
class Trial:
    seed: int = 0
    figure: Figure = field(default_factory=lambda: Figure(figsize=(10, 4), layout="constrained"))

    def panels(self, count: int) -> list[Axes]:
        return list(self.figure.subplots(1, count, squeeze=False)[0])


Claim = Callable[..., Iterator[Check]]


def draw_growth(ax: Axes, x: Sequence[float], samples: Sequence[Any], label: str, **style: Any) -> Estimate:
    """Draw the mean of the runs at each of `x`, and return the fitted exponent, which the legend shows."""
    exponent = fitted_exponent(x, samples)
    fitted = f": exponent {exponent.value:z.2f}" if math.isfinite(exponent.value) else ""
    draw_mean(ax, x, np.transpose(samples), label=label + fitted, marker="o", markersize=3, **style)
    fit_scale(ax)
    return exponent


def draw_power(ax: Axes, x: Sequence[float], first: float, exponent: float, label: str) -> None:
    """A guide to the eye that starts at the height `first`."""
    ax.plot(x, first * (np.asarray(x) / x[0]) ** exponent, label=label, **GUIDE)
    ax.autoscale()
