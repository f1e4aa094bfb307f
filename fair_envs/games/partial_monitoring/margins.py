"""Margins, and how they compare with the tolerance.

A margin is the largest value that min_r <rows[r], u> takes over a polytope of distributions u: the value of a
matrix game against the polytope's corners. Floats bracket it, which nearly always decides. What is left is solved
in fractions, on the few rows and corners that matter. So no verdict ever rests on rounding.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs.engine.numerics import Numbers, compiled
from fair_envs.games.minimax import solve_exactly
from fair_envs.games.partial_monitoring.matrices import Codes
from fair_envs.games.simplex import FLOAT_TOLERANCE, Simplex, run_simplex

#: An array of Python's integers or fractions.
type Exact = NDArray[np.object_]

CLOSE = 1000  # a margin within this many tolerances is a close call
ROUNDING = 1e-11  # above any error in a float margin, for losses that span 1


def as_integers(fractions: Any) -> tuple[Exact, int]:
    """Numerators over the least common denominator, and that denominator."""
    values = np.asarray(fractions, dtype=object)
    denominator = math.lcm(*{value.denominator for value in values.flat})
    numerators = [value.numerator * (denominator // value.denominator) for value in values.flat]
    return np.array(numerators, dtype=object).reshape(values.shape), denominator


class Judge:
    """Compares margins with the tolerance, and remembers whether any was a close call."""

    def __init__(self, tolerance: Fraction) -> None:
        self.tolerance, self.had_close_call = tolerance, False

    def sign(self, margin: Any) -> int:
        if abs(margin) <= self.tolerance:
            return 0
        self.had_close_call |= abs(margin) <= CLOSE * self.tolerance
        return 1 if margin > 0 else -1


class Slice(NamedTuple):
    """The distributions u with <normal, u> = 0. Corner k mixes outcomes first[k] and second[k], or is one outcome."""

    normal: Exact
    first: Codes
    second: Codes

    @classmethod
    def of(cls, normal: Exact) -> Slice:
        (above,), (below,), (level,) = (normal > 0).nonzero(), (normal < 0).nonzero(), (normal == 0).nonzero()
        first, second = above.repeat(len(below)), below[None].repeat(len(above), axis=0).ravel()
        return cls(normal, np.concatenate([level, first]), np.concatenate([level, second]))

    def corner(self, k: int) -> Exact:
        i, j, point = self.first[k], self.second[k], np.zeros(len(self.normal), object)
        point[j] = Fraction(self.normal[i], self.normal[i] - self.normal[j]) if i != j else 0
        point[i] = Fraction(1 - point[j])
        return point

    def centre(self) -> Exact:
        """A point of the slice that gives every outcome some probability."""
        normal = self.normal
        above, below = normal[normal > 0].sum(), -normal[normal < 0].sum()
        weights = [2 * below if entry > 0 else 2 * above if entry < 0 else above + below for entry in normal]
        return np.array(weights, dtype=object) * Fraction(1, sum(weights))

    def heights(self, function: Exact) -> Exact:
        """A linear function's value at each corner, each times a positive number of its own."""
        up, down = self.normal[self.first], -self.normal[self.second]
        return function[self.first] * np.where(up == 0, 1, down) + function[self.second] * up


def _bracket(rows: Numbers, normal: Numbers, first: Codes, second: Codes) -> tuple[float, float, Numbers, Numbers]:
    """Bounds on the margin for rows in [-1, 1], and the weights on rows and on corners that prove them."""
    m, n = len(rows), len(first)
    matrix = np.empty((m, n))
    for k in range(n):
        i, j = first[k], second[k]
        share = normal[i] / (normal[i] - normal[j]) if i != j else 0.0
        for r in range(m):
            matrix[r, k] = (1 - rows[r, i] * (1 - share) - rows[r, j] * share) / 2
    simplex = Simplex(np.empty((m + 1, n + 1)), np.empty(m + n), np.empty(m), np.empty(n))
    run_simplex(matrix, simplex, FLOAT_TOLERANCE)
    conceded, gained = np.zeros(m), np.zeros(n)
    for r in range(m):
        for k in range(n):
            conceded[r] += matrix[r, k] * simplex.column[k]
            gained[k] += matrix[r, k] * simplex.row[r]
    return 1 - 2 * conceded.max(), 1 - 2 * gained.min(), simplex.row, simplex.column


class Margin:
    """The margin of action a over some `rivals`, on a slice. `floats` is `loss` over `span`, in [0, 1]."""

    def __init__(self, loss: Exact, floats: Numbers, span: int, a: int, rivals: Codes, region: Slice) -> None:
        self._loss, self._span, self._a, self._rivals, self._region = loss, span, a, rivals, region
        normal = (region.normal / (abs(region.normal).max() or 1)).astype(np.float64)
        bracket = compiled(_bracket)(floats[rivals] - floats[a], normal, region.first, region.second)
        self._low, self._high, *self._weights = bracket

    def sign(self, judge: Judge, tolerance: float) -> int:
        """`tolerance` is the judge's, over the span."""
        low, high = self._low - ROUNDING, self._high + ROUNDING
        if low > CLOSE * tolerance or high < -CLOSE * tolerance:
            return 1 if low > 0 else -1
        return 0 if -tolerance <= low and high <= tolerance else judge.sign(self.solve()[0])

    def solve(self) -> tuple[Fraction, Exact]:
        """The exact margin, and a distribution that attains it. Each pass adds a row or corner that does better."""
        region, rows = self._region, self._loss[self._rivals] - self._loss[self._a]
        used_rows, used_corners = ((weights > 0).nonzero()[0].tolist() or [0] for weights in self._weights)
        while True:
            corners = np.array([region.corner(k) for k in used_corners])
            outcomes = np.flatnonzero(corners.any(axis=0))
            game = rows[np.ix_(used_rows, outcomes)] @ corners[:, outcomes].T
            on_rows, on_corners = solve_exactly((1 - game * Fraction(1, self._span)) / 2)
            value, point = on_rows @ game @ on_corners, on_corners @ corners
            numerators, denominator = as_integers(point[outcomes])
            leads = rows[:, outcomes] @ numerators
            mixture, _ = as_integers([*on_rows, value])
            heights = region.heights(mixture[:-1] @ rows[used_rows] - mixture[-1])
            if leads.min() < value * denominator:
                used_rows.append(int(leads.argmin()))
            elif heights.max() > 0:
                used_corners.append(int(heights.argmax()))
            else:
                return value, point
