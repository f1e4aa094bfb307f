"""ExO: Exploration by Optimisation. Exponential weights, which solve for how to explore and how to estimate.

Source: Lattimore and Szepesvári (COLT 2020), whose program is recalled, not compared with the paper. The certificate
(exo_plan.py), the solver (exo_solver.py), the lifting of q, the reuse of plans and the learning rate are ours.

There are P Pareto actions and T rounds, n of them left; without a horizon T = t. Start with eta = 1 and V = 0, and
write eps = 2 ln P / (eta T). In each round:

    q = softmax(-eta Lhat), with each q_a lifted to min(eps / 4, 0.1) / P. If that adds x, V += ln(1 + x) / eta.
    Keep the last plan, with p moved along its sensitivity to q, if q has changed little, the plan's value has risen by
        at most eps / 10, and V + n value <= 2 ln P / eta.
    Otherwise solve for a plan, dividing eta by 1.05 until V + n (value + eps / 10) <= 2 ln P / eta.
    Play p, see f, and set V += value and Lhat_a += G[f, a] / p_f - bias_a.

Guarantee (ours): against an adversary that ignores the learner, expected regret against each action is at most the
mean of the certificate V + ln P / eta, after any round. With exact solves the paper's rates are T^(1/2) in easy games
and T^(2/3) in hard ones.
"""

import dataclasses
import math
from typing import Any, NamedTuple, Self

import numpy as np

from fair_envs.agents.partial_monitoring.exo_plan import Plan, Pricing, Problem, blank_plan, price
from fair_envs.agents.partial_monitoring.exo_solver import Solver, solve, solver_for
from fair_envs.agents.partial_monitoring.monitor import Monitor, add_multiple, filled_in, signal_decoder
from fair_envs.agents.parts import checked_scale
from fair_envs.kit import (
    Classification,
    Decoder,
    Numbers,
    Port,
    Seat,
    SolverError,
    Turn,
    Wiring,
    copy,
    decode,
    exp,
    kernel,
    largest,
    log,
    per_run,
    scale,
    softmax_into,
    total,
    zeros,
)

MAX_UNKNOWNS = 500
_COOLING = 1.05
_DRIFT = 1.5  # the most by which q_a + eps may change before a plan is solved afresh
_SLACK = 0.1  # of eps
_LEAST_ETA = 1e-18  # under what any horizon needs


class Solved(NamedTuple):
    """The last solve."""

    q: Numbers
    p: Numbers
    sensitivity: Numbers  # [a, c]
    value: Numbers


class ExOState(NamedTuple):
    horizon: int  # or 0
    budget: float  # the most that eta V may reach
    unit: float  # the user's units in one of the problem's
    problem: Problem
    signals: Decoder
    eta: Numbers
    scores: Numbers  # -Lhat
    q: Numbers
    plan: Plan
    value: Numbers  # the plan's
    spent: Numbers  # V
    certificate: Numbers  # in the user's units
    solved: Solved
    solver: Solver
    pricing: Pricing

    def strategy(self, turn: Turn, out: Numbers) -> None:
        rounds = max(turn.t, self.horizon)
        left, eta = rounds - turn.t + 1, self.eta[0]
        eps = self.budget / (eta * rounds)
        self.spent[0] += _lifted_weights(eta, min(eps / 4, 0.1) / len(self.q), self.scores, self.q)
        is_kept = _adjust(self.solved, eps, self.q, self.plan.p)
        while True:
            if not is_kept:
                solve(self.problem, eta, self.q, 0.05 * min(eps, 1), self.solver, self.plan, self.solved.sensitivity)
            value = price(self.problem, eta, self.q, self.plan, self.pricing)
            allowed = (self.budget / eta - self.spent[0]) / left
            if value <= (min(allowed, self.solved.value[0] + _SLACK * eps) if is_kept else allowed - _SLACK * eps):
                break
            if not is_kept:
                eta, eps = eta / _COOLING, eps * _COOLING
                softmax_into(eta, self.scores, self.q)
            if eta < _LEAST_ETA:
                raise SolverError("ExO found no plan of finite value")
            is_kept = False
        if not is_kept:
            copy(self.q, self.solved.q)
            copy(self.plan.p, self.solved.p)
            self.solved.value[0] = value
        self.eta[0], self.value[0] = eta, value
        copy(self.plan.p, out)

    def update(self, turn: Turn) -> None:
        f, plan = int(decode(self.signals, turn.action, turn.symbol)), self.plan
        add_multiple(-1 / plan.p[int(turn.action)], plan.estimates[f], self.scores)
        add_multiple(1.0, plan.biases, self.scores)
        self.spent[0] += self.value[0]
        self.certificate[0] = self.unit * (self.spent[0] + math.log(len(self.q)) / self.eta[0])


