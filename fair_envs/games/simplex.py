"""The simplex method for a matrix game in which the row player maximises.

With entries in [0, 1], maximise sum(y) subject to (A + 1) y <= 1 and y >= 0. The column strategy is y and the row
strategy is the duals, each normalised. One routine serves learners, compiled for floats, and exact answers, run in
Python on fractions.

Small games and fractions take the textbook's pivots: the most negative cost, then the least ratio. In a large game
with ties those wander for thousands of steps and end up dividing by rounding error. So there the column is the
steepest edge, and the row is the largest pivot among the nearly least ratios (Harris's test).
"""

from typing import Any, NamedTuple

from fair_envs.engine.numerics import Numbers, dot, fill, kernel

FLOAT_TOLERANCE = 1e-11
SMALL_GAME = 400  # cells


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
def _steepest_edge(tableau: Numbers, tolerance: float, lengths: Numbers) -> int:
    """The column that gains most for the distance that it moves the vertex. `lengths` is scratch."""
    m, n, best, steepest = tableau.shape[0] - 1, tableau.shape[1] - 1, -1, 0.0
    fill(lengths, 1.0)
    for i in range(m):
        for j in range(n):
            lengths[j] += tableau[i, j] * tableau[i, j]
    for j in range(n):
        slope = tableau[m, j] * tableau[m, j] / lengths[j]
        if tableau[m, j] < -tolerance and slope > steepest:
            best, steepest = j, slope
    return best


@kernel
def _safest_leaving(tableau: Numbers, j: int, tolerance: float) -> int:
    """The largest pivot among the rows that leave no variable more than rounding below 0."""
    m, n, best, reach = tableau.shape[0] - 1, tableau.shape[1] - 1, -1, 1e300
    for i in range(m):
        tableau[i, n] = max(0.0, tableau[i, n])
        if tableau[i, j] > 100 * tolerance:
            reach = min(reach, (tableau[i, n] + tolerance / 100) / tableau[i, j])
    pivot = 100 * tolerance
    for i in range(m):
        if tableau[i, j] > pivot and tableau[i, n] <= reach * tableau[i, j]:
            best, pivot = i, tableau[i, j]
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
def read_strategies(simplex: Simplex) -> None:
    _read_strategy(simplex.tableau, simplex.labels, len(simplex.column), simplex.row)
    _read_strategy(simplex.tableau, simplex.labels, 0, simplex.column)


@kernel
def set_up(matrix: Any, simplex: Simplex) -> None:
    (m, n), tableau, labels = matrix.shape, simplex.tableau, simplex.labels
    one = matrix[0, 0] * 0 + 1  # of the matrix's own number type
    for i in range(m):
        for j in range(n):
            tableau[i, j] = matrix[i, j] + 1
        tableau[i, n], labels[i] = one, n + i
    for j in range(n):
        tableau[m, j], labels[m + j] = -one, j
    tableau[m, n] = one - 1


@kernel
def take_pivots(simplex: Simplex, tolerance: float, most: int) -> bool:
    """Pivot up to `most` times, and say whether no pivot is left."""
    tableau, labels, m, n = simplex.tableau, simplex.labels, len(simplex.row), len(simplex.column)
    stalled, is_careful = 0, tolerance > FLOAT_TOLERANCE or (tolerance > 0 and m * n > SMALL_GAME)
    for _ in range(most):
        if is_careful:
            j = _steepest_edge(tableau, tolerance, simplex.column)
            i = _safest_leaving(tableau, j, tolerance) if j >= 0 else -1
        else:
            j = _entering(tableau, labels, tolerance, stalled > m + n)  # Bland's rule escapes a degenerate vertex
            i = _leaving(tableau, labels, j, tolerance) if j >= 0 else -1
        if i < 0:
            return True
        stalled = stalled + 1 if tableau[i, n] <= tolerance else 0
        _pivot(tableau, i, j)
        labels[i], labels[m + j] = labels[m + j], labels[i]
    return False


@kernel
def run_simplex(matrix: Any, simplex: Simplex, tolerance: float) -> None:
    """Write optimal strategies for `matrix`, whose entries are in [0, 1], to `simplex.row` and `simplex.column`."""
    m, n = matrix.shape
    set_up(matrix, simplex)
    take_pivots(simplex, tolerance, 100 * (m + n) + m * n)
    read_strategies(simplex)


@kernel
def _duality_gap(matrix: Numbers, simplex: Simplex) -> float:
    """What the column strategy concedes minus what the row strategy guarantees. It spends the tableau."""
    (m, n), guarantees, conceded = matrix.shape, simplex.tableau[0], 0.0
    fill(guarantees, 0.0)
    for i in range(m):
        conceded = max(conceded, dot(matrix[i], simplex.column))
        for j in range(n):
            guarantees[j] += simplex.row[i] * matrix[i, j]
    gap = conceded - guarantees[0]
    for j in range(1, n):
        gap = max(gap, conceded - guarantees[j])
    return gap


@kernel
def solve_game(matrix: Numbers, simplex: Simplex) -> None:
    """`run_simplex`, checked by the duality gap. Where rounding spoils it, it is run again with a wider tolerance."""
    tolerance = FLOAT_TOLERANCE
    while tolerance < 1e-6:
        run_simplex(matrix, simplex, tolerance)
        if _duality_gap(matrix, simplex) <= max(1e-6, 1000 * tolerance):
            return
        tolerance *= 10
    raise SolverError("a learner could not solve its estimate of the game")
