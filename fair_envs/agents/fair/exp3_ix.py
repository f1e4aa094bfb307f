"""Exp3-IX: exponential weights on implicitly explored loss estimates.

Source: Neu, "Explore no more" (NeurIPS 2015), from memory; the anytime step and the use of the floor are ours.

    eta_t = sqrt(ln m / (m t))
    x_t   proportional to exp(-eta_t H)
    H[i] += (1 - r) / (p_i + eta_t / 2)     for the executed action i, whose probability p_i includes the floor

Guarantee (our derivation, in bandit.py): against any opponent, with rewards in [0, 1],
E[Nash regret] <= 3 sqrt(m T ln m).
"""

import math
from collections.abc import Sequence

import numpy as np

from fair_envs.agents.fair.bandit import BanditLearner
from fair_envs.agents.parts import AnytimeStep, Entropy, Leader, importance_weighted
from fair_envs.kit import Agent, Bound, Game, Numbers, Seat


class Exp3IX(BanditLearner):
    """Exponential weights for bandit feedback, with implicit exploration."""

    guarantee = "E[Nash regret] <= 3 sqrt(m T ln m) against anyone, for rewards in [0, 1]"

    def initial_state(self, seat: Seat) -> Leader:
        eta = math.sqrt(math.log(seat.actions) / seat.actions)
        return Leader(importance_weighted(seat, gamma=AnytimeStep(eta / 2)), AnytimeStep(eta), Entropy())

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        return self.nash_bound(game, seat, 3 * np.sqrt(seat.actions * rounds * math.log(seat.actions)))
