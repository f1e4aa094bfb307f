"""The one ranking, which `ranking`, the scorecard and tournaments share."""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.results import metrics
from fair_envs.results.statistics import NOTHING, Estimate, p_values, sample_interval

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
    shared = {rank for rank, count in Counter(ranks.values()).items() if count > 1}
    return [
        _alone(array, declared)._replace(rank=ranks.get(index), tied=ranks.get(index) in shared)
        for index, array in enumerate(arrays)
    ]


def best_first(found: Sequence[Standing], metric: str) -> list[int]:
    """The indices of the standings by their means. Those without one come last."""
    keys = [metrics.declared(metric).sign * standing.estimate.value for standing in found]
    return sorted(range(len(found)), key=lambda index: math.inf if math.isnan(keys[index]) else keys[index])


def _alone(sample: Numbers, declared: metrics.Metric) -> Standing:
    estimate = Estimate(*np.array(sample_interval(sample)).clip(declared.low, declared.high).tolist())
    return Standing() if math.isnan(estimate.value) else with_spread(Standing(estimate), sample, declared)


def with_spread(standing: Standing, runs: Numbers, declared: metrics.Metric) -> Standing:
    """The standing, with the median and the tail of these runs."""
    values = np.sort(runs, axis=None).clip(declared.low, declared.high)[:: declared.sign or 1]
    median = float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
    tail = float(values[-math.ceil(TAIL * len(values)) :].mean()) if declared.sign else math.nan
    return standing._replace(median=median, tail=tail, is_exact=len(values) > 1 and bool(values[0] == values[-1]))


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
    chances, shapes = np.ones((len(samples), len(samples))), defaultdict(list)
    for index, sample in enumerate(samples):
        shapes[np.shape(sample)].append(index)
    for indices in shapes.values():
        stack = np.array([samples[index] for index in indices])
        for row in range(indices[-1]):
            later = bisect.bisect(indices, row)
            chances[row, indices[later:]] = p_values(samples[row], stack[later:])
    rising = np.sort(chances[np.triu_indices(len(samples), 1)])
    passed = np.logical_and.accumulate(rising <= LEVEL / np.arange(len(rising), 0, -1))
    apart = chances <= rising[passed].max(initial=-1)
    return apart | apart.T
