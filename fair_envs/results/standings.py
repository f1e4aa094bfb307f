"""The one ranking, which `ranking`, the scorecard and tournaments share."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.results import metrics
from fair_envs.results.statistics import NOTHING, Estimate, p_value, sample_interval

LEVEL = 0.05
TAIL = 0.1


class Standing(NamedTuple):
    """How one agent did.

    Attributes:
        estimate: The mean, with a 95% interval that stays within the metric's range.
        median, tail: The median run, and the mean of the worst tenth of the runs.
        rank: From 1, or None if the agent is not ranked. If it is `tied`, others share it.
        is_exact: Whether several runs all gave one value.
    """

    estimate: Estimate = NOTHING
    median: float = math.nan
    tail: float = math.nan
    rank: int | None = None
    tied: bool = False
    is_exact: bool = False

    @property
    def place(self) -> str:
        return "" if self.rank is None else f"{self.rank}{'=' * self.tied}"


def standings(samples: Sequence[Any], metric: str = "regret", rivals: Sequence[bool] | None = None) -> list[Standing]:
    """Each sample's standing, in the order given.

    Going down by mean, an agent shares the rank above it unless a paired test separates it from an agent of that
    rank. Holm's correction over all pairs keeps the chance of separating any equal agents under 5%. A single run
    allows no test, and gets no rank.

    Args:
        samples: For each agent an array shaped (runs,) or (games, runs), with games and runs in one order for all.
        metric: The name under which the direction and the range are declared.
        rivals: Which of the agents to rank. By default all.
    """
    declared = metrics.declared(metrics.averageable(metric))
    arrays = [np.asarray(sample, float) for sample in samples]
    if any(array.ndim not in (1, 2) or not array.size for array in arrays):
        raise ValueError(f"each sample must be shaped (runs,) or (games, runs), not {[a.shape for a in arrays]}")
    ranked = {
        index: declared.sign * array
        for index, (array, is_rival) in enumerate(zip(arrays, rivals or [True] * len(arrays), strict=True))
        if is_rival and declared.sign and array.size > 1 and np.isfinite(array).all()
    }
    ranks = dict(zip(ranked, _ranks(list(ranked.values())), strict=True))
    shared = {rank for rank, same in itertools.groupby(sorted(ranks.values())) if len(list(same)) > 1}
    return [
        _alone(array, declared)._replace(rank=ranks.get(index), tied=ranks.get(index) in shared)
        for index, array in enumerate(arrays)
    ]


def best_first(found: Sequence[Standing], metric: str) -> list[int]:
    """The indices of the standings by their means. Those without one come last."""
    keys = [metrics.declared(metric).sign * standing.estimate.value for standing in found]
    return sorted(range(len(found)), key=lambda index: math.inf if math.isnan(keys[index]) else keys[index])


def _alone(sample: Any, declared: metrics.Metric) -> Standing:
    estimate = Estimate(*map(float, sample_interval(sample).within(declared.low, declared.high)))
    if math.isnan(estimate.value):
        return Standing()
    values = np.sort(sample, axis=None).clip(declared.low, declared.high)[:: declared.sign or 1]
    median = float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
    tail = float(values[-math.ceil(TAIL * len(values)) :].mean()) if declared.sign else math.nan
    return Standing(estimate, median, tail, is_exact=len(values) > 1 and bool(values[0] == values[-1]))


def _ranks(samples: Sequence[Any]) -> list[int]:
    """From 1 for the lowest mean."""
    apart = separated(samples)
    order = sorted(range(len(samples)), key=lambda index: samples[index].mean())
    found, rank = [0] * len(samples), 1
    for place, index in enumerate(order, start=1):
        if apart[index, order[rank - 1 : place - 1]].any():
            rank = place
        found[index] = rank
    return found


def separated(samples: Sequence[Any]) -> Any:
    """A square array of which samples differ in their means, by Holm's method over all pairs."""
    pairs = list(itertools.combinations(range(len(samples)), 2))
    apart = np.zeros((len(samples), len(samples)), bool)
    for passed, (p, a, b) in enumerate(sorted((p_value(samples[a], samples[b]), a, b) for a, b in pairs)):
        if p > LEVEL / (len(pairs) - passed):
            break
        apart[a, b] = apart[b, a] = True
    return apart
