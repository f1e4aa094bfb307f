"""Uncertainty over independent runs, which lie on the first axis."""

from typing import Any

import numpy as np

from fair_envs.engine.numerics import Numbers


def _critical(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def half_width(values: Numbers) -> Any:
    """Half of Student's 95% interval for the mean. NaN for a single run."""
    if len(values) < 2:
        return np.full(np.shape(values)[1:], np.nan)
    return _critical(len(values) - 1) * np.std(values, axis=0, ddof=1) / np.sqrt(len(values))


def separated(first: Numbers, second: Numbers) -> bool:
    """Whether two samples' means differ, by Welch's test at 5%. Single runs are never separated."""
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2:
        return False
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / sizes
    difference = abs(first.mean() - second.mean())
    if variances.sum() == 0:
        return bool(difference > 0)
    freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
    return bool(difference > _critical(freedom) * np.sqrt(variances.sum()))
