"""What learners that weigh every pair of a group and an expert have in common.

Such a learner keeps R(k, i), its regret against expert i on group k, and gives the pair a weight W(k, i). Playing
expert i in proportion to the sum of W(k, i) over the round's groups makes the weighted regret of the round 0,
whatever the losses are.
"""

from typing import NamedTuple

from fair_envs.agents.parts import credit_advantages
from fair_envs.kit import CompiledAgent, Numbers, Seat, Turn, kernel


class PairLearner(CompiledAgent):
    needs = ("payoffs", "groups")
    vectorised = True

    def refusal(self, seat: Seat) -> str | None:
        return None if seat.groups else "it needs groups, and the seat has none"


class RoundRegrets(NamedTuple):
    """s = the expected loss minus each expert's, in [-1, 1]."""

    slope: float
    s: Numbers

    def credit(self, i: int, g: float) -> None:
        self.s[i] = self.slope * g


def loss_per_payoff(seat: Seat) -> float:
    low, high = seat.payoff_range
    return 1 / (high - low)


@kernel
def add_round(turn: Turn, slope: float, latest: Numbers, regret: Numbers, movement: Numbers | None) -> None:
    """Add the round's regrets to R, and their sizes to D if it is kept, in each of the round's groups."""
    credit_advantages(RoundRegrets(slope, latest), turn.strategy, turn.payoffs)
    for place in range(active_count(turn)):
        k = active_group(turn, place)
        member = turn.groups[k]
        for i in range(len(latest)):
            regret[k, i] += member * latest[i]
            if movement is not None:
                movement[k, i] += member * abs(latest[i])


@kernel
def active_count(turn: Turn) -> int:
    return int(turn.active[0])


@kernel
def active_group(turn: Turn, place: int) -> int:
    """A group that the round may be in. Among runs side by side, `turn.groups` says in which of them it is."""
    return int(turn.active[place + 1])
