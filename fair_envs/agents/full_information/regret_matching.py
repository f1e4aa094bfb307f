"""Regret matching and its two variants, which need no step.

Sources: Hart and Mas-Colell (2000); Tammelin (2014) for RM+; Farina, Kroer and Sandholm (2021) for predictive RM+.
The updates agree with the `noregret` package; the bounds are from memory.

With g_t = v_t - <x_t, v_t>, each plays the positive part of a vector, normalised, or uniformly if nothing in it is
positive:

    RM     y_{t-1}             y_t = y_{t-1} + g_t            regret <= 2 sqrt(K T)
    RM+    z_{t-1}             z_t = max(0, z_{t-1} + g_t)    regret <= 2 sqrt(K T)
    PRM+   z_{t-1} + g_{t-1}                                  regret <= sqrt(2 sum_t |g_t - g_{t-1}|^2)

The bounds hold against anyone, for payoffs in [-1, 1]. The last depends on the run, so it is not drawn.
"""

from collections.abc import Sequence

import numpy as np

from fair_envs.agents.parts import Clipped, FullInformationLearner, Leader, Matching, Sum, optimistic
from fair_envs.kit import Agent, Bound, Game, Numbers, Seat, zeros


class RegretMatching(FullInformationLearner):
    """Plays each action in proportion to its positive regret."""

    guarantee = "regret <= 2 sqrt(K T) against anyone"

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(Sum(zeros(seat.actions)), self.fixed_step(seat), Matching())

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        return self.regret_bound(game, 2 * np.sqrt(seat.actions * rounds))


class RegretMatchingPlus(RegretMatching):
    """Regret matching that forgets negative regret."""

    guarantee, bound = RegretMatching.guarantee, RegretMatching.bound

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(Clipped(zeros(seat.actions)), self.fixed_step(seat), Matching())


class PredictiveRegretMatchingPlus(RegretMatchingPlus):
    """Regret matching plus that expects the last round to repeat."""

    guarantee = "regret <= sqrt(2 sum of squared changes in the advantages) against anyone"

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(optimistic(seat, least=0.0), self.fixed_step(seat), Matching())
