"""ECHO-OFTRL: optimistic follow-the-regularised-leader with a cascade of running means as its forecast.

Source: Liu, Farina and Ozdaglar, "Constant Individual Regret in General Games" (arXiv 2608.31166). The Newton
solver is ours.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   m_t = the forecast of g_t, with N stages (see parts/scores.py)
    th  = eta (y_{t-1} + m_t),   A = 2 ((ln K)^2 + 2 ln K + 2) + 3
    (lam, x_t) maximises  lam <th, x> + sqrt(1 - lam) + sqrt(lam) (H(x) + A)

over lam in [0, 1] and distributions x, with H the entropy and K the player's own action count.

Guarantee: in self-play with payoffs in [0, 1], the players' positive regrets sum to at most
2^112 N^21 (1 + ln(K + 1))^4, for the largest K, at a step below 2^-94. No run moves visibly at such a step, so
the default is ours and carries no guarantee.
"""

import math
from typing import Any, NamedTuple

from fair_envs.agents.parts import FullInformationLearner, Initial, Leader, forecast, log_odds, newton, weigh
from fair_envs.kit import Numbers, Seat, checks, fma, largest, log, maximum, minimum, per_run, scale


class LiftedEntropy(NamedTuple):
    """With b = sqrt(lam) and x = softmax(b th), r = sqrt(lam / (1 - lam)) equals A + logsumexp(b th) + b <x, th>."""

    A: float
    log_actions: float
    r: Numbers  # in the last round

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        top = eta * largest(s)
        self.r[0], mass = newton(self, self.bracketed(self.r[0], top), eta, s, top, x)
        scale(x, 1 / mass)

    def invert(self, eta: float, x: Numbers) -> None:
        log_mass, mean = log_odds(x)
        r = self.A + log_mass + mean
        scale(x, math.sqrt(fma(r, r, 1.0)) / (r * eta))

    def refine(self, r: float, eta: float, s: Numbers, top: float, x: Numbers) -> tuple[Any, ...]:
        square = fma(r, r, 1.0)
        b = r / math.sqrt(square)
        mass, mean, variance = weigh(eta, s, top, b, 1.0, x)
        residual = r - self.A - 2 * top * b - log(mass) - mean
        step = residual / (1 - (2 * top * b + 2 * mean + variance) / (r * square))
        return self.bracketed(r - step, top), abs(step), 1e-13 * r, mass

    def bracketed(self, r: float, top: float) -> float:
        rise, fall = 2 * maximum(0.0, top), 2 * maximum(0.0, -top)
        low, high = (self.A - self.log_actions + 0.98 * rise) / (1 + fall), self.A + self.log_actions + rise
        return minimum(high, maximum(low, r))


class ECHO(FullInformationLearner):
    """HOOD's contemporary, with a like forecast and another regulariser, at the fixed step `eta`."""

    guarantee = "constant regret in self-play, but only at a step too small to use"

    def __init__(self, eta: float = 0.1, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.eta = checks.positive("eta", eta)

    def initial_state(self, seat: Seat) -> Leader:
        k = math.log(seat.actions)
        regulariser = LiftedEntropy(2 * (k * k + 2 * k + 2) + 3, k, per_run(1.0))
        return Leader(forecast(seat, len(seat.shape)), self.fixed_step(seat), regulariser)