@kernel
def _lifted_weights(eta: float, least: float, scores: Numbers, q: Numbers) -> float:
    """Raise scores until no weight is below `least`. Write the weights, renormalised, and give the charge for it."""
    top, added = largest(scores), 0.0
    for a in range(len(q)):
        scores[a] -= top
        q[a] = exp(eta * scores[a])
    mass = total(q)
    for a in range(len(q)):
        if q[a] < least * mass:
            added += least * mass - q[a]
            q[a], scores[a] = least * mass, log(least * mass) / eta
    scale(q, 1 / (mass + added))
    return log(1 + added / mass) / eta if added else 0.0


@kernel
def _adjust(solved: Solved, eps: float, q: Numbers, p: Numbers) -> bool:
    """Move the last solve's p to follow q, and say whether q is still near enough for that to be tried."""
    copy(solved.p, p)
    for a in range(len(q)):
        if not (solved.q[a] > 0 and 1 / _DRIFT <= (q[a] + eps) / (solved.q[a] + eps) <= _DRIFT):
            return False
        add_multiple(q[a] / solved.q[a] - 1, solved.sensitivity[a], p)
    for c in range(len(p)):
        p[c] = max(p[c], solved.p[c] / 2)
    scale(p, 1 / total(p))
    return True


def problem_of(verdict: Classification) -> Problem:
    return Problem(verdict.cells.floats, np.array(verdict.pareto), verdict.signals, verdict.starts)


class ExO(Monitor):
    """Exploration by Optimisation: the partial-monitoring learner to try first against an adversary.

    It prices each round as it plays it. The sum is a result's metric "certificate", and a learner's
    `state.certificate`: its mean over runs bounds the expected regret against an adversary that ignores the learner.

    Args:
        scale: Its square multiplies 2 ln P wherever that sets eta, so in an easy game it is about a factor on eta,
            which stays at most 1. The certificate holds for any.
    """

    guarantee = "E[regret] <= E[certificate], which it computes as it plays, against an oblivious adversary"
    state_version = 2

    def __init__(self, *, scale: float = 1.0) -> None:
        self.scale = checked_scale(scale)

    def objection(self, seat: Seat, verdict: Classification) -> str | None:
        if verdict.unknowns > MAX_UNKNOWNS:
            return f"Pareto actions x outcomes + actions is {verdict.unknowns:,}, and its limit is {MAX_UNKNOWNS}"
        return None

    def learning_state(self, seat: Seat, verdict: Classification) -> ExOState:
        problem, count = problem_of(verdict), len(verdict.pareto)
        (plan, pricing), unit = blank_plan(problem), verdict.cells.span / verdict.cells.denominator
        solved = Solved(zeros(count), zeros(seat.actions), zeros(count, seat.actions), zeros(1))
        slots = per_run(1.0), zeros(count), zeros(count), plan, zeros(1), zeros(1), zeros(1), solved
        budget, signals = 2 * self.scale**2 * math.log(count), signal_decoder(verdict)
        return ExOState(seat.horizon or 0, budget, unit, problem, signals, *slots, solver_for(problem), pricing)

    def kernels(self, port: Port) -> Wiring:
        wiring = super().kernels(port)
        return dataclasses.replace(wiring, measures={"certificate": getattr(wiring.state, "certificate", zeros(1))})

    def migrated(self, saved: dict[str, Any], version: int, seat: Seat) -> tuple[Self, dict[str, Any]]:
        """Version 1 gave the solver other scratch."""
        return self, filled_in(self, seat, {name: values for name, values in saved.items() if ".solver." not in name})
