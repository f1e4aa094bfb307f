"""Optimistic Hedge: exponential weights that count the last round twice.

Source: Daskalakis, Fishelson and Golowich, "Near-Optimal No-Regret Learning in General Games" (arXiv 2108.06924).

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t
    x_t = softmax(eta (y_{t-1} + g_{t-1}))

Guarantee: when all N players run it with eta <= 1 / (C N ln^4 T), regret <= ln K / eta + C' ln T. The paper
gives no value for C or C', so there is no bound to draw, and the default step is our choice.
"""

from typing import NamedTuple

from fair_envs import checks
from fair_envs.engine.agent import CompiledAgent
from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, dot, kernel, softmax_into
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat


class Optimism(NamedTuple):
    """What learners keep that expect the last round to repeat."""

    eta: float
    regrets: Numbers  # y_t
    scores: Numbers  # eta (y_t + g_t)


def optimism(eta: float, seat: Seat) -> Optimism:
    return Optimism(eta, zeros(seat.actions), zeros(seat.actions))


@kernel
def count_twice(memory: Optimism, turn: Turn) -> None:
    gained = dot(turn.strategy, turn.payoffs)
    for a in range(len(memory.regrets)):
        advantage = turn.payoffs[a] - gained
        regret = memory.regrets[a] = memory.regrets[a] + advantage
        memory.scores[a] = memory.eta * (regret + advantage)


class OptimisticHedgeState(NamedTuple):
    memory: Optimism

    def strategy(self, turn: Turn, out: Numbers) -> None:
        softmax_into(self.memory.scores, out)

    def update(self, turn: Turn) -> None:
        count_twice(self.memory, turn)


class OptimisticHedge(CompiledAgent):
    """Hedge that expects the last round to repeat, with the fixed step `eta`."""

    needs = ("payoffs",)
    vectorised = True
    guarantee = "regret O(N ln K ln^4 T) in self-play, at a small enough step"

    def __init__(self, eta: float = 0.25) -> None:
        self.eta = checks.positive("eta", eta)

    def initial_state(self, seat: Seat) -> OptimisticHedgeState:
        return OptimisticHedgeState(optimism(self.eta, seat))
