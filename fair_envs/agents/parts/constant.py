"""The state of a player that never learns."""

from typing import NamedTuple

from fair_envs.kit import Numbers, Turn, copy


class Constant(NamedTuple):
    probabilities: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        copy(self.probabilities, out)
