"""What learners that weigh every pair of a group and an expert have in common.

Such a learner keeps R(k, i), its regret against expert i on group k, and gives the pair a weight W(k, i). Playing
expert i in proportion to the sum of W(k, i) over the round's groups makes the weighted regret of the round 0,
whatever the losses are.
"""

from fair_envs.engine.agent import CompiledAgent
from fair_envs.engine.numerics import Numbers, dot, kernel
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat


class PairLearner(CompiledAgent):
    needs = ("payoffs", "groups")
    vectorised = True

    def refusal(self, seat: Seat) -> str | None:
        return None if seat.groups else "it needs groups, and the seat has none"


def loss_per_payoff(seat: Seat) -> float:
    low, high = seat.payoff_range
    return 1 / (high - low)


@kernel
def round_regrets(turn: Turn, slope: float, out: Numbers) -> None:
    """The expected loss minus each expert's, in [-1, 1]."""
    expected = dot(turn.strategy, turn.payoffs)
    for i in range(len(out)):
        out[i] = slope * (turn.payoffs[i] - expected)


@kernel
def active_count(turn: Turn) -> int:
    return int(turn.active[0])


@kernel
def active_group(turn: Turn, place: int) -> int:
    """A group that the round may be in. Among runs side by side, `turn.groups` says in which of them it is."""
    return int(turn.active[place + 1])
