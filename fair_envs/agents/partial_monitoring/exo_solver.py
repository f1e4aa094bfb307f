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

Raising ln q_a adds 1 to the first right side in the rows (a, .), so the same factors give p's sensitivity to q.
"""

import math
from typing import NamedTuple

from fair_envs.agents.partial_monitoring.exo_plan import Plan, Problem
from fair_envs.agents.partial_monitoring.monitor import add_multiple
from fair_envs.kit import Numbers, dot, fill, kernel, largest, log, total, zeros

_MOST_STEPS = 60
_CENTRING = 0.15
_KEPT = 0.1  # the share of every entry that a step must leave


class Solver(NamedTuple):
    """Scratch. Vectors hold mu's entries, then p's, and where they are two longer v and v'."""

    point: Numbers
    slacks: Numbers
    masses: Numbers  # m[f, a]
    totals: Numbers  # m_f
    surprises: Numbers  # z
    costs: Numbers  # D
    margins: Numbers  # D' p, then -D mu
    system: Numbers
    pivots: Numbers
    step: Numbers


def solver_for(problem: Problem) -> Solver:
    (actions, outcomes), count, signals = problem.losses.shape, len(problem.pareto), problem.starts[-1]
    size = count * outcomes + actions
    tables = zeros(signals, count), zeros(signals), zeros(signals, count), zeros(actions, count * outcomes)
    equations = zeros(size + 2, size + 2), zeros(size + 2), zeros(size + 2)
    return Solver(zeros(size), zeros(size), *tables, zeros(size), *equations)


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
def _linearise(problem: Problem, solver: Solver) -> None:
    """Write the left side of the equations."""
    (actions, outcomes), system, beliefs = problem.losses.shape, solver.system, solver.costs.shape[1]
    size, count = len(solver.point), len(problem.pareto)
    for row in range(len(system)):
        fill(system[row], 0.0)
    for i in range(outcomes):
        for k in range(outcomes):
            coupling = 0.0
            for c in range(actions):
                f, p = problem.signals[c, i], solver.point[beliefs + c]
                if f == problem.signals[c, k]:
                    coupling += p / solver.totals[f]
                    for a in range(count):
                        system[a * outcomes + i, a * outcomes + k] += p / solver.masses[f, a]
            for a in range(count):
                for b in range(count):
                    system[a * outcomes + i, b * outcomes + k] -= coupling
    for j in range(size):
        system[j, j] += solver.slacks[j] / solver.point[j]
    for j in range(beliefs):
        system[j, size] = system[size, j] = 1.0
    for c in range(actions):
        system[beliefs + c, size + 1], system[size + 1, beliefs + c] = -1.0, 1.0
        for j in range(beliefs):
            system[beliefs + c, j], system[j, beliefs + c] = solver.costs[c, j], -solver.costs[c, j]


@kernel
def _factorise(system: Numbers, pivots: Numbers) -> None:
    """LU with row exchanges, in place."""
    size = len(system)
    for k in range(size):
        best = k
        for row in range(k + 1, size):
            best = row if abs(system[row, k]) > abs(system[best, k]) else best
        pivots[k] = best
        for column in range(size if best != k else 0):
            system[k, column], system[best, column] = system[best, column], system[k, column]
        inverse = 1 / system[k, k]
        for row in range(k + 1, size):
            system[row, k] *= inverse
            add_multiple(-system[row, k], system[k, k + 1 :], system[row, k + 1 :])


@kernel
def _substitute(system: Numbers, pivots: Numbers, x: Numbers) -> None:
    """Replace a right side by the solution."""
    size = len(x)
    for k in range(size):
        x[k], x[int(pivots[k])] = x[int(pivots[k])], x[k]
        x[k] -= dot(system[k, :k], x[:k]) if k else 0.0
    for k in range(size - 1, -1, -1):
        x[k] = (x[k] - (dot(system[k, k + 1 :], x[k + 1 :]) if k + 1 < size else 0.0)) / system[k, k]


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
    (actions, outcomes), point, step = problem.losses.shape, solver.point, solver.step
    beliefs, size = len(q) * outcomes, len(point)
    for j in range(size):
        point[j] = (0.9 * q[j // outcomes] + 0.1 / len(q)) / outcomes if j < beliefs else 1 / actions
    fill(solver.slacks, eta)
    for steps in range(_MOST_STEPS + 1):
        distance = _evaluate(problem, eta, q, solver)
        if steps == _MOST_STEPS or (steps > 0 and distance <= tolerance * eta):
            break
        tau = max(_CENTRING * dot(point, solver.slacks), tolerance * eta / 2) / size
        for j in range(size + 2):
            step[j] = solver.margins[j] + tau / point[j] if j < size else 0.0
        _linearise(problem, solver)
        _factorise(solver.system, solver.pivots)
        _substitute(solver.system, solver.pivots, step)
        if not _advance(solver, tau):
            break
    mass = total(point[beliefs:])
    for c in range(actions):
        plan.p[c] = point[beliefs + c] / mass
        for f in range(problem.starts[c], problem.starts[c + 1]):
            for a in range(len(q)):
                plan.estimates[f, a] = plan.p[c] * solver.surprises[f, a] / eta
    for a in range(len(q)):
        fill(step, 0.0)
        fill(step[a * outcomes : (a + 1) * outcomes], 1.0)
        _substitute(solver.system, solver.pivots, step)
        for c in range(actions):
            J[a, c] = step[beliefs + c]
