"""Hedge: exponential weights.

Source: Freund and Schapire (1997). The update agrees with the `noregret` package; the steps and bounds are from memory.

    y_t = y_{t-1} + v_t - <x_t, v_t>
    x_t = softmax(eta_t y_{t-1})

Guarantee, against anyone, for K actions and payoffs in [-1, 1]:

    anytime         eta_t = sqrt(2 ln K / t)    regret <= 3 sqrt(T ln K / 2)
    a fixed step    eta                         regret <= ln K / eta + eta T / 2
    known horizon   eta = sqrt(2 ln K / T)      regret <= sqrt(2 T ln K)

Anytime steps c times as long turn the 3 into 1 / c + 2 c.
"""

import math
from collections.abc import Sequence

import numpy as np

from fair_envs.agents.parts import (
    AnytimeStep,
    Entropy,
    FixedStep,
    FullInformationLearner,
    Initial,
    Leader,
    Sum,
    checked_eta,
    checked_scale,
)
from fair_envs.kit import Agent, Bound, Game, Numbers, Seat, checks, zeros


def first_step(seat: Seat) -> float:
    """The anytime step of round 1, for the seat's range of payoffs."""
    low, high = seat.payoff_range
    return math.sqrt(8 * math.log(seat.actions)) / (high - low)


def anytime_bound(actions: int, rounds: Numbers, scale: float = 1.0) -> Numbers:
    return (1 / scale + 2 * scale) * np.sqrt(rounds * math.log(actions) / 2)


class Hedge(FullInformationLearner):
    """Exponential weights on every action's payoff.

    Args:
        eta: A fixed step, in place of the tuned ones.
        anytime: Whether the tuned step shrinks as 1 / sqrt(t). If not, it is the best fixed one for the horizon.
        scale: A factor on the step.
    """

    guarantee = "regret <= 3 sqrt(T ln K / 2) against anyone, or sqrt(2 T ln K) with a known horizon"

    def __init__(
        self, eta: float | None = None, anytime: bool = True, *, scale: float = 1.0, initial: Initial = None
    ) -> None:
        super().__init__(initial=initial)
        self.eta, self.scale = checked_eta(eta), checked_scale(scale)
        self.anytime = checks.flag("anytime", anytime)

    @property
    def decays(self) -> bool:
        return self.eta is None and self.anytime

    def refusal(self, seat: Seat) -> str | None:
        if self.eta is None and not self.anytime and seat.horizon is None:
            return "it is tuned to the horizon, which this seat does not know; use anytime=True or give eta"
        return super().refusal(seat)

    def step(self, seat: Seat) -> FixedStep | AnytimeStep:
        if self.decays:
            return AnytimeStep(self.scale * first_step(seat))
        eta = self.fixed_step(seat).eta if self.eta else first_step(seat) / math.sqrt(seat.horizon or 1)
        return FixedStep(self.scale * eta)

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(Sum(zeros(seat.actions)), self.step(seat), Entropy())

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        if self.decays or seat.actions == 1:
            return self.regret_bound(game, anytime_bound(seat.actions, rounds, self.scale))
        eta = self.step(seat).eta
        return self.regret_bound(game, math.log(seat.actions) / eta + eta * rounds / 2)
