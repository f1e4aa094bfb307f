"""Opponents that know the payoffs."""

import math
from typing import NamedTuple

from fair_envs.agents.parts import AnytimeStep, Entropy, Leader
from fair_envs.kit import CompiledAgent, Numbers, Seat, Turn, copy, first_best, zeros


class TrueGains(NamedTuple):
    s: Numbers

    def update(self, turn: Turn) -> None:
        for a in range(len(self.s)):
            self.s[a] += turn.true_payoffs[a]


class InformedHedge(CompiledAgent):
    """Hedge on the true mean payoffs against the actions submitted so far.

    With n actions and gains in [0, 1], q_t is proportional to exp(2 sqrt(ln n / t) x total gain). In a fair
    zero-sum game that keeps the other seat's `realised_regret` above -sqrt(T ln n) on every run. The design is ours.
    """

    needs = ("true_payoffs",)
    informed = True
    vectorised = True
    guarantee = "holds the other seat's realised Nash regret above -sqrt(T ln n)"

    def initial_state(self, seat: Seat) -> Leader:
        low, high = seat.payoff_range
        step = AnytimeStep(2 * math.sqrt(math.log(seat.actions)) / (high - low))
        return Leader(TrueGains(zeros(seat.actions)), step, Entropy())


class BestResponseState(NamedTuple):
    def strategy(self, turn: Turn, out: Numbers) -> None:
        first_best(turn.current_payoffs, out)


class BestResponse(CompiledAgent):
    """Sees the others' current mixed strategies and plays the best action against them, the lowest on ties.

    Against it, Nash regret equals exploitability.
    """

    needs = ("current_payoffs",)
    informed = True
    vectorised = True

    def initial_state(self, seat: Seat) -> BestResponseState:
        return BestResponseState()


class EquilibriumState(NamedTuple):
    def strategy(self, turn: Turn, out: Numbers) -> None:
        copy(turn.equilibrium, out)


class Equilibrium(CompiledAgent):
    """Plays its seat's equilibrium strategy."""

    needs = ("equilibrium",)
    informed = True
    vectorised = True

    def initial_state(self, seat: Seat) -> EquilibriumState:
        return EquilibriumState()
