"""Exp3-IX: exponential weights on implicitly explored loss estimates.

Source: Neu, "Explore no more" (NeurIPS 2015), from memory; the anytime step and the use of the floor are ours.

    eta_t = sqrt(ln m / (m t))
    x_t   proportional to exp(-eta_t H)
    H[i] += (1 - r) / (p_i + eta_t / 2)     for the executed action i, whose probability p_i includes the floor

Guarantee (our derivation, in docs/fair_zero_sum.md): against any opponent, with rewards in [0, 1],
E[Nash regret] <= 3 sqrt(m T ln m).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.fair.bandit import LossScale, has_bounded_nash_regret, loss_of, loss_scale
from fair_envs.engine.agent import Agent, Bound, CompiledAgent
from fair_envs.engine.game import Game
from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, add_at, softmax
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat


class Exp3IXState(NamedTuple):
    rate: float
    scale: LossScale
    losses: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        eta = self.rate / math.sqrt(turn.t)
        for a in range(len(out)):
            out[a] = -eta * self.losses[a]
        softmax(out)

    def update(self, turn: Turn) -> None:
        eta = self.rate / math.sqrt(turn.t)
        add_at(self.losses, turn.action, loss_of(turn.reward, self.scale) / (turn.probability + eta / 2))


class Exp3IX(CompiledAgent):
    """Exponential weights for bandit feedback, with implicit exploration."""

    needs = ("action", "probability", "reward")
    vectorised = True
    guarantee = "E[Nash regret] <= 3 sqrt(m T ln m) against anyone, for rewards in [0, 1]"

    def initial_state(self, seat: Seat) -> Exp3IXState:
        return Exp3IXState(math.sqrt(math.log(seat.actions) / seat.actions), loss_scale(seat), zeros(seat.actions))

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        if not has_bounded_nash_regret(game, seat):
            return None
        return Bound(3 * np.sqrt(seat.actions * rounds * math.log(seat.actions)), in_expectation=True)
