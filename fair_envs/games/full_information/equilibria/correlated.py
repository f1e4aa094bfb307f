"""Correlated equilibria, plain and coarse: one linear program over distributions on the profiles."""

import math

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.games.full_information.equilibria.nash import pure_equilibria

MAX_COEFFICIENTS, MAX_CONSTRAINTS = 10**7, 5_000
_TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}


def refusal(shape: tuple[int, ...], coarse: bool) -> str | None:
    """Why the linear program is too large, or None."""
    constraints, coefficients = sum(k if coarse else k * (k - 1) for k in shape), math.prod(shape) * sum(shape)
    if constraints <= MAX_CONSTRAINTS and coefficients <= MAX_COEFFICIENTS:
        return None
    return (
        f"its linear program has {constraints:,} constraints and {coefficients:,} coefficients, "
        f"and the limits are {MAX_CONSTRAINTS:,} and {MAX_COEFFICIENTS:,}"
    )


def correlated_equilibrium(payoffs: Numbers, worth: Numbers, coarse: bool) -> Numbers:
    """The one with the highest mean `worth`. There is a constraint for each deviation: that it gains nothing."""
    is_top = worth == worth.max()
    if is_top.sum() == 1 and pure_equilibria(payoffs)[is_top].all():
        return is_top.astype(float)
    from scipy import sparse
    from scipy.optimize import linprog

    shape, places = worth.shape, np.arange(worth.size).reshape(worth.shape)
    blocks = []
    for player, (table, count) in enumerate(zip(payoffs, shape, strict=True)):
        rows, columns = (np.moveaxis(each, player, 0).reshape(count, -1) for each in (table, places))
        told, played = np.indices((count, count, 1), sparse=True)[:2]
        parts = np.broadcast_arrays(rows[None] - rows[:, None], played + count * told * (not coarse), columns[:, None])
        gains, deviations, profiles = (part.ravel() for part in parts)
        blocks.append(sparse.coo_array((gains, (deviations, profiles))))
    gains, spread = sparse.vstack(blocks, format="csr"), np.ptp(worth) or 1
    costs, nothing = (worth.max() - worth.ravel()) / spread, np.zeros(gains.shape[0])
    answer = linprog(costs, gains, nothing, np.ones((1, worth.size)), [1], method="highs-ipm", options=_TIGHT)
    if not answer.success:
        raise RuntimeError(f"the linear program for a correlated equilibrium failed: {answer.message}")
    joint = np.maximum(answer.x, 0).reshape(shape)
    return joint / joint.sum()
