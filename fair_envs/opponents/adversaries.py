"""Sources of outcomes for partial monitoring that ignore the learner. All but NearBoundary suit any game."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.agents.parts import Constant
from fair_envs.kit import (
    CompiledAgent,
    Numbers,
    Seat,
    Turn,
    checks,
    classify,
    copy,
    one_hot,
    random_distribution,
    unclassifiable,
    uniform,
    where,
    zeros,
)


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
            random_distribution(turn.random, self.probabilities)
        copy(self.probabilities, out)


class RandomFixed(CompiledAgent):
    """Draws one distribution for each run, uniformly from the simplex, and plays it every round."""

    vectorised = True

    def initial_state(self, seat: Seat) -> DrawnOnce:
        return DrawnOnce(zeros(seat.actions))


class Phases(NamedTuple):
    """It goes through so many `phases` in so many `rounds`."""

    strategies: Numbers  # with no rows, each action in turn
    phases: int
    rounds: int

    def strategy(self, turn: Turn, out: Numbers) -> None:
        phase = (int(turn.t) - 1) * self.phases // self.rounds
        if len(self.strategies):
            copy(self.strategies[phase % len(self.strategies)], out)
        else:
            one_hot(phase % len(out), out)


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
        strategies = np.zeros((0, seat.actions)) if self.strategies is None else self.strategies
        if self.period:
            return Phases(strategies, 1, self.period)
        return Phases(strategies, len(strategies) or seat.actions, seat.horizon or 1)


class Straddle(NamedTuple):
    distributions: Numbers
    second_chance: float  # the probability that a run plays the second of them
    coin: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        if turn.t == 1:
            self.coin[0] = uniform(turn.random)
        for i in range(len(out)):
            out[i] = where(self.coin[0] < self.second_chance, self.distributions[1, i], self.distributions[0, i])


class NearBoundary(CompiledAgent):
    """The lower bounds' adversary: i.i.d. outcomes just to one side of the boundary between two actions' cells.

    It steps offset * horizon^-exponent from the boundary, in the sup norm, but never beyond the two cells. Where
    the pair is not locally observable, the actions that are best on the boundary cannot see the step.

    Args:
        offset: The step's size, before the horizon shrinks it.
        exponent: By default that of the game's lower bound: 1/2 if easy, 1/3 if hard, and 0 if hopeless.
        side: 0 or 1, for which of the pair is best. By default each run tosses a coin.
        pair: Two neighbouring actions. By default the first among those that are least observable.
    """

    vectorised = True
    _EXPONENTS = {"easy": 1 / 2, "hard": 1 / 3, "hopeless": 0.0}

    def __init__(
        self,
        offset: float = 1.0,
        exponent: float | None = None,
        side: int | None = None,
        pair: Sequence[int] | None = None,
    ) -> None:
        self.offset = checks.real("offset", offset, 0)
        self.exponent = None if exponent is None else checks.real("exponent", exponent, 0)
        self.side = None if side is None else checks.whole("side", side, 0, 1)
        if pair is not None and np.shape(pair) != (2,):
            raise ValueError(f"pair must be the indices of two actions, not {pair!r}")
        self.pair = None if pair is None else tuple(checks.whole("each action of the pair", a, 0) for a in pair)

    def refusal(self, seat: Seat) -> str | None:
        if seat.loss is None or seat.index != 1:
            return "it chooses the outcomes of a partial-monitoring game, in seat 1"
        if reason := unclassifiable(seat):
            return reason
        if not (neighbors := classify(seat).neighbors):
            return "the game is trivial, so there is no boundary between cells"
        if self.pair and tuple(sorted(self.pair)) not in neighbors:
            return f"the actions {self.pair} are not neighbours; see game.classify().neighbors"
        return None if seat.horizon else "it needs a horizon"

    def distributions(self, seat: Seat) -> Numbers:
        """The outcome distribution of each side, for `game.seat(1, horizon)`."""
        if reason := self.refusal(seat):
            raise ValueError(f"{self!r} cannot take this seat: {reason}")
        verdict = classify(seat)
        exponent = self._EXPONENTS[verdict.kind] if self.exponent is None else self.exponent
        return verdict.straddling(self.pair or verdict.hardest_pair, self.offset * (seat.horizon or 1) ** -exponent)

    def initial_state(self, seat: Seat) -> Straddle:
        return Straddle(self.distributions(seat), 0.5 if self.side is None else float(self.side), zeros(1))
