"""Fictitious play: the best reply to the past.

Source: Brown (1951), from memory. Round 1 is uniform. After that,

    x_t = the action with the largest sum of v_1, ..., v_{t-1}, the lowest on ties

With three or more players this answers the others' joint history, not the product of their averages.

Guarantee: none. An adversary can make its regret grow linearly.
"""

from typing import NamedTuple

from fair_envs.engine.agent import CompiledAgent
from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, add_advantages, fill, first_best
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat


class FictitiousPlayState(NamedTuple):
    regrets: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        if turn.t > 1:
            first_best(self.regrets, out)
        else:
            fill(out, 1 / len(out))

    def update(self, turn: Turn) -> None:
        add_advantages(turn.strategy, turn.payoffs, self.regrets)


class FictitiousPlay(CompiledAgent):
    """Plays the action that has done best so far."""

    needs = ("payoffs",)
    vectorised = True

    def initial_state(self, seat: Seat) -> FictitiousPlayState:
        return FictitiousPlayState(zeros(seat.actions))
