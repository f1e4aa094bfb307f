"""Uncertainty over games and runs.

A sample is shaped (games, runs), or (runs,) in one game. Games and runs are crossed, not nested: run i has the same
seed in every game. So a resample draws games, and then one set of runs for them all (Owen's pigeonhole bootstrap).

Every interval is a 95% one. "mean ± margin" is Student's. "[low, high]" and the bands of plots are the studentised
bootstrap's, which follows a heavy tail, and are on neither side narrower than Student's.
"""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers

_RESAMPLES = 1000
_MOST_RESAMPLED = 1000  # games or runs, beyond which they are averaged in this many groups
#: A resample that misses the few runs that differ has no spread, and would make the interval endless.
_LEAST_ERROR_SHARE = 0.2
_ROUNDING = 1e-12


class Estimate(NamedTuple):
    """A value with its 95% interval, whose ends are NaN if there was a single run."""

    value: Any
    low: Any
    high: Any

    def rounded(self, decimals: int) -> Estimate:
        return Estimate(*(round(part, decimals) for part in self))

    def within(self, low: float, high: float) -> Estimate:
        """The estimate of something that lies from `low` to `high`."""
        return Estimate(*(np.clip(part, low, high) for part in self))


NOTHING = Estimate(math.nan, math.nan, math.nan)


