"""Finding the distinct observations among many, so that a network evaluates each once.

Bandit feedback has few: 19 in a 3x3 game. A hash proposes an earlier one, and an exact comparison decides.
"""

from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.rl.network import Integers, Singles, padded
from fair_envs.kit import Call, Numbers, fma, lean, private

_CELLS, _PRIME = 512, 509
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits


def hashing(observation: Any, key: Any) -> Call:
    """The step that writes an observation's key, for all runs at once."""
    return Call(_hash, observation, np.array([pow(2, k, _PRIME) for k in range(len(observation))], np.float64), key)


def _hash(observation: Numbers, multipliers: Numbers, key: Numbers) -> None:
    value = 0.0
    for k in range(len(observation)):
        value = fma(observation[k], multipliers[k], value)
    key[0] = value + _ROUNDER


@lean
def cell_of(key: float) -> int:
    return np.float64(key).view(np.int64) & (_CELLS - 1)  # type: ignore[return-value]


class Distinct(NamedTuple):
    """`held[0]` observations, as padded rows. Setting that to 0 empties it."""

    rows: Singles
    held: Integers
    table: Integers  # for each cell, 1 + the latest row that was put there

    @classmethod
    def of(cls, most: int, size: int) -> Distinct:
        return cls(private(np.float32, most * padded(size)), private(np.int64, 1), private(np.int64, _CELLS))

    @lean
    def place(self, observation: Any, cell: int) -> int:
        """The observation's row, which is added if none is found. The caller sees to it that there is room."""
        width, row = padded(len(observation)), self.table[np.uint64(cell)] - 1
        if 0 <= row < self.held[0]:
            k = 0
            while k < len(observation) and self.rows[np.uint64(row * width + k)] == np.float32(observation[k]):
                k += 1
            if k == len(observation):
                return row
        row = self.held[0]
        self.table[np.uint64(cell)] = self.held[0] = row + 1
        for k in range(len(observation)):
            self.rows[np.uint64(row * width + k)] = observation[k]
        return row
