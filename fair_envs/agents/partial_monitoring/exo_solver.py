"""The plan with the least max lam[a, i], by a primal-dual interior-point method. The solver is ours.

It works on the dual form, recalled from Xu and Zeevi (arXiv 2310.00806), with a belief mu(a, i) about the best action
and the outcome:

    m[f, a]      = the sum of mu(a, i) over f's outcomes,   m_f = sum over a of m[f, a]
    z[f, a]      = ln q_a - ln(m[f, a] / m_f)
    D[c, (a, i)] = eta (L[c, i] - L[a, i]) + z[f(c, i), a]

The optimum lies between min (D mu) / eta and max (D' p) / eta, and G[f, a] = p_f z[f, a] / eta attains the latter. With
slacks s for mu and r for p, a barrier tau, and H the curvature of -p' D mu in mu, each step solves

    (H + diag(s / mu)) dmu - D' dp + v  = D' p + tau / mu,   sum of dmu = 0
    D dmu + diag(r / p) dp         - v' = tau / p - D mu,    sum of dp  = 0

H + diag(s / mu) has a block B_a for each a on its diagonal, less one matrix C in every block. So with y the sum over a
of dmu(a, .), the first equation gives each dmu(a, .) as a linear function of y, dp and v:

    B_a dmu(a, .) = C y + D_a' dp - v + its right side

What remains has only the unknowns y, dp, v and v'. Raising ln q_a adds 1 to the first right side in the rows (a, .),
so the same elimination gives p's sensitivity to q.
"""

import math
from typing import NamedTuple

from fair_envs.agents.partial_monitoring.exo_plan import Plan, Problem
from fair_envs.agents.partial_monitoring.monitor import add_multiple
from fair_envs.kit import Numbers, dot, fill, kernel, largest, log, scale, total, weighted_rows, zeros

_MOST_STEPS = 60
_CENTRING = 0.15
_KEPT = 0.1  # the share of every entry that a step must leave


class Solver(NamedTuple):
    """Scratch. The first four hold mu's entries and then p's.

    A row of `dmu` or `reduced` is a linear function: its factors for y, dp, v and v', its constant, and that constant's
    rise with each ln q_a. It ends with room for a row of B_a.
    """

    point: Numbers
    slacks: Numbers
    margins: Numbers  # D' p, then -D mu
    step: Numbers
    masses: Numbers  # m[f, a]
    totals: Numbers  # m_f
    surprises: Numbers  # z
    costs: Numbers  # D
    dmu: Numbers  # a row for each entry
    reduced: Numbers  # the functions that must be 0


def solver_for(problem: Problem) -> Solver:
    (actions, outcomes), count, signals = problem.losses.shape, len(problem.pareto), problem.starts[-1]
    beliefs, unknowns = count * outcomes, outcomes + actions + 2
    size, width = beliefs + actions, unknowns + 1 + count + outcomes
    vectors = zeros(size), zeros(size), zeros(size), zeros(size)
    tables = zeros(signals, count), zeros(signals), zeros(signals, count), zeros(actions, beliefs)
    return Solver(*vectors, *tables, zeros(beliefs, width), zeros(unknowns, width))


@kernel
def _evaluate(problem: Problem, eta: float, q: Numbers, solver: Solver) -> float:
    """Write m, z, D and the margins, and give eta times the distance between the bounds on the optimum."""
    (actions, outcomes), losses, beliefs = problem.losses.shape, problem.losses, solver.costs.shape[1]
    mu, p, m, z = solver.point[:beliefs], solver.point[beliefs:], solver.masses, solver.surprises
    for f in range(len(m)):
        fill(m[f], 0.0)
    for c in range(actions):
        for a in range(len(q)):
            for i in range(outcomes):
                m[problem.signals[c, i], a] += mu[a * outcomes + i]
    for f in range(len(m)):
        solver.totals[f] = total(m[f])
        for a in range(len(q)):
            z[f, a] = log(q[a] * solver.totals[f] / m[f, a])
    fill(solver.margins, 0.0)
    for c in range(actions):
        for a in range(len(q)):
            for i in range(outcomes):
                regret = losses[c, i] - losses[problem.pareto[a], i]
                solver.costs[c, a * outcomes + i] = eta * regret + z[problem.signals[c, i], a]
        add_multiple(p[c], solver.costs[c], solver.margins[:beliefs])
        solver.margins[beliefs + c] = -dot(solver.costs[c], mu)
    return largest(solver.margins[:beliefs]) + largest(solver.margins[beliefs:])


@kernel
def _eliminate(rows: Numbers, first: int) -> None:
    """Gaussian elimination with row exchanges, until the square that starts at column `first` is the identity."""
    for k in range(len(rows)):
        column, best, pivot = first + k, k, rows[k]
        for row in range(k + 1, len(rows)):
            best = row if abs(rows[row, column]) > abs(rows[best, column]) else best
        if best != k:
            for j in range(len(pivot)):
                pivot[j], rows[best, j] = rows[best, j], pivot[j]
        scale(pivot, 1 / pivot[column])
        pivot[column] = 1.0
        for row in range(k + 1, len(rows)):
            add_multiple(-rows[row, column], pivot, rows[row])
    for k in range(len(rows) - 1, 0, -1):
        for row in range(k):
            add_multiple(-rows[row, first + k], rows[k], rows[row])


