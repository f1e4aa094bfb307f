"""Magnetic mirror descent: Hedge that is pulled towards uniform play.

Source: Sokota and others (2023), with the update as OpenSpiel's `mmd_dilated` has it. The defaults are ours.

    ln x_{t+1} = (ln x_t + eta v_t) / (1 + eta tau),   normalised

Guarantee: in two-player zero-sum self-play at a small enough step, the last strategies converge to the quantal
response equilibrium at temperature tau. That is not a Nash equilibrium, and regret grows linearly.
"""

from typing import NamedTuple

from fair_envs.agents.parts import Entropy, FullInformationLearner, Initial, Leader, credit_advantages
from fair_envs.kit import Numbers, Seat, Turn, checks, copy, zeros


class Discounted(NamedTuple):
    """s_t = (s_{t-1} + g_t) / (1 + eta tau)"""

    factor: float
    s: Numbers

    def begin(self, s: Numbers) -> None:
        copy(s, self.s)

    def credit(self, a: int, g: float) -> None:
        self.s[a] = (self.s[a] + g) * self.factor

    def update(self, turn: Turn) -> None:
        credit_advantages(self, turn.strategy, turn.payoffs)


class MagneticMirrorDescent(FullInformationLearner):
    """Converges to a quantal response equilibrium in zero-sum games. `eta` is the step, `tau` the temperature."""

    guarantee = "the last strategies converge to a quantal response equilibrium in zero-sum self-play"

    def __init__(self, eta: float = 0.1, tau: float = 0.1, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.eta, self.tau = checks.positive("eta", eta), checks.real("tau", tau, 0)

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(Discounted(1 / (1 + self.eta * self.tau), zeros(seat.actions)), self.fixed_step(seat), Entropy())
