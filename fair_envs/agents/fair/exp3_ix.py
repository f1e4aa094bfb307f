"""Exp3-IX: exponential weights on implicitly explored loss estimates.

Source: Neu, "Explore no more" (NeurIPS 2015), from memory; the anytime step and the use of the floor are ours.

    eta_t = c sqrt(ln m / (m t))            with c the `scale`
    x_t   proportional to exp(-eta_t H)
    H[i] += (1 - r) / (p_i + eta_t / 2)     for the executed action i, whose probability p_i includes the floor

Guarantee (our derivation, in bandit.py): against any opponent, with rewards in [0, 1],
E[Nash regret] <= (1 / c + 2 c) sqrt(m T ln m).
"""

import math
from collections.abc import Sequence

import numpy as np

from fair_envs.agents.fair.bandit import BanditLearner
from fair_envs.agents.parts import (
    AnytimeStep,
    Entropy,
    FixedStep,
    Leader,
    checked_eta,
    checked_scale,
    importance_weighted,
)
from fair_envs.kit import Agent, Bound, Game, Numbers, Seat, checks


class Exp3IX(BanditLearner):
    """Exponential weights for bandit feedback, with implicit exploration.

    Args:
        eta: A fixed step, in place of sqrt(ln m / (m t)). No bound is then reported.
        gamma: A fixed implicit exploration, in place of half the step. No bound is then reported.
        scale: A factor on the step.
    """

    guarantee = "E[Nash regret] <= 3 sqrt(m T ln m) against anyone, for rewards in [0, 1]"

    def __init__(self, eta: float | None = None, gamma: float | None = None, *, scale: float = 1.0) -> None:
        self.eta, self.scale = checked_eta(eta), checked_scale(scale)
        self.gamma = None if gamma is None else checks.real("gamma", gamma, 0)

    def initial_state(self, seat: Seat) -> Leader:
        step = FixedStep if self.eta else AnytimeStep
        eta = self.scale * (self.eta or math.sqrt(math.log(seat.actions) / seat.actions))
        gamma = step(eta / 2) if self.gamma is None else FixedStep(self.gamma)
        return Leader(importance_weighted(seat, gamma), step(eta), Entropy())

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        if self.eta or self.gamma is not None:
            return None
        factor = 1 / self.scale + 2 * self.scale
        return self.nash_bound(game, seat, factor * np.sqrt(seat.actions * rounds * math.log(seat.actions)))
