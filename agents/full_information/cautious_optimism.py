"""Cautious Optimism (DLRC-OMWU): Optimistic Hedge that slows down when its regret is very negative.

Source: Soleymani, Piliouras and Farina (2025), from memory, the constants included.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   th = eta (y_{t-1} + g_{t-1})
    alpha = 2 + 2 ln K + 70 (ln K)^2
    lam in (0, 1] maximises  logsumexp(lam th) + (alpha - 1) ln lam
    x_t = softmax(lam th)

Guarantee: regret O(N (ln K)^2 ln T) in self-play. We have not checked the paper's constants, so no bound is drawn.
"""

import math
from typing import NamedTuple

from agents.full_information.gibbs import weigh
from fair_envs import checks
from fair_envs.engine.agent import CompiledAgent
from fair_envs.engine.numerics import Numbers, any_run, largest, maximum, minimum, scale, where
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat
from fair_envs.opponents.optimistic_hedge import Optimism, count_twice, optimism


class CautiousOptimismState(NamedTuple):
    memory: Optimism
    patience: float  # alpha - 1

    def strategy(self, turn: Turn, out: Numbers) -> None:
        top, mass = largest(self.memory.scores), 1.0
        lam = self.patience / maximum(self.patience, -top)
        for _ in range(50):
            mass, mean, variance = weigh(self.memory.scores, top, lam, 1.0, out)
            surplus = lam * top + mean + self.patience  # lam times the objective's derivative
            unsettled = (abs(surplus) > 1e-13 * self.patience) & ((surplus < 0) | (lam < 1))
            if not any_run(unsettled):
                break
            lam = where(unsettled, minimum(1.0, lam - lam * surplus / (lam * top + mean + variance)), lam)
        scale(out, 1 / mass)

    def update(self, turn: Turn) -> None:
        count_twice(self.memory, turn)


class CautiousOptimism(CompiledAgent):
    """Logarithmic regret in self-play. The step `eta` is by default min(1/50, 1/(12 sqrt(2) N))."""

    needs = ("payoffs",)
    vectorised = True
    guarantee = "regret O(N ln^2 K ln T) in self-play"

    def __init__(self, eta: float | None = None) -> None:
        self.eta = None if eta is None else checks.positive("eta", eta)

    def step_size(self, seat: Seat) -> float:
        return self.eta or 1 / max(50, 12 * math.sqrt(2) * len(seat.shape))

    def initial_state(self, seat: Seat) -> CautiousOptimismState:
        k = math.log(seat.actions)
        return CautiousOptimismState(optimism(self.step_size(seat), seat), 1 + 2 * k + 70 * k * k)
