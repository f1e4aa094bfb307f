"""Elo ratings, as the maximum-likelihood fit of the Bradley-Terry model to all pairs at once, so that no order matters.

P(i beats j) = 1 / (1 + 10^((elo_j - elo_i) / 400))
"""

import math

import numpy as np

from fair_envs.engine.numerics import Numbers

MEAN = 1500.0
_LEAST_CHANCE = 1e-3  # an agent that always wins would have no finite rating


def elo(chances: Numbers) -> Numbers:
    """From each row's chance of beating each column, which is NaN where they do not meet."""
    meets, wins = ~np.isnan(chances), np.nan_to_num(chances).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    strength = np.zeros(len(wins))
    for _ in range(200):
        expected = 1 / (1 + np.exp(strength - strength[:, None]))
        weights = meets * expected * (1 - expected)
        curvature = np.diag(weights.sum(axis=1)) - weights + 1 / len(wins)  # the last term pins the mean
        step = np.linalg.solve(curvature, (meets * (wins - expected)).sum(axis=1))
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            return MEAN + 400 / math.log(10) * strength
    raise ArithmeticError("the Elo ratings did not converge")
