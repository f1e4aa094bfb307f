"""Sources of outcomes for partial monitoring that ignore the learner. All but NearBoundary suit any game."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fair_envs import checks
from fair_envs.engine.agent import CompiledAgent
from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, copy, log, normalise_positive, uniform
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat
from fair_envs.opponents.scripted import Constant


class Zipf(CompiledAgent):
    """Plays action i in proportion to 1 / (i + 1)^2: 0.8 and 0.2 for two. Unlike uniform play it seldom makes ties."""

    vectorised = True

    def initial_state(self, seat: Seat) -> Constant:
        weights = 1 / np.arange(1, seat.actions + 1) ** 2
        return Constant(weights / weights.sum())


class DrawnOnce(NamedTuple):
    probabilities: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        if turn.t == 1:
            for a in range(len(out)):
                self.probabilities[a] = -log(1 - uniform(turn.random))
            normalise_positive(self.probabilities)
        copy(self.probabilities, out)


class RandomFixed(CompiledAgent):
    """Draws one distribution for each run, uniformly from the simplex, and plays it every round."""

    vectorised = True

    def initial_state(self, seat: Seat) -> DrawnOnce:
        return DrawnOnce(zeros(seat.actions))


class Phases(NamedTuple):
    strategies: Numbers
    period: int

    def strategy(self, turn: Turn, out: Numbers) -> None:
        copy(self.strategies[(int(turn.t) - 1) // self.period % len(self.strategies)], out)


class Switching(CompiledAgent):
    """Plays each of some distributions for `period` rounds, and then starts over.

    Args:
        strategies: The distributions, one a row. By default each action in turn.
        period: By default the horizon is shared evenly, so that each distribution is played once.
    """

    vectorised = True

    def __init__(self, strategies: ArrayLike | None = None, period: int | None = None) -> None:
        self.strategies: Numbers | None = None
        if strategies is not None:
            rows = enumerate(checks.table("Switching's strategies", strategies, 2))
            self.strategies = np.array([checks.distribution(f"Switching's strategies[{k}]", row) for k, row in rows])
        self.period = None if period is None else checks.whole("period", period, most=checks.MAX_ROUNDS)

    def refusal(self, seat: Seat) -> str | None:
        if self.strategies is not None and self.strategies.shape[1] != seat.actions:
            return f"its strategies have {self.strategies.shape[1]} entries, and the seat has {seat.actions} actions"
        return None if self.period or seat.horizon else "it needs a period, or a horizon to divide"

    def initial_state(self, seat: Seat) -> Phases:
        strategies = np.eye(seat.actions) if self.strategies is None else self.strategies
        return Phases(strategies, self.period or -(-(seat.horizon or 1) // len(strategies)))
