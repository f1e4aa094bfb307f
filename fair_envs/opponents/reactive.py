"""Players of a two-action game who answer the last round, as in the iterated prisoner's dilemma.

Action 0 cooperates. Against them external regret misleads, since it holds their answers fixed; see `policy_regret`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.kit import CompiledAgent, Numbers, Seat, Turn, checks, per_run, take


class Reaction(NamedTuple):
    p: Numbers
    cooperating: Numbers  # the probability for the coming round

    def strategy(self, turn: Turn, out: Numbers) -> None:
        out[0], out[1] = self.cooperating[0], 1 - self.cooperating[0]

    def update(self, turn: Turn) -> None:
        self.cooperating[0] = take(self.p, 2 * turn.action + turn.opponent_actions[0])


class MemoryOne(CompiledAgent):
    """Cooperates with a probability that depends on the last round's two actions.

    Args:
        p: That probability after CC, CD, DC and DD, its own action first.
        first: That probability in round 1.
    """

    needs = ("action", "opponent_actions")
    vectorised = True
    is_reactive = True

    def __init__(self, p: ArrayLike, first: float = 1.0) -> None:
        self.p, self.first = checks.table("p", p, 1), checks.real("first", first, 0, 1)
        if len(self.p) != 4 or np.any((self.p < 0) | (self.p > 1)):
            raise ValueError(f"p must be 4 probabilities, for CC, CD, DC and DD, not {p!r}")

    def refusal(self, seat: Seat) -> str | None:
        return None if seat.shape == (2, 2) else "it plays only games of two seats with two actions each"

    def initial_state(self, seat: Seat) -> Reaction:
        return Reaction(self.p, per_run(self.first))


class TitForTat(MemoryOne):
    """Cooperates, and then repeats the other's last action."""

    def __init__(self) -> None:
        super().__init__([1, 0, 1, 0])


class Grim(MemoryOne):
    """Cooperates until either has defected, and never again."""

    def __init__(self) -> None:
        super().__init__([1, 0, 0, 0])


class WinStayLoseShift(MemoryOne):
    """Cooperates, and then changes its action whenever the other has defected."""

    def __init__(self) -> None:
        super().__init__([1, 0, 0, 1])
