"""For independent whole numbers X_1 ... X_n and a function h of their sum: E[h(sum) | X_i = a], for every i and a.

The terms are the leaves of a balanced tree. Going up, a node's law is the convolution of its children's. Coming down,

    worth[left][s] = sum over r of law[right][r] worth[parent][s + r],    worth[root] = h

and likewise on the right. The cost is about 1.25 times the square of the sum's range. Every weight is positive, so
errors do not grow; dividing one term out of the sum's law instead loses all precision by 100 terms.
"""

import collections
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, any_run, copy, fill, fma, kernel, where
from fair_envs.games.full_information.structured import Indices

_NEGLIGIBLE = 1e-30


class Sums(NamedTuple):
    """Several such sums. `law` and `worth` begin with the terms' entries, end to end."""

    merges: Indices  # rows of: where the left child, the right child and the parent start, and the children's lengths
    inner: int  # how many of those, the first ones, make a node that is no root
    roots: Indices  # rows of: start and length
    law: Numbers
    worth: Numbers

    def expect(self, outcomes: Numbers) -> None:
        """From the terms' laws and each sum's h, end to end in `outcomes`, write the terms' worth."""
        law, worth, done = self.law, self.worth, 0
        for row in range(self.inner):
            left, right, parent, m, n = _merge(self.merges, row)
            _convolve(law[left : left + m], law[right : right + n], law[parent : parent + m + n - 1])
        for root in range(len(self.roots)):
            start, length = self.roots[root, 0], self.roots[root, 1]
            copy(outcomes[done : done + length], worth[start : start + length])
            done += length
        for row in range(len(self.merges) - 1, -1, -1):
            left, right, parent, m, n = _merge(self.merges, row)
            _average(law[right : right + n], worth[parent : parent + m + n - 1], worth[left : left + m])
            _average(law[left : left + m], worth[parent : parent + m + n - 1], worth[right : right + n])


class Trees(NamedTuple):
    """The trees of a Sums, without its memory."""

    merges: Indices
    inner: int
    roots: Indices
    size: int

    def sums(self) -> Sums:
        return Sums(self.merges, self.inner, self.roots, zeros(self.size), zeros(self.size))


def planned(lengths: Sequence[Iterable[int]]) -> Trees:
    """The trees for sums whose terms can each take this many values, from 0 up."""
    size, queues = 0, []
    for terms in lengths:
        queues.append(queue := collections.deque[tuple[int, int]]())
        for length in terms:
            queue.append((size, length))
            size += length
    inner, last = list[tuple[int, ...]](), list[tuple[int, ...]]()
    for queue in queues:
        while len(queue) > 1:
            (left, m), (right, n) = queue.popleft(), queue.popleft()
            (inner if queue else last).append((left, right, size, m, n))
            queue.append((size, m + n - 1))
            size += m + n - 1
    roots = np.array([queue[0] for queue in queues], np.int64).reshape(-1, 2)
    return Trees(np.array(inner + last, np.int64).reshape(-1, 5), len(inner), roots, size)


@kernel
def flushed(probability: float) -> float:
    """0 in place of what is too small to matter, whose products would be subnormal and so a hundred times slower."""
    return where(probability < _NEGLIGIBLE, 0.0, probability)


@kernel
def _merge(merges: Indices, row: int) -> tuple[int, int, int, int, int]:
    return merges[row, 0], merges[row, 1], merges[row, 2], merges[row, 3], merges[row, 4]


@kernel
def _add_scaled(weight: float, source: Numbers, out: Numbers) -> None:
    if any_run(weight != 0):
        for s in range(len(out)):
            out[s] = fma(weight, source[s], out[s])


@kernel
def _convolve(left: Numbers, right: Numbers, out: Numbers) -> None:
    fill(out, 0.0)
    for r in range(len(right)):
        _add_scaled(right[r], left, out[r : r + len(left)])
    for s in range(len(out)):
        out[s] = flushed(out[s])


@kernel
def _average(law: Numbers, worth: Numbers, out: Numbers) -> None:
    fill(out, 0.0)
    for r in range(len(law)):
        _add_scaled(law[r], worth[r : r + len(out)], out)
