"""ECHO-OFTRL: optimistic follow-the-regularised-leader with a cascade of running means as its forecast.

Source: Liu, Farina and Ozdaglar, "Constant Individual Regret in General Games" (arXiv 2608.31166). The Newton
solver is ours.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   m_t = the forecast of g_t, with N stages (see forecast.py)
    th  = eta (y_{t-1} + m_t),   A = 2 ((ln K)^2 + 2 ln K + 2) + 3
    (lam, x_t) maximises  lam <th, x> + sqrt(1 - lam) + sqrt(lam) (H(x) + A)

over lam in [0, 1] and distributions x, with H the entropy and K the player's own action count.

Guarantee: in self-play with payoffs in [0, 1], the players' positive regrets sum to at most
2^112 N^21 (1 + ln(K + 1))^4, for the largest K, at a step below 2^-94. No run moves visibly at such a step, so
the default is ours and carries no guarantee.
"""

import math
from typing import NamedTuple

from agents.full_information.forecast import Forecast, forecast, revise
from agents.full_information.gibbs import weigh
from fair_envs import checks
from fair_envs.engine.agent import CompiledAgent
from fair_envs.engine.memory import per_run
from fair_envs.engine.numerics import Numbers, any_run, fma, largest, log, maximum, minimum, scale, where
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat


class ECHOState(NamedTuple):
    memory: Forecast
    offset: float  # A
    log_actions: float
    root: Numbers  # r = sqrt(lam / (1 - lam)) in the last round

    def strategy(self, turn: Turn, out: Numbers) -> None:
        # With s = sqrt(lam) and x = softmax(s th), the maximum has r = A + logsumexp(s th) + s <x, th>.
        top, mass = largest(self.memory.scores), 1.0
        rise, fall = 2 * maximum(0.0, top), 2 * maximum(0.0, -top)
        low, high = (self.offset - self.log_actions + 0.98 * rise) / (1 + fall), self.offset + self.log_actions + rise
        r = self.root[0]
        for _ in range(50):
            r = minimum(high, maximum(low, r))
            square = fma(r, r, 1.0)
            s = r / math.sqrt(square)
            mass, mean, variance = weigh(self.memory.scores, top, s, 1.0, out)
            residual = r - self.offset - 2 * top * s - log(mass) - mean
            step = residual / (1 - (2 * top * s + 2 * mean + variance) / (r * square))
            unsettled = abs(step) > 1e-13 * r
            if not any_run(unsettled):
                break
            r = where(unsettled, r - step, r)
        self.root[0] = r
        scale(out, 1 / mass)

    def update(self, turn: Turn) -> None:
        revise(self.memory, turn)


class ECHO(CompiledAgent):
    """HOOD's contemporary, with a like forecast and another regulariser, at the fixed step `eta`."""

    needs = ("payoffs",)
    vectorised = True
    guarantee = "constant regret in self-play, but only at a step too small to use"

    def __init__(self, eta: float = 0.1) -> None:
        self.eta = checks.positive("eta", eta)

    def initial_state(self, seat: Seat) -> ECHOState:
        k = math.log(seat.actions)
        return ECHOState(forecast(self.eta, seat, len(seat.shape)), 2 * (k * k + 2 * k + 2) + 3, k, per_run(1.0))
