"""Optimistic gradient descent-ascent (OGDA).

Source: Wei, Lee, Zhang and Luo (2021), from memory. The default step is ours. With P the projection onto the simplex,

    z_t = P(z_{t-1} + eta v_t),   x_{t+1} = P(z_t + eta v_t)

Guarantee: in two-player zero-sum self-play at a small enough step, the last strategies converge to a Nash
equilibrium, at a linear rate that depends on the game.
"""

from typing import NamedTuple

import numpy as np

from fair_envs.agents.parts import Euclidean, FixedStep, FullInformationLearner, Initial, Leader
from fair_envs.kit import Numbers, Seat, Turn, checks, copy, fma, per_run, zeros


class Projected(NamedTuple):
    """s_t = z_t + eta v_t"""

    eta: float
    z: Numbers
    s: Numbers

    def begin(self, s: Numbers) -> None:
        copy(s, self.z)
        copy(s, self.s)

    def update(self, turn: Turn) -> None:
        self.advance(turn.payoffs)
        Euclidean().choose(1.0, self.s, self.z)
        self.advance(turn.payoffs)

    def advance(self, v: Numbers) -> None:
        for a in range(len(v)):
            self.s[a] = fma(self.eta, v[a] - v[0], self.z[a])  # P ignores a shift, which would cost digits


class OptimisticGradient(FullInformationLearner):
    """The learner whose last strategy converges in zero-sum games, with the fixed step `eta`."""

    guarantee = "the last strategies converge to a Nash equilibrium in zero-sum self-play, at a small enough step"

    def __init__(self, eta: float = 0.1, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.eta = checks.positive("eta", eta)

    def initial_state(self, seat: Seat) -> Leader:
        z = per_run(np.full(seat.actions, 1 / seat.actions))
        return Leader(Projected(self.fixed_step(seat).eta, z, zeros(seat.actions)), FixedStep(1.0), Euclidean())
