"""ExO's plans, and the certificate that prices one. The certificate is our own derivation.

A plan is a distribution p over all actions, and an estimate G[f, a] of Pareto action a's loss for each signal f.
Action c shows the signal f(c, i) under outcome i, and p_f is the probability of f's action. For weights q:

    w[f, a]   = q_a exp(-eta G[f, a] / p_f),   Z_f = sum over a of w[f, a]
    lam[a, i] = <p, L[:, i]> - L[a, i] + sum over c of (G[f(c, i), a] + p_c ln Z_f(c, i) / eta)
    bias_a    = max over i of lam[a, i]
    e_f       = p_f (sum over a of (w[f, a] / Z_f) (exp(eta bias_a) - 1)) / eta
    value     = max over i of (max over a of (lam[a, i] - bias_a) + sum over c of e_f(c, i))

If the learner plays p and adds G[f, a] / p_f - bias_a to a's estimated loss, then whatever the outcome, the round's
regret against a is at most value + E[ln q_a after - ln q_a before] / eta. This holds for any plan, so a solver that
stops early costs only its slack.
"""

import math
from typing import NamedTuple

from fair_envs.agents.partial_monitoring.monitor import add_multiple
from fair_envs.kit import Codes, Numbers, dot, exp, fill, kernel, largest, log, zeros


class Problem(NamedTuple):
    losses: Numbers  # L
    pareto: Codes
    signals: Codes  # f(c, i)
    starts: Codes  # where each action's signals begin, and last their count


class Plan(NamedTuple):
    p: Numbers
    estimates: Numbers  # G
    biases: Numbers


class Pricing(NamedTuple):
    """Scratch, for pricing a plan."""

    weights: Numbers  # w
    terms: Numbers  # by signal: first p_f ln Z_f / eta, then e_f
    sums: Numbers  # Z
    excess: Numbers  # [i, a]: lam
    growth: Numbers  # exp(eta bias_a) - 1


def blank_plan(problem: Problem) -> tuple[Plan, Pricing]:
    (actions, outcomes), count, signals = problem.losses.shape, len(problem.pareto), problem.starts[-1]
    pricing = Pricing(zeros(signals, count), zeros(signals), zeros(signals), zeros(outcomes, count), zeros(count))
    return Plan(zeros(actions), zeros(signals, count), zeros(count)), pricing


@kernel
def price(problem: Problem, eta: float, q: Numbers, plan: Plan, pricing: Pricing) -> float:
    """Write the plan's biases, and give its value, which is infinite if anything overflows."""
    (actions, outcomes), p, w, lam = problem.losses.shape, plan.p, pricing.weights, pricing.excess
    for c in range(actions):
        rate = eta / p[c]
        for f in range(problem.starts[c], problem.starts[c + 1]):
            mass = 0.0
            for a in range(len(q)):
                w[f, a] = q[a] * exp(-rate * plan.estimates[f, a])
                mass += w[f, a]
            pricing.sums[f], pricing.terms[f] = mass, log(mass) / rate
    fill(plan.biases, -math.inf)
    for i in range(outcomes):
        shared = 0.0
        fill(lam[i], 0.0)
        for c in range(actions):
            shared += p[c] * problem.losses[c, i] + pricing.terms[problem.signals[c, i]]
            add_multiple(1.0, plan.estimates[problem.signals[c, i]], lam[i])
        for a in range(len(q)):
            lam[i, a] += shared - problem.losses[problem.pareto[a], i]
            plan.biases[a] = max(plan.biases[a], lam[i, a])
    for a in range(len(q)):
        pricing.growth[a] = exp(eta * plan.biases[a]) - 1
    for c in range(actions):
        for f in range(problem.starts[c], problem.starts[c + 1]):
            pricing.terms[f] = p[c] * dot(w[f], pricing.growth) / (pricing.sums[f] * eta)
    value = -math.inf
    for i in range(outcomes):
        add_multiple(-1.0, plan.biases, lam[i])
        cost = largest(lam[i])
        for c in range(actions):
            cost += pricing.terms[problem.signals[c, i]]
        value = max(value, cost) if math.isfinite(cost) else math.inf
    return value
