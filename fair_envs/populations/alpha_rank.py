"""Alpha-rank: the share of time that evolving populations spend on each agent.

Source: Omidshafiei and others (2019), as OpenSpiel computes it with its local selection model. A mutant that gains g
over the resident takes over a population of m with probability

    rho = (1 - exp(-intensity g)) / (1 - exp(-m intensity g)),   or 1 / m where g = 0

and the rating is the stationary distribution of that chain. No transition is rarer than 1e-30, so that it is unique.
"""

import numpy as np

from fair_envs.engine.numerics import Numbers, compiled
from fair_envs.engine.stationary import stationary

MAX_STATES = 2500


def _takeover(gains: Numbers, intensity: float, population: int) -> Numbers:
    size = np.maximum(intensity * np.abs(gains), 1e-200)
    return np.expm1(-size) / np.expm1(-population * size) * np.exp(-(population - 1) * size * (gains < 0))


def _shares(transitions: Numbers) -> Numbers:
    """The diagonal and the overall rate of mutation have no effect."""
    shares = np.empty(len(transitions))
    compiled(stationary)(np.ascontiguousarray(transitions), shares)
    return shares


def one_population(payoffs: Numbers, intensity: float, population: int) -> Numbers:
    return _shares(_takeover(payoffs.T - payoffs, intensity, population))


def two_populations(first: Numbers, second: Numbers, intensity: float, population: int) -> tuple[Numbers, Numbers]:
    """Each seat's shares, from each seat's payoffs indexed by [the first's agent, the second's]."""
    m, n = first.shape
    if m * n > MAX_STATES:
        raise ValueError(f"alpha-rank by seat has {m * n:,} pairs of agents here, and the limit is {MAX_STATES:,}")
    moves = np.zeros((m, n, m, n))
    for j in range(n):
        moves[:, j, :, j] = _takeover(first[:, j] - first[:, j, None], intensity, population)
    for i in range(m):
        moves[i, :, i, :] = _takeover(second[i] - second[i, :, None], intensity, population)
    shares = _shares(moves.reshape(m * n, m * n)).reshape(m, n)
    return shares.sum(axis=1), shares.sum(axis=0)
