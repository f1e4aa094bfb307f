"""TSPM: Thompson sampling for partial monitoring, with a posterior over the outcome distribution u.

After Tsuchiya, Honda and Sugiyama (NeurIPS 2020); we followed Maxime Heuillet's implementation, not the paper.
Action c has the 0/1 matrix S_c of symbols by outcomes, has been played n_c times, and has symbol frequencies y_c.

    B = precision I + sum of n_c S_c' S_c,   b = sum of n_c S_c' y_c
    draw u from Normal(B^-1 b, B^-1) given sum(u) = 1, until u >= 0 and
        R Uniform(0, 1) < exp(sum of n_c (|y_c - S_c u|^2 / 2 - KL(y_c || S_c u)))
    play the action of least expected loss under u

Ours: B is kept as a triangular factor over all outcomes but the last. When the attempts run out, the draw that came
nearest to acceptance is used, or, if none was in the simplex, one from the unconstrained Gaussian.

No guarantee is claimed here. It plays only Pareto actions, so it cannot learn a game that needs the others' symbols.
"""

import math
from typing import NamedTuple

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import Monitor
from fair_envs.kit import (
    Classification,
    Codes,
    Numbers,
    Seat,
    Turn,
    Views,
    checks,
    copy,
    decode,
    fill,
    fma,
    gaussian,
    kernel,
    log,
    one_hot,
    per_run,
    uniform,
    views_of,
    weighted_rows,
    zeros,
)


class Posterior(NamedTuple):
    views: Views
    counts: Numbers  # of each signal
    factor: Numbers  # [R, z]: the Gaussian has the density exp(-|R x - z|^2 / 2), for x = u[:-1]
    row: Numbers  # scratch
    masses: Numbers  # scratch: each signal's probability


@kernel
def _absorb(factor: Numbers, row: Numbers) -> None:
    """Add the squared residual of one more equation, by Givens rotations. The row is overwritten."""
    for i in range(len(factor)):
        if row[i] != 0:
            length = math.sqrt(factor[i, i] * factor[i, i] + row[i] * row[i])
            cosine, sine = factor[i, i] / length, row[i] / length
            kept, rest = factor[i, i:], row[i:]
            for j in range(len(rest)):
                kept[j], rest[j] = fma(cosine, kept[j], sine * rest[j]), fma(cosine, rest[j], -sine * kept[j])


@kernel
def _propose(factor: Numbers, random: Numbers, confined: bool, u: Numbers) -> bool:
    """Draw u from the Gaussian, and say if it is in the simplex. If `confined`, give up as soon as it is not."""
    last, left = len(factor), 1.0
    for i in range(last - 1, -1, -1):
        value = factor[i, last] + gaussian(random)
        for j in range(i + 1, last):
            value = fma(-factor[i, j], u[j], value)
        u[i] = value / factor[i, i]
        left -= u[i]
        if confined and min(u[i], left) <= 0:
            return False
    u[last] = left
    return True


@kernel
def _log_acceptance(posterior: Posterior, u: Numbers) -> float:
    views, counts, masses, value = posterior.views, posterior.counts, posterior.masses, 0.0
    fill(masses, 0.0)
    for view in range(len(views.signals)):
        first, last, plays = views.starts[view], views.starts[view + 1], 0.0
        for signal in range(first, last):
            plays += counts[signal]
        if plays and last - first > 1:
            for i in range(len(u)):
                masses[views.signals[view, i]] += u[i]
            for signal in range(first, last):
                frequency = counts[signal] / plays
                value += plays * (frequency - masses[signal]) ** 2 / 2
                value -= counts[signal] * log(frequency / masses[signal]) if frequency else 0.0
    return value


class TSPMState(NamedTuple):
    log_rejection: float  # ln R
    attempts: int
    pareto: Codes
    gains: Numbers  # [outcome, Pareto action]
    posterior: Posterior
    belief: Numbers  # the u that was last played for
    capped: Numbers  # in how many rounds the attempts ran out
    proposal: Numbers  # scratch
    expected: Numbers  # scratch

    def strategy(self, turn: Turn, out: Numbers) -> None:
        nearest, attempt, best = -math.inf, 0, 0
        while nearest <= self.log_rejection and attempt < self.attempts:
            attempt += 1
            if _propose(self.posterior.factor, turn.random, True, self.proposal):
                score = _log_acceptance(self.posterior, self.proposal) - log(1 - uniform(turn.random))
                if score > nearest:
                    nearest = score
                    copy(self.proposal, self.belief)
        self.capped[0] += nearest <= self.log_rejection
        if nearest == -math.inf:
            _propose(self.posterior.factor, turn.random, False, self.belief)
        weighted_rows(self.belief, self.gains, self.expected)
        for a in range(len(self.expected)):
            best = a if self.expected[a] > self.expected[best] else best
        one_hot(self.pareto[best], out)

    def update(self, turn: Turn) -> None:
        views, row = self.posterior.views, self.posterior.row
        seen, view = int(decode(views.decoder, turn.action, turn.symbol)), views.of_action[int(turn.action)]
        self.posterior.counts[seen] += 1
        signals, last = views.signals[view], len(row) - 1
        for signal in range(views.starts[view], views.starts[view + 1]):
            # The equation "this signal's probability is 1 if it was seen and 0 if not", with u[last] = 1 - sum(x).
            holds_last = 1.0 * (signals[last] == signal)
            for i in range(last):
                row[i] = (signals[i] == signal) - holds_last
            row[last] = (signal == seen) - holds_last
            _absorb(self.posterior.factor, row)


class TSPM(Monitor):
    """Thompson sampling for partial monitoring with i.i.d. outcomes.

    Args:
        rejection: R. 1 samples the exact posterior; 0 accepts every Gaussian draw that is in the simplex.
        precision: The prior's.
        attempts: The most draws in a round. A learner's `state.capped` counts the rounds in which they ran out.
    """

    def __init__(self, rejection: float = 1.0, precision: float = 0.001, attempts: int = 1000) -> None:
        self.rejection = checks.real("rejection", rejection, 0, 1)
        self.precision = checks.real("precision", precision, 1e-100, 1e100)
        self.attempts = checks.whole("attempts", attempts, most=10**6)

    def learning_state(self, seat: Seat, verdict: Classification) -> TSPMState:
        views, pareto, outcomes = views_of(verdict.symbols), np.array(verdict.pareto), seat.shape[1]
        prior = np.eye(outcomes)  # the equations x = 0 and sum(x) = 1
        prior[-1] = 1
        factor = np.linalg.qr(math.sqrt(self.precision) * prior, mode="r")[:-1]
        posterior = Posterior(views, zeros(views.starts[-1]), per_run(factor), zeros(outcomes), zeros(views.starts[-1]))
        gains = np.array(-seat.loss[pareto].T, np.float64, order="C")
        slots = zeros(outcomes), zeros(1), zeros(outcomes), zeros(len(pareto))
        log_rejection = math.log(self.rejection) if self.rejection else -math.inf
        return TSPMState(log_rejection, self.attempts, pareto, gains, posterior, *slots)
