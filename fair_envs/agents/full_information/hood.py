"""HOOD: higher-order optimism with discounting, whose regret in self-play stops growing.

Source: Abbadi, Laraki and Mertikopoulos, "Constant regret in general games via higher-order optimism"
(arXiv 2609.04113). The way we compute the forecast (see parts/scores.py) and solve for lam is ours.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   m_t = the forecast of g_t, with N + 1 stages
    th  = eta (y_{t-1} + m_t),   L = 4 + ln K + (ln K)^2 / 4
    (lam, x_t) maximises  lam <th, x> + (lam + sqrt(lam)) H(x) + 3 L sqrt(lam (1 - lam))

over lam in [0, 1] and distributions x, with H the entropy. Adding a constant to th changes x_t, so the payoffs
must be centred. K is the largest action count. The paper pads a player who has fewer with duplicates; we
duplicate its last action, which therefore starts with the most weight.

Guarantee: if all N players run it with one eta <= 1 / (60 (N + 1)^3), regret never passes B = 3 L / eta. A player
whose regret does pass B switches for good to an adversarial learner (Appendix D), here a fresh anytime Hedge. So
against anyone, regret <= B + 2 + 3 sqrt(T ln K / 2).
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.full_information.hedge import Hedge, anytime_bound
from fair_envs.agents.parts import (
    FullInformationLearner,
    Initial,
    Leader,
    forecast,
    log_odds,
    newton,
    per_payoff,
    weigh,
)
from fair_envs.kit import (
    Agent,
    Bound,
    Game,
    Numbers,
    Seat,
    Turn,
    any_run,
    checks,
    fma,
    kernel,
    largest,
    log,
    maximum,
    minimum,
    per_run,
    scale,
    total,
    where,
    zeros,
)

_TOLERANCE = 1e-7  # on Newton's last step, relative; what remains after that step is about its square


class PulledEntropy(NamedTuple):
    """The maximiser is x = softmax(b th), where b = sqrt(lam) / (1 + sqrt(lam)).

    We solve for r = sqrt(lam / (1 - lam)), which keeps its precision as lam nears 0 or 1.
    """

    c: float  # 3 L / 2
    k: float  # ln K
    copies: float  # of the last action
    roots: Numbers  # r in the last round, and in the one before

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        top, roots = eta * largest(s), self.roots
        r, (step, fall) = newton(self, roots[0] * roots[0] / roots[1], eta, s, top, x)
        roots[0], roots[1] = r - step, roots[0]
        # The last step lowers b by `fall`, which is so small that the exponentials need only their first-order change.
        for a in range(len(x)):
            x[a] = fma(x[a] * (top - eta * s[a]), fall, x[a])
        scale(x, 1 / total(x))

    def invert(self, eta: float, x: Numbers) -> None:
        last = x[len(x) - 1]
        x[len(x) - 1] = last / self.copies
        log_mass, mean = log_odds(x)
        mean += (last - last / self.copies) * x[len(x) - 1]
        r = q_over_r = self.roots[0]
        for _ in range(60):  # the residual's root, as a fixed point; the map contracts, since c >= 6
            q_over_r = math.sqrt(fma(r, r, 1.0)) / r
            r = _positive_root(self.c, mean * (1 + q_over_r) + fma(0.5, q_over_r, 1.0) * (log_mass - mean), self.c)
        scale(x, (1 + q_over_r) / eta)

    def refine(self, r: float, eta: float, s: Numbers, top: float, x: Numbers) -> tuple[Any, ...]:
        c, k, q, u = self.c, self.k, math.sqrt(fma(r, r, 1.0)), 1 / r  # sqrt(lam) = r / q
        w = 1 / (q + r)  # b = r w
        mass, mean, variance = weigh(eta, s, top, r * w, self.copies, x)
        entropy = log(mass) - mean
        residual = c * (r - u) - top - mean * (1 + q * u) - fma(0.5, q * u, 1.0) * entropy
        # The divisor is q times the residual's derivative in r.
        ratio = residual / fma(c * q, fma(u, u, 1.0), 0.5 * u * u * (entropy - variance * q * w))
        low, high = _positive_root(c, top - k / 2, c - k / 2), _positive_root(c, top + 1.5 * k, c + k / 2)
        step = ratio * q
        return minimum(high, maximum(low, r - step)), abs(step), _TOLERANCE * r, (step, ratio * w * w)


@kernel
def _positive_root(c: float, p: float, q: float) -> float:
    """Of c r^2 - p r - q, without cancellation."""
    spread = math.sqrt(fma(p, p, 4 * c * q)) + abs(p)
    return where(p >= 0, spread / (2 * c), 2 * q / spread)


class Switch(NamedTuple):
    """Plays `leader` until its regret y passes `threshold`, and from then on a fresh `fallback`."""

    leader: Leader
    threshold: float
    fallback: Leader
    weights: Numbers  # the fallback's strategy
    switched_after: Numbers  # the round after which the switch was made, or 0

    def begin(self, x: Numbers) -> None:
        self.leader.begin(x)

    def strategy(self, turn: Turn, out: Numbers) -> None:
        self.leader.strategy(turn, out)
        since, (scores, step, regulariser) = self.switched_after[0], self.fallback
        if any_run(since > 0):
            regulariser.choose(step.at(turn.t - since), scores.s, self.weights)
            for a in range(len(out)):
                out[a] = where(since > 0, self.weights[a], out[a])

    def update(self, turn: Turn) -> None:
        self.leader.update(turn)
        since, s = self.switched_after[0], self.fallback.scores.s
        if any_run(since > 0):
            self.fallback.update(turn)
            for a in range(len(s)):
                s[a] = where(since > 0, s[a], 0.0)
        trips = (since == 0) & (largest(self.leader.scores.y) > self.threshold)
        self.switched_after[0] = where(trips, turn.t, since)


def _level(seat: Seat) -> float:
    """The paper's L."""
    k = math.log(max(seat.shape))
    return 4 + k + k * k / 4


