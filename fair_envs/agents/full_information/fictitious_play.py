"""Fictitious play: the best reply to the past.

Source: Brown (1951), from memory. Round 1 is uniform, or `initial`. After that,

    x_t = the action with the largest sum of v_1, ..., v_{t-1}, the lowest on ties

With three or more players this answers the others' joint history, not the product of their averages.

Guarantee: none. An adversary can make its regret grow linearly.
"""

from typing import NamedTuple

from fair_envs.agents.parts import FullInformationLearner, Sum
from fair_envs.kit import Numbers, Seat, Turn, copy, first_best, per_run, zeros


class FictitiousPlayState(NamedTuple):
    scores: Sum
    first: Numbers

    def begin(self, x: Numbers) -> None:
        copy(x, self.first)

    def strategy(self, turn: Turn, out: Numbers) -> None:
        if turn.t > 1:
            first_best(self.scores.s, out)
        else:
            copy(self.first, out)

    def update(self, turn: Turn) -> None:
        self.scores.update(turn)


class FictitiousPlay(FullInformationLearner):
    """Plays the action that has done best so far."""

    def initial_state(self, seat: Seat) -> FictitiousPlayState:
        return FictitiousPlayState(Sum(zeros(seat.actions)), per_run([1 / seat.actions] * seat.actions))
