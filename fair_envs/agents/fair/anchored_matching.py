"""Anchored matching: play the estimated equilibrium until regret matching is significantly ahead of it.

Source: ours. It borrows equilibria of an estimated game from Hait, Li, Luo and Zhang (arXiv 2605.09363, the abstract),
and regret matching on an optimistic matrix and a MOSS-style bonus, both from memory.

The learner has m actions and floors f, the opponent n and h, and [p]_f is p with the floors applied. U starts at 1,
and the anchor a, the responder b and an imagined rival y start uniform. It submits x = (1 - w) a + w b. Then, with
the executed cell (i, j), its reward r, and s the number of rounds so far in column j:

    1  N[i, j] += 1,   S[i, j] += r
    2  M[k] = (S[k, j] + 1) / c,   U[k, j] = M[k] + 0.4 sqrt(ln(1 + s / (m c)) / c),   with c = N[k, j] + 1,
       each clipped to [0, 1];   u[k] = M[k] + (U[k, j] - M[k]) min(1, sqrt((s + 100) / t))
    3  d = <b - a, u>,   D = max(0, D + d),   Q += d^2
       theta = ln(t + 1) sqrt(Q) / 2,   w = clip(D / theta - 1, 0, 1)
    4  z = max(-0.04 sqrt(t), z + u - <b, u>),   b proportional to z's positive part
    5  a = step(a, U [y]_h, 0.1 / sqrt(t))
    6  y = step(y, -U' [a]_f, 0.3 / sqrt(t))

    step(p, g, mu):  e = 2 g - (the last g),   p[k] proportional to p[k] max(0.1, 1 + e[k] - <p, e>) + mu / len(p)

Errors in different columns partly cancel against a mixed opponent, so u keeps only as much of each bonus as makes
their mean that of one pooled estimate. With the whole bonus it would explore up to n times too much.

The default has no proved bound. With `proved`, the bonus is sqrt(ln(m (s + 1)^2) / (2 c)) and u keeps all of it. Then
against any opponent, with rewards in [0, 1] and B^2 = ln(m (T + 1)^2) / 2:

    E[Nash regret] <= 4 B sqrt(m n T) + 2 (m + 1) n (1 + ln T) + sqrt(m T) + (0.75 ln(T + 1) + 3.2) sqrt(T)

The derivation is ours, and unpublished. With p* the fair optimum, p the strategy played and v the true column j,
a round's regret is in the mean at most <p*, v - u> + <p, u - v> + <x* - b, u> + (1 - w) d.

- By Hoeffding's inequality and a union over the counts, u[k] < v[k] with probability under 1 / (s + 1). So the first
  terms sum to at most n (1 + ln T).
- A cell's c-th visit finds U at most 2 B / sqrt(c) + 1 / c too high, except with probability 1 / (m (T + 1)^2), and
  its own reward raises U by under 1 / c. So the second terms sum to at most 4 B sqrt(m n T) + 2 m n (1 + ln T) + n.
- The third sum to at most sqrt(m T), regret matching's bound, since the limit in step 4 moves only negative z.
- Let phi(D) be the integral of 1 - w from 0 to D. It is concave, rises with theta and is at most 1.5 theta. So
  (1 - w) d exceeds its rise by at most min(|d|, d^2 / (2 theta)), which is at most 3.2 times the rise of sqrt(Q).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fair_envs.agents.fair.matrix_model import MatrixLearner, record
from fair_envs.agents.parts import checked_scale
from fair_envs.kit import (
    Agent,
    Bound,
    Floor,
    Game,
    Numbers,
    Seat,
    Turn,
    add_at,
    apply_floor,
    checks,
    copy,
    dot,
    kernel,
    log,
    maximum,
    minimum,
    normalise_positive,
    per_run,
    scale,
    take,
    total,
    weighted_rows,
    zeros,
)


@kernel
def _clipped(x: float) -> float:
    return maximum(0.0, minimum(1.0, x))


class OptimisticMatrix(NamedTuple):
    """Steps 1 and 2."""

    proved: int
    scale: float
    counts: Numbers
    sums: Numbers
    column_counts: Numbers
    upper: Numbers

    def observe(self, turn: Turn, u: Numbers) -> None:
        (m, n), j = self.upper.shape, turn.opponent_actions[0]
        record(self.counts, self.sums, turn)
        add_at(self.column_counts, j, 1.0)
        s = take(self.column_counts, j)
        kept = 1.0 if self.proved else minimum(1.0, math.sqrt((s + 100) / turn.t))
        for k in range(m):
            cell = k * n + j
            over_c = 1 / (take(self.counts, cell) + 1)
            spread = log(m * (s + 1) * (s + 1)) / 2 if self.proved else 0.4**2 * log(1 + s * over_c / m)
            mean = (take(self.sums, cell) + 1) * over_c
            upper = _clipped(mean + self.scale * math.sqrt(spread * over_c))
            add_at(self.upper, cell, upper - take(self.upper, cell))
            u[k] = upper - (1 - kept) * (upper - _clipped(mean))


class Evidence(NamedTuple):
    """Step 3."""

    lead: Numbers  # D
    squares: Numbers  # Q
    w: Numbers

    def add(self, t: float, d: float) -> None:
        self.lead[0] = maximum(0.0, self.lead[0] + d)
        self.squares[0] += d * d
        theta = math.log(t + 1) / 2 * math.sqrt(self.squares[0]) + 1e-9
        self.w[0] = _clipped(self.lead[0] / theta - 1)


class Responder(NamedTuple):
    """Step 4. Plain regret matching plus, with z held at 0 or above, would keep trying bad actions."""

    z: Numbers
    b: Numbers

    def match(self, t: float, u: Numbers) -> None:
        gained, debt = dot(self.b, u), -0.04 * math.sqrt(t)
        for k in range(len(u)):
            self.z[k] = maximum(debt, self.z[k] + u[k] - gained)
        copy(self.z, self.b)
        normalise_positive(self.b)


class Replicator(NamedTuple):
    """One side of steps 5 and 6. Without the optimism of 2 g - (the last g), the two can fall into wide cycles."""

    floor: Floor
    mutation: float
    p: Numbers
    played: Numbers  # p with the floors applied
    g: Numbers
    last_g: Numbers

    def step(self, t: float) -> None:
        p, e = self.p, self.g
        for k in range(len(p)):
            e[k], self.last_g[k] = 2 * self.g[k] - self.last_g[k], self.g[k]
        mean, mutants = dot(p, e), self.mutation / math.sqrt(t) / len(p)
        for k in range(len(p)):
            p[k] = p[k] * maximum(0.1, 1 + e[k] - mean) + mutants
        scale(p, 1 / total(p))
        apply_floor(p, self.floor, self.played)


def _replicator(floor: Floor, mutation: float) -> Replicator:
    p = np.full(len(floor.least), 1 / len(floor.least))
    played = np.empty(len(p))
    apply_floor(p, floor, played)
    return Replicator(floor, mutation, per_run(p), per_run(played), zeros(len(p)), zeros(len(p)))


class AnchoredState(NamedTuple):
    matrix: OptimisticMatrix
    evidence: Evidence
    responder: Responder
    anchor: Replicator
    rival: Replicator
    u: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        w = self.evidence.w[0]
        for k in range(len(out)):
            out[k] = (1 - w) * self.anchor.p[k] + w * self.responder.b[k]

    def update(self, turn: Turn) -> None:
        t, u, upper, anchor, rival = turn.t, self.u, self.matrix.upper, self.anchor, self.rival
        self.matrix.observe(turn, u)
        self.evidence.add(t, dot(self.responder.b, u) - dot(anchor.p, u))
        self.responder.match(t, u)
        for k in range(len(u)):
            anchor.g[k] = dot(upper[k], rival.played)
        anchor.step(t)
        weighted_rows(anchor.played, upper, rival.g)
        scale(rival.g, -1.0)
        rival.step(t)


class AnchoredMatching(MatrixLearner):
    """The fair zero-sum learner to try first: hard to exploit, and quick to exploit a weak opponent.

    Args:
        proved: Use wider confidence intervals, which have a guarantee and more regret.
        scale: A factor on their width. The guarantee is for 1.
    """

    guarantee = "with proved=True only: E[Nash regret] of order sqrt(m n T ln T) + sqrt(T) ln T against anyone"
    vectorised = True

    def __init__(self, proved: bool = False, *, scale: float = 1.0) -> None:
        self.proved, self.scale = checks.flag("proved", proved), checked_scale(scale)

    def initial_state(self, seat: Seat) -> AnchoredState:
        m, n = seat.actions, seat.others[0]
        return AnchoredState(
            OptimisticMatrix(self.proved, self.scale, zeros(m, n), zeros(m, n), zeros(n), per_run(np.ones((m, n)))),
            Evidence(zeros(1), zeros(1), zeros(1)),
            Responder(zeros(m), per_run(np.full(m, 1 / m))),
            _replicator(seat.floor_of(seat.index), mutation=0.1),
            _replicator(seat.floor_of(1 - seat.index), mutation=0.3),
            zeros(m),
        )

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        if not self.proved or self.scale != 1 or seat.noise_reach:
            return None
        m, n, t = seat.actions, seat.others[0], rounds
        estimating = np.sqrt(8 * np.log(m * (t + 1) ** 2) * m * n * t) + 2 * (m + 1) * n * (1 + np.log(t))
        return Bound(estimating + np.sqrt(m * t) + (0.75 * np.log(t + 1) + 3.2) * np.sqrt(t), in_expectation=True)
