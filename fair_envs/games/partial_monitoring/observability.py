"""Which loss differences a set of actions can estimate, and with which estimators.

An estimator gives each of the actions' signals a value, such that for every outcome the values of the signals
that it shows add up to the difference.
"""

import functools
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.games.partial_monitoring.margins import Exact
from fair_envs.games.partial_monitoring.matrices import Codes
from fair_envs.games.partial_monitoring.signals import indicators
from fair_envs.games.simplex import SolverError

_TIGHT = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
_BATCH_ENTRIES = 20_000


class Span:
    """What some views can estimate: the span of their blocks' indicators. `blocks` has a row for each view."""

    def __init__(self, blocks: Codes) -> None:
        self._blocks, self._may_sweep = blocks, True

    @functools.cached_property
    def basis(self) -> Basis:
        return Basis(indicators(self._blocks))

    def residual(self, vector: Exact) -> tuple[Exact, int]:
        """The part of a vector of integers that is orthogonal to the span, as numerators and a denominator.

        Where each view shows some coordinates of the outcome, as in a feedback graph, it is enough to take out every
        block's mean, view by view. That is checked, and saves a basis of as many vectors as there are outcomes.
        """
        if self._may_sweep:
            rest, denominator = vector, 1
            for view in self._blocks:
                sizes, sums = np.bincount(view).astype(object), _block_sums(view, rest)
                common = math.lcm(*sizes[sums != 0])
                rest, denominator = rest * common - (sums * common // sizes)[view], denominator * common
            if not any(_block_sums(view, rest).any() for view in self._blocks[:-1]):
                return rest, denominator
            self._may_sweep = False
        return self.basis.residual(vector)


def _block_sums(view: Codes, vector: Exact) -> Exact:
    sums = np.zeros(view.max() + 1, object)
    np.add.at(sums, view, vector)
    return sums


class Basis:
    """An orthogonal basis of integers for the span of some 0/1 rows."""

    def __init__(self, rows: Codes) -> None:
        count, self._outcomes = rows.shape
        # After its entries, a basis vector lists the multiples of the rows in _sources that add up to it.
        most = min(count, self._outcomes)
        self._basis, self._norms = np.zeros((most, self._outcomes + most), object), np.zeros(most, object)
        self._sources: list[int] = []
        self._count = count
        for index in rows.sum(axis=1).argsort(kind="stable").tolist():  # small blocks keep the integers small
            rank = len(self._sources)
            if rank == self._outcomes:
                break
            vector = np.zeros(self._outcomes + most, object)
            vector[: self._outcomes], vector[self._outcomes + rank] = rows[index].tolist(), 1
            vector, _ = self._less_projection(vector)
            if vector[: self._outcomes].any():
                self._basis[rank] = vector = vector // math.gcd(*vector)
                self._norms[rank] = vector[: self._outcomes] @ vector[: self._outcomes]
                self._sources.append(index)

    def _less_projection(self, vector: Exact) -> tuple[Exact, int]:
        """Integers less their projection, as numerators and a denominator."""
        (support,) = vector[: self._outcomes].nonzero()
        overlaps = self._basis[: len(self._sources), support] @ vector[support]
        (used,) = overlaps.nonzero()
        denominator = math.lcm(*self._norms[used])
        multiples = overlaps[used] * (denominator // self._norms[used])
        return vector * denominator - multiples @ self._basis[used, : len(vector)], denominator

    def residual(self, vector: Exact) -> tuple[Exact, int]:
        return (vector * 0, 1) if len(self._sources) == self._outcomes else self._less_projection(vector)

    def combination(self, vector: Exact) -> Exact:
        """Multiples of the rows that add up to a vector of integers in the span."""
        numerators, denominator = self._less_projection(np.append(vector, np.zeros(len(self._norms), object)))
        multiples = np.zeros(self._count, object)
        multiples[self._sources] = numerators[self._outcomes :][: len(self._sources)] * Fraction(-1, denominator)
        return multiples


def least_estimators(problems: Sequence[tuple[Codes, Numbers]]) -> list[Numbers]:
    """For each (rows, target), the v with v @ rows = target that has the least sup norm, and then the least 1-norm.

    Small programs are solved many at a time, since a call to the solver costs more than one of them.
    """
    batches = np.cumsum([rows.sum() + len(rows) for rows, _ in problems]) // _BATCH_ENTRIES
    ends = np.unique(batches, return_counts=True)[1].cumsum().tolist()
    return [v for start, end in zip([0, *ends], ends, strict=False) for v in _solve_together(problems[start:end])]


def _solve_together(problems: Sequence[tuple[Codes, Numbers]]) -> list[Numbers]:
    from scipy import sparse

    sizes, targets = [len(rows) for rows, _ in problems], np.concatenate([target for _, target in problems])
    owner, count = np.repeat(np.arange(len(sizes)), sizes), sum(sizes)
    firsts = np.cumsum([(0, 0), *(rows.shape for rows, _ in problems)], axis=0)
    signal, outcome = np.concatenate([np.argwhere(rows) + firsts[k] for k, (rows, _) in enumerate(problems)]).T

    def matrix(rows: Codes, width: int, *terms: tuple[float, Codes]) -> Any:
        """Each of `rows` has each term's factor, in the term's column."""
        factors, columns = zip(*terms, strict=True)
        places = np.tile(rows, len(terms)), np.concatenate(columns)
        return sparse.coo_array((np.repeat(factors, len(rows)), places), (rows.max() + 1, width))

    # The variables are the positive and negative parts of each v, and at first also each problem's bound on them.
    each, width = np.arange(count), 2 * count + len(sizes)
    signed, padded = (matrix(outcome, size, (1.0, signal), (-1.0, count + signal)) for size in (2 * count, width))
    bounded = matrix(each, width, (1.0, each), (1.0, count + each), (-1.0, 2 * count + owner))
    costs = np.repeat([0.0, 1.0], [2 * count, len(sizes)])
    norms = _minimise(costs, A_ub=bounded, b_ub=np.zeros(count), A_eq=padded, b_eq=targets)[2 * count :]
    bounds = np.column_stack([np.zeros(2 * count), np.tile(norms[owner], 2)])
    parts = _minimise(np.ones(2 * count), A_eq=signed, b_eq=targets, bounds=bounds)
    return np.split(parts[:count] - parts[count:], np.cumsum(sizes)[:-1])


def _minimise(costs: Numbers, **program: Any) -> Numbers:
    from scipy.optimize import linprog

    answer = linprog(costs, **program, options=_TIGHT)
    if not answer.success:
        raise SolverError(f"could not find the least estimators: {answer.message}")
    return answer.x
