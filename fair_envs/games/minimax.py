"""The minimax solution of a matrix game in which the row player maximises.

With entries in [0, 1], maximise sum(y) subject to (A + 1) y <= 1 and y >= 0. The column strategy is y and
the row strategy is the duals, each normalised. One simplex routine serves learners, compiled for floats,
and exact answers, run in Python on fractions.
"""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers, compiled, kernel

FLOAT_TOLERANCE = 1e-11
_ROUNDING = 2e-15  # a duality gap this small, for each action, is all that floats can promise
_ACCEPTABLE = 1e-9
_EXACT_CELLS = 400


class SolverError(ArithmeticError):
    """No solution could be certified."""


class Simplex(NamedTuple):
    """Room to solve an m x n game, and its solution."""

    tableau: Numbers  # (m + 1, n + 1)
    labels: Numbers  # the variable of each tableau row, then of each column; columns' y come first, as 0 to n - 1
    row: Numbers
    column: Numbers


def workspace(m: int, n: int, zeros: Any) -> Simplex:
    """A Simplex whose arrays come from `zeros(*shape)`."""
    return Simplex(zeros(m + 1, n + 1), zeros(m + n), zeros(m), zeros(n))


@kernel
def _entering(tableau: Any, labels: Any, tolerance: float, by_label: bool) -> int:
    m, best = tableau.shape[0] - 1, -1
    for j in range(tableau.shape[1] - 1):
        if tableau[m, j] < -tolerance and (
            best < 0 or (labels[m + j] < labels[m + best] if by_label else tableau[m, j] < tableau[m, best])
        ):
            best = j
    return best


@kernel
def _leaving(tableau: Any, labels: Any, j: int, tolerance: float) -> int:
    n, best, least = tableau.shape[1] - 1, -1, 0.0
    for i in range(tableau.shape[0] - 1):
        if tableau[i, j] > 100 * tolerance:
            ratio = tableau[i, n] / tableau[i, j] if tableau[i, n] > tolerance / 100 else 0.0
            if best < 0 or ratio < least or (ratio == least and labels[i] < labels[best]):
                best, least = i, ratio
    return best


@kernel
def _pivot(tableau: Any, i: int, j: int) -> None:
    inverse = 1 / tableau[i, j]
    for column in range(tableau.shape[1]):
        tableau[i, column] *= inverse
    for row in range(tableau.shape[0]):
        factor = tableau[row, j]
        if row != i and factor != 0:
            for column in range(tableau.shape[1]):
                tableau[row, column] -= factor * tableau[i, column]
            tableau[row, j] = -factor * inverse
    tableau[i, j] = inverse


@kernel
def _read_strategy(tableau: Any, labels: Any, first: int, out: Any) -> None:
    """The normalised values of the variables labelled from `first`: primal if basic, dual if not."""
    m, n = tableau.shape[0] - 1, tableau.shape[1] - 1
    mass = zero = tableau[0, 0] * 0
    for a in range(len(out)):
        out[a] = zero
    for place in range(m) if first == 0 else range(m, m + n):
        a, value = int(labels[place]) - first, tableau[place, n] if place < m else tableau[m, place - m]
        if 0 <= a < len(out) and value > 0:
            out[a] = value
            mass += value
    for a in range(len(out)):
        out[a] /= mass


@kernel
def run_simplex(matrix: Any, simplex: Simplex, tolerance: float) -> None:
    """Write optimal strategies for `matrix`, whose entries are in [0, 1], to `simplex.row` and `simplex.column`."""
    (m, n), tableau, labels = matrix.shape, simplex.tableau, simplex.labels
    one = matrix[0, 0] * 0 + 1  # of the matrix's own number type
    for i in range(m):
        for j in range(n):
            tableau[i, j] = matrix[i, j] + 1
        tableau[i, n], labels[i] = one, n + i
    for j in range(n):
        tableau[m, j], labels[m + j] = -one, j
    tableau[m, n] = one - 1
    stalled = 0
    for _ in range(100 * (m + n) + m * n):
        # The steepest column is quicker, but only Bland's rule is sure to escape a degenerate vertex.
        j = _entering(tableau, labels, tolerance, stalled > m + n)
        i = _leaving(tableau, labels, j, tolerance) if j >= 0 else -1
        if i < 0:
            break
        stalled = stalled + 1 if tableau[i, n] <= tolerance else 0
        _pivot(tableau, i, j)
        labels[i], labels[m + j] = labels[m + j], labels[i]
    _read_strategy(tableau, labels, n, simplex.row)
    _read_strategy(tableau, labels, 0, simplex.column)


def _solve_each(matrices: Numbers, tableau: Numbers, labels: Numbers, rows: Numbers, columns: Numbers) -> None:
    for k in range(len(matrices)):
        run_simplex(matrices[k], Simplex(tableau, labels, rows[k], columns[k]), FLOAT_TOLERANCE)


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
    compiled(_solve_each)(scaled, np.zeros((m + 1, n + 1)), np.zeros(m + n), rows, columns)
    low, high = _bracket(scaled, rows, columns)
    is_small = m * n <= _EXACT_CELLS
    doubtful = np.flatnonzero(~(high - low <= (_ROUNDING * (m + n) if is_small else _ACCEPTABLE)))
    for k in doubtful:
        rows[k], columns[k] = (solve_exactly if is_small else _solve_by_highs)(scaled[k])
    if len(doubtful):
        low, high = _bracket(scaled, rows, columns)
    if not (high - low <= _ACCEPTABLE).all():
        raise SolverError(f"could not solve a {m}x{n} game: the duality gap is {np.max(high - low):.1e} of its range")
    return least + span * (low + high) / 2, rows, columns
