"""Cautious Optimism (DLRC-OMWU): Optimistic Hedge that slows down when its regret is very negative.

Source: Soleymani, Piliouras and Farina (2025), from memory, the constants included.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   th = eta (y_{t-1} + g_{t-1})
    alpha = 2 + 2 ln K + 70 (ln K)^2
    lam in (0, 1] maximises  logsumexp(lam th) + (alpha - 1) ln lam
    x_t = softmax(lam th)

Guarantee: regret O(N (ln K)^2 ln T) in self-play. We have not checked the paper's constants, so no bound is drawn.
"""

import math
from typing import Any, NamedTuple

from fair_envs.agents.parts import Entropy, FullInformationLearner, Initial, Leader, newton, optimistic, weigh
from fair_envs.kit import Numbers, Seat, checks, largest, maximum, minimum, scale, where


class CautiousEntropy(NamedTuple):
    patience: float  # alpha - 1

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        top = eta * largest(s)
        _, mass = newton(self, self.patience / maximum(self.patience, -top), eta, s, top, x)
        scale(x, 1 / mass)

    def invert(self, eta: float, x: Numbers) -> None:
        Entropy().invert(eta, x)  # lam is 1 there

    def refine(self, lam: float, eta: float, s: Numbers, top: float, x: Numbers) -> tuple[Any, ...]:
        mass, mean, variance = weigh(eta, s, top, lam, 1.0, x)
        surplus = lam * top + mean + self.patience  # lam times the objective's derivative
        following = minimum(1.0, lam - lam * surplus / (lam * top + mean + variance))
        return following, where((surplus < 0) | (lam < 1), abs(surplus), 0.0), 1e-13 * self.patience, mass


class CautiousOptimism(FullInformationLearner):
    """Logarithmic regret in self-play. The step `eta` is by default min(1/50, 1/(12 sqrt(2) N))."""

    guarantee = "regret O(N ln^2 K ln T) in self-play"

    def __init__(self, eta: float | None = None, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.eta = None if eta is None else checks.positive("eta", eta)

    def step_size(self, seat: Seat) -> float:
        return self.eta or 1 / max(50, 12 * math.sqrt(2) * len(seat.shape))

    def initial_state(self, seat: Seat) -> Leader:
        k = math.log(seat.actions)
        return Leader(optimistic(seat), self.fixed_step(seat), CautiousEntropy(1 + 2 * k + 70 * k * k))
