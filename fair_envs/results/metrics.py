"""What each metric means for a ranking or a plot, declared once."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers

WORST = "worst"
#: Ways to sum up all the seats, which are taken wherever a seat's number is.
OVER_SEATS = (WORST, "mean", "best")
_SIGNS = {"lower": 1, "higher": -1, None: 0}


class Metric(NamedTuple):
    """A metric's declaration.

    Attributes:
        better: "lower" or "higher"; or None, and then nobody is ranked by it.
        low, high: The values that it can take. No interval reaches outside them.
        is_power: Whether it tends to follow a power of the rounds, and so belongs on log-log axes.
        is_shared: Whether all seats have the same value.
        is_index: Whether it names something, so that it has shares and no mean.
    """

    better: str | None = None
    low: float = -math.inf
    high: float = math.inf
    is_power: bool = False
    is_shared: bool = False
    is_index: bool = False

    @property
    def sign(self) -> int:
        """What to multiply by so that the best is the least, or 0 if nothing is best."""
        return _SIGNS[self.better]


_REGRET = Metric("lower", is_power=True)
_DISTANCE = Metric("lower", low=0, is_power=True)
_GAP = _DISTANCE._replace(is_shared=True)
METRICS = {
    "regret": _REGRET,
    "external_regret": _REGRET,
    "realised_regret": _REGRET,
    "policy_regret": _REGRET,
    "peak_regret": _REGRET,
    "group_regret": _REGRET,
    "swap_regret": _DISTANCE,
    "exploitability": _DISTANCE,
    "last_exploitability": _DISTANCE,
    "cce_gap": _GAP,
    "ce_gap": _GAP,
    "nash_conv": _GAP,
    "average_nash_conv": _GAP,
    "loss": Metric("lower"),
    "mean_payoff": Metric("higher"),
    "welfare": Metric("higher", is_shared=True),
    "floor_margin": Metric("higher", high=1),
    "row_share": Metric(low=0, high=1),
    "column_share": Metric(low=0, high=1),
    "group_size": Metric(low=0),
    "member": Metric(is_index=True),
    "benchmark_score": Metric("lower", low=0),
}


def declare(name: str, better: str | None, low: float = -math.inf, high: float = math.inf, **traits: bool) -> None:
    """Say whether "lower" or "higher" is better in a metric of your own game, and give its range.

    `traits` are the other attributes of `Metric`.
    """
    metric = Metric(checks.one_of("direction", better, _SIGNS), float(low), float(high), **traits)
    if not metric.low < metric.high:
        raise ValueError(f"the range of {name} must rise, not go from {low} to {high}")
    if METRICS.setdefault(name, metric) != metric:
        raise ValueError(f"{name} is already declared, as {METRICS[name]}")


def declared(name: str) -> Metric:
    """The declaration of a metric, or of one label of a detail, as in "row_share[rock]"."""
    return METRICS.get(name.partition("[")[0], Metric())


def averageable(name: str) -> str:
    """`name`, unless its mean would mean nothing."""
    if declared(name).is_index:
        raise ValueError(f"{name} is an index, so it has no mean or rank; printing a result gives its shares")
    return name


def undirected(name: str) -> str:
    """Why a table has no ranks, if the reason is the metric."""
    if declared(name).better:
        return ""
    known = name.partition("[")[0] in METRICS
    remedy = "" if known else f' Call fair_envs.results.metrics.declare({name!r}, "higher") or "lower".'
    return f"Nobody is ranked, as neither more nor less {name} is declared better.{remedy}"


def ranked_by(game: Any, others: Sequence[Any]) -> str:
    """The metric that ranks an agent against these opponents, or with none, in self-play."""
    if not others:
        return str(game.self_play_metric)
    return "policy_regret" if any(getattr(other, "is_reactive", False) for other in others) else "regret"


def ranked_seat(name: str, is_self_play: bool) -> int | str:
    """The seat that ranks an agent: the first, or in self-play each run's worst, if the metric has a worst seat."""
    return WORST if is_self_play and declared(name).sign and "[" not in name else 0


def spoken(name: str, regret_name: str = "regret") -> str:
    """A metric's name in print."""
    metric, bracket, label = name.partition("[")
    return regret_name if name == "regret" else metric.replace("_", " ") + bracket + label


def with_seat(measure: str, name: str, seat: int | str) -> str:
    """The measure's heading, which says so if it sums up the seats."""
    if isinstance(seat, str) and not declared(name).is_shared:
        return f"{measure}, {'mean over seats' if seat == 'mean' else f'{seat} seat'}"
    return measure


def over_seats(values: Numbers, name: str, how: str) -> Numbers:
    """The worst, mean or best along the last axis, among the seats that have the metric."""
    checks.one_of("seat", how, OVER_SEATS)
    metric = declared(averageable(name))
    if how == "mean":
        counts = (~np.isnan(values)).sum(axis=-1)
        return np.nansum(values, axis=-1) / np.where(counts, counts, np.nan)
    if not metric.sign:
        raise ValueError(f"no seat is {how}. {undirected(name)}")
    return (np.fmax if (how == WORST) == (metric.sign > 0) else np.fmin).reduce(values, axis=-1)
