"""Uncertainty over independent runs, which lie on the first axis.

Every interval is a 95% one. "mean ± margin" is Student's. "[low, high]" and the bands of plots come from a bootstrap
that is calibrated to agree with Student's on normal data, and that follows the skew of other data. Every tie is
Welch's test at 5%.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers

_RESAMPLES = 2000
_MOST_RESAMPLED = 1000  # runs beyond which a mean is as good as normal


class Estimate(NamedTuple):
    """A value with its 95% interval, whose ends are NaN if there was a single run."""

    value: Any
    low: Any
    high: Any

    def rounded(self, decimals: int) -> "Estimate":
        return Estimate(*(round(part, decimals) for part in self))


def _critical(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def half_width(values: Numbers) -> Any:
    """Half of Student's 95% interval for the mean. NaN for a single run."""
    if len(values) < 2:
        return np.full(np.shape(values)[1:], np.nan)
    return _critical(len(values) - 1) * np.std(values, axis=0, ddof=1) / np.sqrt(len(values))


@functools.lru_cache(maxsize=8)
def _resamples(runs: int) -> Numbers:
    """Each resample's weights on the runs. They are fixed, so an interval depends on its data alone."""
    return np.random.default_rng(0).multinomial(runs, np.full(runs, 1 / runs), _RESAMPLES) / runs


def _stretched(value: Any, deviations: Numbers, runs: int) -> Estimate:
    """The percentile interval is too narrow for few runs, by the ratio of Student's interval to the normal one."""
    stretch = _critical(runs - 1) / _critical(math.inf) * math.sqrt(runs / (runs - 1))
    low, high = stretch * np.percentile(deviations, [2.5, 97.5], axis=0)
    return Estimate(value, value + low, value + high)


def mean_interval(values: Numbers) -> Estimate:
    """The mean with its bootstrap interval. Beyond 1,000 runs it is Student's."""
    mean = np.mean(values, axis=0)
    if not 2 <= len(values) <= _MOST_RESAMPLED:
        return Estimate(mean, mean - half_width(values), mean + half_width(values))
    return _stretched(mean, np.tensordot(_resamples(len(values)), values - mean, 1), len(values))


def fitted_exponent(x: Any, samples: Sequence[Any]) -> Estimate:
    """The power of `x` that the samples' means grow with, by least squares on logarithms, with its bootstrap interval.

    `samples[i]` holds each run's value at `x[i]`. Samples of one size are resampled together, since run i has the same
    seed in each. All is NaN unless every mean is clearly positive.
    """
    places, samples = np.asarray(x, float), [np.atleast_1d(np.asarray(sample, float)) for sample in samples]
    if len(places) != len(samples) or len(set(places.tolist())) < 2 or not (places > 0).all():
        raise ValueError(f"an exponent needs a sample at each of two or more positive places, not at {places.tolist()}")
    centred = np.log(places) - np.log(places).mean()
    weights, means = centred / (centred @ centred), np.array([sample.mean() for sample in samples])
    if not (means > 0).all():
        return Estimate(math.nan, math.nan, math.nan)
    slope, fewest = float(np.log(means) @ weights), min(map(len, samples))
    if fewest < 2:
        return Estimate(slope, math.nan, math.nan)
    # Averaging runs in at most 1,000 groups bounds the work, and keeps the variance of their mean.
    groups = [np.array([part.mean() for part in np.array_split(s, min(len(s), _MOST_RESAMPLED))]) for s in samples]
    resampled = np.transpose([_resamples(len(group)) @ group for group in groups])
    positive = resampled[(resampled > 0).all(axis=1)]
    if len(positive) < 0.975 * _RESAMPLES:
        return Estimate(math.nan, math.nan, math.nan)
    return Estimate(*map(float, _stretched(slope, np.log(positive) @ weights - slope, fewest)))


def ranks(samples: Sequence[Numbers]) -> list[int]:
    """Each sample's rank by its mean, from 1 for the lowest.

    A sample shares the rank above it unless it is `separated` from a sample of that rank.
    """
    order = sorted(range(len(samples)), key=lambda index: samples[index].mean())
    found, rank = [0] * len(samples), 1
    for place, index in enumerate(order, start=1):
        if any(separated(samples[above], samples[index]) for above in order[rank - 1 : place - 1]):
            rank = place
        found[index] = rank
    return found


def separated(first: Numbers, second: Numbers) -> bool:
    """Whether two samples' means differ, by Welch's test at 5%. Each needs two runs or more."""
    sizes = np.array([len(first), len(second)])
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    difference = abs(first.mean() - second.mean())
    if difference <= 1e-12 * abs(first.mean()):  # only rounding
        return False
    if variances.sum() == 0:
        return True
    freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
    return bool(difference > _critical(freedom) * np.sqrt(variances.sum()))