@kernel
def _express_dmu(problem: Problem, solver: Solver, tau: float) -> None:
    (actions, outcomes), point, dmu = problem.losses.shape, solver.point, solver.dmu
    constant, block = len(solver.reduced), dmu.shape[1] - outcomes
    for a in range(len(problem.pareto)):
        for i in range(outcomes):
            j = a * outcomes + i
            row = dmu[j]
            fill(row, 0.0)
            for c in range(actions):
                f, p = problem.signals[c, i], point[len(dmu) + c]
                in_c, in_b = p / solver.totals[f], p / solver.masses[f, a]
                for k in range(outcomes):
                    if problem.signals[c, k] == f:
                        row[k] += in_c
                        row[block + k] += in_b
                row[outcomes + c] = solver.costs[c, j]
            row[block + i] += solver.slacks[j] / point[j]
            row[outcomes + actions], row[constant], row[constant + 1 + a] = (
                -1.0,
                solver.margins[j] + tau / point[j],
                1.0,
            )
        _eliminate(dmu[a * outcomes : (a + 1) * outcomes], block)


@kernel
def _reduce(problem: Problem, solver: Solver, tau: float) -> None:
    """Write y's definition, the second equation and the two sums, and solve them."""
    (actions, outcomes), dmu, rows = problem.losses.shape, solver.dmu, solver.reduced
    constant = len(rows)
    for row in range(len(rows)):
        fill(rows[row], 0.0)
    for i in range(outcomes):
        rows[i, i], rows[-2, i] = -1.0, 1.0
        for a in range(len(problem.pareto)):
            add_multiple(1.0, dmu[a * outcomes + i], rows[i])
    for c in range(actions):
        row, j = outcomes + c, len(dmu) + c
        weighted_rows(solver.costs[c], dmu, rows[row])
        rows[row, row] += solver.slacks[j] / solver.point[j]
        rows[row, constant] -= solver.margins[j] + tau / solver.point[j]
        rows[row, constant - 1], rows[-1, row] = -1.0, 1.0
    _eliminate(rows, 0)  # each unknown is now minus its row's constant
    for j in range(len(dmu)):
        change = dmu[j, constant]
        for row in range(len(rows)):
            change -= dmu[j, row] * rows[row, constant]
        solver.step[j] = change
    for c in range(actions):
        solver.step[len(dmu) + c] = -rows[outcomes + c, constant]


@kernel
def _advance(solver: Solver, tau: float) -> bool:
    """Take the step, or as much of it as is safe. Says whether it was finite."""
    point, slacks, step, length = solver.point, solver.slacks, solver.step, 1.0
    if not math.isfinite(total(step)):
        return False
    for j in range(len(point)):
        shrinking = max(-step[j] / point[j], 1 - (tau - slacks[j] * step[j]) / (point[j] * slacks[j]))
        length = min(length, (1 - _KEPT) / shrinking) if shrinking > 0 else length
    for j in range(len(point)):
        slacks[j] += length * ((tau - slacks[j] * step[j]) / point[j] - slacks[j])
        point[j] += length * step[j]
    return True


@kernel
def solve(problem: Problem, eta: float, q: Numbers, tolerance: float, solver: Solver, plan: Plan, J: Numbers) -> None:
    """Write a plan within `tolerance` of the optimum, and in J[a] how its p moves with ln q_a."""
    (actions, outcomes), point = problem.losses.shape, solver.point
    beliefs, size = len(q) * outcomes, len(point)
    for j in range(size):
        point[j] = (0.9 * q[j // outcomes] + 0.1 / len(q)) / outcomes if j < beliefs else 1 / actions
    fill(solver.slacks, eta)
    for steps in range(_MOST_STEPS + 1):
        distance = _evaluate(problem, eta, q, solver)
        if steps == _MOST_STEPS or (steps > 0 and distance <= tolerance * eta):
            break
        tau = max(_CENTRING * dot(point, solver.slacks), tolerance * eta / 2) / size
        _express_dmu(problem, solver, tau)
        _reduce(problem, solver, tau)
        if not _advance(solver, tau):
            break
    mass = total(point[beliefs:])
    for c in range(actions):
        plan.p[c] = point[beliefs + c] / mass
        for f in range(problem.starts[c], problem.starts[c + 1]):
            for a in range(len(q)):
                plan.estimates[f, a] = plan.p[c] * solver.surprises[f, a] / eta
        for a in range(len(q)):
            J[a, c] = -solver.reduced[outcomes + c, len(solver.reduced) + 1 + a]
