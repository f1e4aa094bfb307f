"""Tsallis-INF: following the leader, regularised by the 1/2-Tsallis entropy.

Source: Zimmert and Seldin (JMLR 2021), from memory; in games, Ito, Luo, Tsuchiya and Wu (arXiv 2502.17625).

    eta_t = 2 / sqrt(t)
    x_t[a] = 4 / (eta_t (H[a] - z))^2,   with z < min H such that x_t sums to 1
    H[i] += (1 - r) / p_i                for the executed action i, whose probability p_i includes the floor

Guarantee (our derivation for the floor, in docs/fair_zero_sum.md): against any opponent, with rewards in
[0, 1], E[Nash regret] <= 4 sqrt(m T).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.fair.bandit import LossScale, has_bounded_nash_regret, loss_of, loss_scale
from fair_envs.engine.agent import Agent, Bound, CompiledAgent
from fair_envs.engine.game import Game
from fair_envs.engine.memory import per_run, zeros
from fair_envs.engine.numerics import Numbers, add_at, any_run, dot, maximum, minimum, scale, where
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat


class TsallisINFState(NamedTuple):
    scale: LossScale
    losses: Numbers
    depth: Numbers  # min H - z, in units of sqrt(t); it lies in [1, sqrt(m)] and changes slowly

    def strategy(self, turn: Turn, out: Numbers) -> None:
        least = self.losses[0]
        for a in range(1, len(out)):
            least = minimum(least, self.losses[a])
        half_eta, depth, mass = 1 / math.sqrt(turn.t), self.depth[0], 1.0
        for _ in range(50):
            for a in range(len(out)):
                out[a] = 1 / (half_eta * (self.losses[a] - least) + depth)  # sqrt(x[a])
            mass, slope = dot(out, out), 0.0
            for a in range(len(out)):
                slope += out[a] * out[a] * out[a]
            unsettled = abs(mass - 1) > 1e-10
            if not any_run(unsettled):
                break
            # Newton's step on mass^(-1/2), which is nearly linear in z. Settled runs stay as they are.
            depth = where(unsettled, maximum(1.0, depth + mass * (math.sqrt(mass) - 1) / slope), depth)
        self.depth[0] = depth
        for a in range(len(out)):
            out[a] *= out[a]
        scale(out, 1 / mass)

    def update(self, turn: Turn) -> None:
        add_at(self.losses, turn.action, loss_of(turn.reward, self.scale) / turn.probability)


class TsallisINF(CompiledAgent):
    """The bandit learner with the optimal sqrt(m T) rate. It has no settings."""

    needs = ("action", "probability", "reward")
    vectorised = True
    guarantee = "E[Nash regret] <= 4 sqrt(m T) against anyone, for rewards in [0, 1]"

    def initial_state(self, seat: Seat) -> TsallisINFState:
        return TsallisINFState(loss_scale(seat), zeros(seat.actions), per_run(math.sqrt(seat.actions)))

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        if not has_bounded_nash_regret(game, seat):
            return None
        return Bound(4 * np.sqrt(seat.actions * rounds), in_expectation=True)
