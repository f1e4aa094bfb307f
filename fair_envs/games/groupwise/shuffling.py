"""A random order of the rows that needs no memory, so that many runs can each shuffle a long table.

A Feistel network permutes the cells of a square that has at least as many cells as there are rows. Following it from a
round's number until it lands on a row (cycle walking) permutes the rows.
"""

import math

import numpy as np

from fair_envs.engine.numerics import Numbers, kernel, uniform

_PASSES = 8
_LEAST_SIDE = 32  # a smaller network favours some orders


@kernel
def draw_key(t: float, random: Numbers, key: Numbers) -> None:
    if t == 1:
        key[0] = uniform(random)


@kernel
def shuffled_rows(t: float, rows: int, keys: Numbers, out: Numbers) -> None:
    """The row of round t under each run's key. Both arrays are shaped (1, runs)."""
    side = max(_LEAST_SIDE, int(math.sqrt(rows)) + 1)
    for run in range(keys.shape[1]):
        key = np.uint64(keys[0, run] * 2.0**52)
        left, right = divmod((int(t) - 1) % rows, side)
        while True:
            for step in range(_PASSES):
                moved = left + _scattered(key, step * side + right, side)
                left, right = right, moved - side if moved >= side else moved
            if left * side + right < rows:
                break
        out[0, run] = left * side + right


@kernel
def _scattered(key: np.uint64, position: int, side: int) -> int:
    """A number below `side`, from a multiply-and-shift hash."""
    word = key + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    word = (word ^ (word >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64((word >> np.uint64(32)) * np.uint64(side) >> np.uint64(32))  # type: ignore[return-value]
