"""Tsallis-INF: following the leader, regularised by the 1/2-Tsallis entropy.

Source: Zimmert and Seldin (JMLR 2021), with the rule and the step as SMPyBandits 0.9.7 states them; in games, Ito,
Luo, Tsuchiya and Wu (arXiv 2502.17625).

    eta_t = 2 c / sqrt(t)                with c the `scale`
    x_t[a] = 4 / (eta_t (H[a] - z))^2,   with z < min H such that x_t sums to 1
    H[i] += (1 - r) / p_i                for the executed action i, whose probability p_i includes the floor

Guarantee (our derivation for the floor, in bandit.py): against any opponent, with rewards in
[0, 1], E[Nash regret] <= 2 (1 / c + c) sqrt(m T).
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.fair.bandit import BanditLearner
from fair_envs.agents.parts import (
    AnytimeStep,
    FixedStep,
    Leader,
    checked_eta,
    checked_scale,
    importance_weighted,
    newton,
)
from fair_envs.kit import Agent, Bound, Game, Numbers, Seat, dot, largest, maximum, per_run, scale


class TsallisEntropy(NamedTuple):
    """x[a] = 1 / (eta (max s - s[a]) + z)^2, so its step is half the paper's."""

    z: Numbers  # in the last round; it lies in [1, sqrt(m)] and changes slowly

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        self.z[0], mass = newton(self, self.z[0], eta, s, largest(s), x)
        for a in range(len(x)):
            x[a] *= x[a]
        scale(x, 1 / mass)

    def refine(self, z: float, eta: float, s: Numbers, top: float, x: Numbers) -> tuple[Any, ...]:
        for a in range(len(x)):
            x[a] = 1 / (eta * (top - s[a]) + z)  # until it settles, the square root of x[a]
        mass, slope = dot(x, x), 0.0
        for a in range(len(x)):
            slope += x[a] * x[a] * x[a]
        # The step is on mass^(-1/2), which is nearly linear in z.
        return maximum(1.0, z + mass * (math.sqrt(mass) - 1) / slope), abs(mass - 1), 1e-10, mass


class TsallisINF(BanditLearner):
    """The bandit learner with the optimal sqrt(m T) rate.

    Args:
        eta: A fixed step, in place of 2 / sqrt(t). No bound is then reported.
        scale: A factor on the step.
    """

    guarantee = "E[Nash regret] <= 4 sqrt(m T) against anyone, for rewards in [0, 1]"

    def __init__(self, eta: float | None = None, *, scale: float = 1.0) -> None:
        self.eta, self.scale = checked_eta(eta), checked_scale(scale)

    def initial_state(self, seat: Seat) -> Leader:
        regulariser = TsallisEntropy(per_run(math.sqrt(seat.actions)))
        step = FixedStep(self.scale * self.eta / 2) if self.eta else AnytimeStep(self.scale)
        return Leader(importance_weighted(seat, gamma=FixedStep(0.0)), step, regulariser)

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        factor = 2 * (1 / self.scale + self.scale)
        return None if self.eta else self.nash_bound(game, seat, factor * np.sqrt(seat.actions * rounds))