def paper_step(seat: Seat) -> float:
    return 1 / (60 * (len(seat.shape) + 1) ** 3)


class HOOD(FullInformationLearner):
    """Constant regret in self-play, in every finite game.

    Args:
        eta: The step. By default the largest that the paper's proof allows. At 0.5 regret levels off far lower
            in our runs, without that proof.
        switch: Whether to switch to Hedge once regret passes 3 L / eta. `state.switched_after` tells when it did.
    """

    guarantee = "regret <= 45 (N + 1)^3 (16 + 4 ln K + ln^2 K) for ever in self-play, and O(sqrt T) against anyone"

    def __init__(self, eta: float | None = None, switch: bool = True, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.eta = None if eta is None else checks.positive("eta", eta)
        self.switch = checks.flag("switch", switch)

    def step_size(self, seat: Seat) -> float:
        return self.eta or paper_step(seat)

    def threshold(self, seat: Seat) -> float:
        """B, the regret that self-play never passes, and at which the switch trips."""
        return 3 * _level(seat) / self.step_size(seat)

    def initial_state(self, seat: Seat) -> Switch:
        padded = max(seat.shape)
        regulariser = PulledEntropy(1.5 * _level(seat), math.log(padded), padded - seat.actions + 1.0, per_run([1, 1]))
        leader = Leader(forecast(seat, len(seat.shape) + 1), self.fixed_step(seat), regulariser)
        threshold = self.threshold(seat) / per_payoff(seat) if self.switch else math.inf
        return Switch(leader, threshold, Hedge().initial_state(seat), zeros(seat.actions), zeros(1))

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        eta = self.step_size(seat)

        def is_alike(other: Agent) -> bool:
            return type(other) is HOOD and other.step_size(seat) == eta and other.initial is None

        if eta <= paper_step(seat) and all(map(is_alike, others)):
            return self.regret_bound(game, np.full(len(rounds), self.threshold(seat)))
        if self.switch:
            return self.regret_bound(game, self.threshold(seat) + 2 + anytime_bound(seat.actions, rounds))
        return None
