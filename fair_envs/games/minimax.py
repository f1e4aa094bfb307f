"""The minimax solution of matrix games in which the row player maximises, certified by the duality gap."""

from fractions import Fraction
from typing import Any

import numpy as np

from fair_envs.engine.numerics import Numbers, compiled
from fair_envs.games.simplex import (
    FLOAT_TOLERANCE,
    SMALL_GAME,
    Simplex,
    SolverError,
    read_strategies,
    run_simplex,
    set_up,
    take_pivots,
    workspace,
)

_ROUNDING = 2e-15  # a duality gap this small, for each action, is all that floats can promise
_ACCEPTABLE = 1e-9


def _solve_each(matrices: Numbers, tableau: Numbers, labels: Numbers, rows: Numbers, columns: Numbers) -> None:
    for k in range(len(matrices)):
        run_simplex(matrices[k], Simplex(tableau, labels, rows[k], columns[k]), FLOAT_TOLERANCE)


def _solve_in_stages(matrix: Numbers) -> tuple[Numbers, Numbers]:
    """A large game, a few pivots to a call, so that Ctrl-C is heard."""
    simplex = workspace(*matrix.shape, lambda *shape: np.zeros(shape))  # type: ignore[call-arg]
    compiled(set_up)(matrix, simplex)
    for _ in range(sum(matrix.shape)):
        if compiled(take_pivots)(simplex, FLOAT_TOLERANCE, 50):
            break
    compiled(read_strategies)(simplex)
    return simplex.row, simplex.column


def solve_exactly(matrix: Any) -> tuple[Any, Any]:
    """Optimal row and column strategies, as fractions, for a matrix of floats or fractions in [0, 1]."""
    simplex = workspace(*matrix.shape, lambda *shape: np.zeros(shape, object))  # type: ignore[call-arg]
    run_simplex(np.vectorize(Fraction, otypes=[object])(matrix), simplex, 0)
    return simplex.row, simplex.column


def _solve_by_highs(matrix: Numbers) -> tuple[Numbers, Numbers]:
    from scipy.optimize import linprog

    (m, n), tight = matrix.shape, {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    answer = linprog(-np.ones(n), A_ub=matrix + 1, b_ub=np.ones(m), options=tight)
    if not answer.success:
        raise SolverError(f"could not solve a {m}x{n} game: {answer.message}")
    row, column = np.maximum(-answer.ineqlin.marginals, 0), np.maximum(answer.x, 0)
    return row / row.sum(), column / column.sum()


def _bracket(matrices: Numbers, rows: Numbers, columns: Numbers) -> tuple[Numbers, Numbers]:
    """What each row strategy guarantees, and what each column strategy concedes."""
    return (rows[:, :, None] * matrices).sum(1).min(1), (matrices * columns[:, None, :]).sum(2).max(1)


def solve_games(matrices: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """The value, a row strategy and a column strategy for each of a stack of games, certified by their duality gap.

    Where floats lose accuracy on a nearly degenerate game, a small one is solved again in fractions and a
    large one by HiGHS. A gap above 1e-9 of the payoffs' range raises SolverError.
    """
    count, m, n = matrices.shape
    least, span = matrices.min(axis=(1, 2)), np.ptp(matrices, axis=(1, 2))
    scaled = np.ascontiguousarray((matrices - least[:, None, None]) / np.where(span > 0, span, 1)[:, None, None])
    rows, columns = np.zeros((count, m)), np.zeros((count, n))
    if is_small := m * n <= SMALL_GAME:
        compiled(_solve_each)(scaled, np.zeros((m + 1, n + 1)), np.zeros(m + n), rows, columns)
    else:
        for game, matrix in enumerate(scaled):
            rows[game], columns[game] = _solve_in_stages(matrix)
    low, high = _bracket(scaled, rows, columns)
    doubtful = np.flatnonzero(~(high - low <= (_ROUNDING * (m + n) if is_small else _ACCEPTABLE)))
    for k in doubtful:
        rows[k], columns[k] = (solve_exactly if is_small else _solve_by_highs)(scaled[k])
    if len(doubtful):
        low, high = _bracket(scaled, rows, columns)
    if not (high - low <= _ACCEPTABLE).all():
        raise SolverError(f"could not solve a {m}x{n} game: the duality gap is {np.max(high - low):.1e} of its range")
    return least + span * (low + high) / 2, rows, columns
