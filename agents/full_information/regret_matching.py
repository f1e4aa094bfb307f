"""Regret matching and its two variants, which need no step.

Sources, from memory: Hart and Mas-Colell (2000); Tammelin (2014) for RM+; Farina, Kroer and Sandholm (2021) for
predictive RM+. With g_t = v_t - <x_t, v_t>, each plays the positive part of a vector, normalised, or uniformly
if nothing in it is positive:

    RM     y_{t-1}             y_t = y_{t-1} + g_t            regret <= 2 sqrt(K T)
    RM+    z_{t-1}             z_t = max(0, z_{t-1} + g_t)    regret <= 2 sqrt(K T)
    PRM+   z_{t-1} + g_{t-1}                                  regret <= sqrt(2 sum_t |g_t - g_{t-1}|^2)

The bounds hold against anyone, for payoffs in [-1, 1]. The last depends on the run, so it is not drawn.
"""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from agents.full_information.guarantees import regret_bound
from fair_envs.engine.agent import Agent, Bound, CompiledAgent
from fair_envs.engine.game import Game
from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, copy, dot, fma, maximum, normalise_positive
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat


class RegretMatchingState(NamedTuple):
    least: float
    optimism: float
    regrets: Numbers
    scores: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        copy(self.scores, out)
        normalise_positive(out)

    def update(self, turn: Turn) -> None:
        gained = dot(turn.strategy, turn.payoffs)
        for a in range(len(self.regrets)):
            advantage = turn.payoffs[a] - gained
            regret = self.regrets[a] = maximum(self.least, self.regrets[a] + advantage)
            self.scores[a] = fma(self.optimism, advantage, regret)


class RegretMatching(CompiledAgent):
    """Plays each action in proportion to its positive regret."""

    needs = ("payoffs",)
    vectorised = True
    guarantee = "regret <= 2 sqrt(K T) against anyone"
    least_regret: ClassVar[float] = -math.inf
    optimism: ClassVar[float] = 0.0

    def initial_state(self, seat: Seat) -> RegretMatchingState:
        return RegretMatchingState(self.least_regret, self.optimism, zeros(seat.actions), zeros(seat.actions))

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        return regret_bound(game, 2 * np.sqrt(seat.actions * rounds))


class RegretMatchingPlus(RegretMatching):
    """Regret matching that forgets negative regret."""

    guarantee = RegretMatching.guarantee
    bound = RegretMatching.bound
    least_regret = 0.0


class PredictiveRegretMatchingPlus(RegretMatchingPlus):
    """Regret matching plus that expects the last round to repeat."""

    guarantee = "regret <= sqrt(2 sum of squared changes in the advantages) against anyone"
    optimism = 1.0