def _critical(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def half_width(values: Numbers) -> Any:
    """Half of Student's 95% interval for the mean of the runs on the first axis. NaN for a single run."""
    if len(values) < 2:
        return np.full(np.shape(values)[1:], np.nan)
    return _critical(len(values) - 1) * np.std(values, axis=0, ddof=1) / np.sqrt(len(values))


def _grid(sample: Any) -> Numbers:
    """The sample, or a stack of them, with two axes, of which the first has several entries if either has."""
    grid = np.atleast_2d(np.asarray(sample, float))
    return grid.mT if grid.shape[-2] == 1 else grid


def clustered(values: Numbers, labels: Sequence[Hashable]) -> Numbers:
    """One entry on the first axis for each label, since those that share a label are not independent. The mean is kept.

    With a single label there is nothing else to learn the spread from, and the entries stay apart.
    """
    places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
    if len(places) in (1, len(values)):
        return values
    mean, sums = values.mean(axis=0), np.zeros((len(places), *values.shape[1:]))
    np.add.at(sums, [places[label] for label in labels], values - mean)
    return mean + sums * len(places) / len(values)


def _condensed(grid: Numbers) -> Numbers:
    """Averaging in groups bounds the work of resampling, and keeps the variance of the mean."""
    for axis, count in enumerate(grid.shape):
        if count > _MOST_RESAMPLED:
            starts, mean = np.arange(_MOST_RESAMPLED) * count // _MOST_RESAMPLED, grid.mean(axis, keepdims=True)
            grid = mean + np.add.reduceat(grid - mean, starts, axis) * _MOST_RESAMPLED / count
    return grid


@functools.lru_cache(maxsize=8)
def _resamples(count: int, axis: int) -> Numbers:
    """Each resample's weights along an axis. They are fixed, so an interval depends on its data alone."""
    return np.random.default_rng(axis).multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count


def _moments(grid: Numbers, on_games: Numbers, on_runs: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Under each pair of weightings: the mean, and the parts of its variance that games and runs bring.

    These are the two-way random-effects estimates. The games' part holds the residual noise.
    """
    games, runs = grid.shape[-2:]
    if runs == 1:
        mean, square = (on_games @ grid)[..., 0], (on_games @ grid**2)[..., 0]
        return mean, np.maximum(square - mean**2, 0) / (games - 1), np.zeros_like(mean)
    by_game, by_run = on_runs @ grid.mT, on_games @ grid
    mean = np.vecdot(on_games, by_game)
    of_games, of_runs = np.vecdot(on_games, by_game**2) - mean**2, np.vecdot(on_runs, by_run**2) - mean**2
    residual = np.vecdot(on_runs, on_games @ grid**2) - mean**2 - of_games - of_runs
    return mean, np.maximum(of_games, 0) / (games - 1), np.maximum(of_runs - residual / (games - 1), 0) / (runs - 1)


def _error(grid: Numbers) -> tuple[Any, Any]:
    """The standard error of the mean of a grid, or of each in a stack, and its degrees of freedom."""
    (games, runs), centred = grid.shape[-2:], grid - grid.mean(axis=(-2, -1), keepdims=True)
    _, of_games, of_runs = _moments(centred, np.full(games, 1 / games), np.full(runs, 1 / runs))
    return _combined([(of_games, games - 1), (of_runs, max(runs - 1, 1))])


def _combined(parts: Sequence[tuple[Any, Any]]) -> tuple[Any, Any]:
    """The standard error of a sum and its degrees of freedom, from each part's variance and own, by Satterthwaite."""
    total = sum(variance for variance, _ in parts)
    is_zero = total == 0
    shares = sum((variance / (total + is_zero)) ** 2 / freedom for variance, freedom in parts)
    return np.sqrt(total), 1 / (shares + is_zero)


def sample_interval(sample: Any) -> Estimate:
    """The mean of one sample, with its interval."""
    grid = _grid(sample)
    mean = float(grid.mean())
    if grid.size < 2 or not math.isfinite(mean):
        return Estimate(mean, math.nan, math.nan)
    grid = _condensed(grid - mean)
    error, freedom = map(float, _error(grid))
    if error <= _ROUNDING * abs(mean):
        return Estimate(mean, mean, mean)
    means, of_games, of_runs = _moments(grid, _resamples(grid.shape[0], 0), _resamples(grid.shape[1], 1))
    least = error * max(_LEAST_ERROR_SHARE, len(grid) ** -0.5)
    pivots = np.sort(means / np.maximum(np.sqrt(of_games + of_runs), least))
    outside, student = _RESAMPLES // 40, _critical(freedom)
    below, above = max(float(pivots[-outside]), student), max(-float(pivots[outside - 1]), student)
    return Estimate(mean, mean - error * below, mean + error * above)


def mean_interval(values: Numbers, games: int = 1) -> Estimate:
    """The mean over the first axis, with its interval. That axis holds the runs of each of `games` in turn."""
    values = np.asarray(values, float)
    columns = values.reshape(games, len(values) // games, -1)
    ends = np.array([sample_interval(columns[..., index])[1:] for index in range(columns.shape[-1])])
    return Estimate(values.mean(axis=0), *(end.reshape(values.shape[1:])[()] for end in ends.T))


def fitted_exponent(x: Any, samples: Sequence[Any]) -> Estimate:
    """The power of `x` that the samples' means grow with, by least squares on logarithms, with its interval.

    `samples[i]` is the sample at `x[i]`. Samples of one shape are resampled together, since they share their games
    and seeds. The percentile interval is widened by the ratio of Student's interval to the normal one. All is NaN
    unless every mean is clearly positive.
    """
    places, grids = np.asarray(x, float), [_grid(sample) for sample in samples]
    if len(places) != len(grids) or len(set(places.tolist())) < 2 or not (places > 0).all():
        raise ValueError(f"an exponent needs a sample at each of two or more positive places, not at {places.tolist()}")
    centred = np.log(places) - np.log(places).mean()
    weights, means = centred / (centred @ centred), np.array([grid.mean() for grid in grids])
    if not (means > 0).all():
        return NOTHING
    slope, fewest = float(np.log(means) @ weights), min(map(len, grids))
    if fewest < 2:
        return Estimate(slope, math.nan, math.nan)
    resampled = np.transpose(
        [np.vecdot(_resamples(len(grid), 0) @ grid, _resamples(grid.shape[1], 1)) for grid in map(_condensed, grids)]
    )
    positive = resampled[(resampled > 0).all(axis=1)]
    if len(positive) < 0.975 * _RESAMPLES:
        return NOTHING
    stretch = _critical(fewest - 1) / _critical(math.inf) * math.sqrt(fewest / (fewest - 1))
    low, high = stretch * np.percentile(np.log(positive) @ weights - slope, [2.5, 97.5])
    return Estimate(slope, slope + float(low), slope + float(high))


def p_values(first: Any, others: Any) -> Numbers:
    """Student's two-sided test that `first` has the same mean as each of a stack of samples, all of two values or more.

    Samples of one shape are paired by game and run, and those of equally many games by game. Others get Welch's test.
    """
    from scipy.special import stdtr

    first, others = np.atleast_2d(first), np.reshape(others, (len(others), -1, np.shape(others)[-1]))
    if first.shape == others.shape[1:]:
        parts = [first - others]
    elif len(first) == others.shape[1] > 1:  # and beside the games' differences, what each side's runs bring
        parts = [first.mean(axis=-1, keepdims=True) - others.mean(axis=-1, keepdims=True)]
        parts += [side - side.mean(axis=-1, keepdims=True) for side in (first, others)]
    else:
        parts = [first, others]
    error, freedom = _combined([(error**2, freedom) for error, freedom in map(_error, map(_grid, parts))])
    differences = abs(first.mean() - others.mean(axis=(1, 2)))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(differences <= _ROUNDING * abs(first.mean()), 1, 2 * stdtr(freedom, -differences / error))
