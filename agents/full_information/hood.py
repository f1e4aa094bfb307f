"""HOOD: higher-order optimism with discounting, whose regret in self-play stops growing.

Source: Abbadi, Laraki and Mertikopoulos, "Constant regret in general games via higher-order optimism"
(arXiv 2609.04113). The way we compute the forecast (see forecast.py) and solve for lam is ours.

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
from typing import NamedTuple

import numpy as np

from agents.full_information.forecast import Forecast, forecast, revise
from agents.full_information.gibbs import weigh
from agents.full_information.guarantees import regret_bound
from agents.full_information.hedge import anytime_bound, first_step
from fair_envs import checks
from fair_envs.engine.agent import Agent, Bound, CompiledAgent
from fair_envs.engine.game import Game
from fair_envs.engine.memory import per_run, zeros
from fair_envs.engine.numerics import (
    Numbers,
    any_run,
    dot,
    fma,
    kernel,
    largest,
    log,
    maximum,
    minimum,
    scale,
    softmax,
    total,
    where,
)
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat

_TOLERANCE = 1e-7  # on Newton's last step, relative; what remains after that step is about its square


class ChoiceMap(NamedTuple):
    """Solves for r = sqrt(lam / (1 - lam)), which keeps its precision as lam nears 0 or 1."""

    pull: float  # 3 L / 2
    log_actions: float
    copies: float
    roots: Numbers  # r in the last round, and in the one before


@kernel
def _positive_root(c: float, p: float, q: float) -> float:
    """Of c r^2 - p r - q, without cancellation."""
    spread = math.sqrt(fma(p, p, 4 * c * q)) + abs(p)
    return where(p >= 0, spread / (2 * c), 2 * q / spread)


@kernel
def choose(choice: ChoiceMap, scores: Numbers, out: Numbers) -> None:
    """Write the maximiser x = softmax(b scores), where b = s / (1 + s) and s = sqrt(lam)."""
    c, k, copies, roots = choice
    top, r = largest(scores), roots[0] * roots[0] / roots[1]
    step = slope = 0.0
    for _ in range(20):
        q, inverse = math.sqrt(fma(r, r, 1.0)), 1 / r  # s = r / q
        narrow = 1 / (q + r)
        mass, mean, variance = weigh(scores, top, r * narrow, copies, out)
        entropy, over_s = log(mass) - mean, q * inverse
        residual = c * (r - inverse) - top - mean * (1 + over_s) - fma(0.5, over_s, 1.0) * entropy
        # The derivative of the residual in r, times q.
        steepness = fma(c * q, fma(inverse, inverse, 1.0), 0.5 * inverse * inverse * (entropy - variance * q * narrow))
        slope = residual / steepness
        step, slope = slope * q, slope * narrow * narrow
        unsettled = abs(step) > _TOLERANCE * r
        if not any_run(unsettled):
            break
        low, high = _positive_root(c, top - k / 2, c - k / 2), _positive_root(c, top + 1.5 * k, c + k / 2)
        r = where(unsettled, minimum(high, maximum(low, r - step)), r)
    roots[0], roots[1] = r - step, roots[0]
    # The last step lowers b by `slope`, which is so small that the exponentials need only their first-order change.
    for a in range(len(out)):
        out[a] = fma(out[a] * (top - scores[a]), slope, out[a])
    scale(out, 1 / total(out))


class Fallback(NamedTuple):
    """The switching rule, and the anytime Hedge that it switches to."""

    threshold: float
    rate: float
    regrets: Numbers
    weights: Numbers


class HOODState(NamedTuple):
    memory: Forecast
    choice: ChoiceMap
    fallback: Fallback
    switched_after: Numbers  # the round after which the switch was made, or 0

    def strategy(self, turn: Turn, out: Numbers) -> None:
        choose(self.choice, self.memory.scores, out)
        switched = self.switched_after[0] > 0
        if any_run(switched):
            eta, weights = self.fallback.rate / math.sqrt(turn.t - self.switched_after[0]), self.fallback.weights
            for a in range(len(out)):
                weights[a] = eta * self.fallback.regrets[a]
            softmax(weights)
            for a in range(len(out)):
                out[a] = where(switched, weights[a], out[a])

    def update(self, turn: Turn) -> None:
        revise(self.memory, turn)
        since = self.switched_after[0]
        if any_run(since > 0):
            gained = dot(turn.strategy, turn.payoffs)
            for a in range(len(turn.payoffs)):
                self.fallback.regrets[a] += where(since > 0, turn.payoffs[a] - gained, 0.0)
        trips = (since == 0) & (largest(self.memory.regrets) > self.fallback.threshold)
        self.switched_after[0] = where(trips, turn.t, since)


def _level(seat: Seat) -> float:
    """The paper's L."""
    k = math.log(max(seat.shape))
    return 4 + k + k * k / 4


def paper_step(seat: Seat) -> float:
    return 1 / (60 * (len(seat.shape) + 1) ** 3)


class HOOD(CompiledAgent):
    """Constant regret in self-play, in every finite game.

    Args:
        eta: The step. By default the largest that the paper's proof allows. At 0.5 regret levels off far lower
            in our runs, without that proof.
        switch: Whether to switch to Hedge once regret passes 3 L / eta. `state.switched_after` tells when it did.
    """

    needs = ("payoffs",)
    vectorised = True
    guarantee = "regret <= 45 (N + 1)^3 (16 + 4 ln K + ln^2 K) for ever in self-play, and O(sqrt T) against anyone"

    def __init__(self, eta: float | None = None, switch: bool = True) -> None:
        self.eta = None if eta is None else checks.positive("eta", eta)
        self.switch = checks.flag("switch", switch)

    def step_size(self, seat: Seat) -> float:
        return self.eta or paper_step(seat)

    def threshold(self, seat: Seat) -> float:
        """B, the regret that self-play never passes, and at which the switch trips."""
        return 3 * _level(seat) / self.step_size(seat)

    def initial_state(self, seat: Seat) -> HOODState:
        padded, count = max(seat.shape), seat.actions
        return HOODState(
            forecast(self.step_size(seat), seat, len(seat.shape) + 1),
            ChoiceMap(1.5 * _level(seat), math.log(padded), float(padded - count + 1), per_run([1, 1])),
            Fallback(self.threshold(seat) if self.switch else math.inf, first_step(seat), zeros(count), zeros(count)),
            zeros(1),
        )

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        eta = self.step_size(seat)
        if eta <= paper_step(seat) and all(type(other) is HOOD and other.step_size(seat) == eta for other in others):
            return regret_bound(game, np.full(len(rounds), self.threshold(seat)))
        if self.switch:
            return regret_bound(game, self.threshold(seat) + 2 + anytime_bound(seat.actions, rounds))
        return None
