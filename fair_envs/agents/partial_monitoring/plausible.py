"""Which actions may still be best, given the sign of some neighbours' loss differences.

The signs cut an open region out of the simplex. Whether it meets a cell is whether some distribution makes a few
linear functions all positive, which is a matrix game. A facet between a and b meets the region if a's cell does, and
the cell's other walls also enclose a point of the region where b beats a: the segment between the two crosses it.

Each question keeps the last distribution that answered it, which nearly always answers it again.
"""

from typing import NamedTuple

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import least
from fair_envs.kit import (
    FLOAT_TOLERANCE,
    Classification,
    Codes,
    Numbers,
    Simplex,
    copy,
    dot,
    fill,
    kernel,
    per_run,
    run_simplex,
    total,
    workspace,
    zeros,
)

_MARGIN = 1e-10  # a region that overlaps a cell by less only touches it


class Facets(NamedTuple):
    """A row for each pair (a, b) of neighbours."""

    pairs: Codes
    gaps: Numbers  # l_a - l_b, scaled to a sup norm of 1
    is_local: Codes
    guests: Codes  # the members of N_ab besides a and b, and then -1
    walls: Codes  # by action: the rows that it is in, and then -1


class Region(NamedTuple):
    signs: Numbers  # of each pair's gap; 0 where it is undecided
    plausible: Numbers  # by action: 1 if its cell meets the region, or it is in the N_ab of a facet that does
    needs_outsiders: Numbers  # 1 if a facet that is not locally observable meets the region
    witnesses: Numbers  # a distribution for each action's cell, for each facet, and last for the region itself
    costs: Numbers  # scratch: (1 - f) / 2 for each function f that must be positive
    simplex: Simplex


def _padded(lists: list[list[int]]) -> Codes:
    width = max(map(len, lists))
    return np.array([each + [-1] * (width - len(each)) for each in lists], np.int64)


def facets_of(verdict: Classification) -> Facets:
    neighborhoods, loss = verdict.cells.neighborhoods, verdict.cells.loss
    pairs = np.array(list(neighborhoods))
    gaps = loss[pairs[:, 0]] - loss[pairs[:, 1]]
    return Facets(
        pairs,
        (gaps / abs(gaps).max(axis=1, keepdims=True)).astype(np.float64),
        np.array([verdict.locally_observable[pair] for pair in neighborhoods], np.int64),
        _padded([[c for c in members if c not in pair] for pair, members in neighborhoods.items()]),
        _padded([(pairs == action).nonzero()[0].tolist() for action in verdict.actions]),
    )


def whole_simplex(facets: Facets) -> Region:
    """The Region before any sign is known."""
    (pairs, outcomes), (actions, most_walls) = facets.gaps.shape, facets.walls.shape
    plausible, needs_outsiders = np.zeros(actions), np.zeros(1)
    _admit_all(facets, plausible, needs_outsiders)
    witnesses = per_run(np.full((actions + pairs + 1, outcomes), 1 / outcomes))
    scratch = zeros(pairs + most_walls, outcomes), workspace(pairs + most_walls, outcomes, zeros)
    return Region(zeros(pairs), per_run(plausible), per_run(needs_outsiders), witnesses, *scratch)


@kernel
def _admit(facets: Facets, facet: int, plausible: Numbers, needs_outsiders: Numbers) -> None:
    plausible[facets.pairs[facet, 0]] = plausible[facets.pairs[facet, 1]] = 1.0
    for guest in facets.guests[facet]:
        if guest >= 0:
            plausible[guest] = 1.0
    if not facets.is_local[facet]:
        needs_outsiders[0] = 1.0


@kernel
def _admit_all(facets: Facets, plausible: Numbers, needs_outsiders: Numbers) -> None:
    for facet in range(len(facets.pairs)):
        _admit(facets, facet, plausible, needs_outsiders)


@kernel
def _require(gap: Numbers, sign: float, cost: Numbers) -> None:
    for i in range(len(gap)):
        cost[i] = (1 - sign * gap[i]) / 2


@kernel
def _satisfies(costs: Numbers, point: Numbers) -> bool:
    row = 0
    while row < len(costs) and 1 - 2 * dot(costs[row], point) > _MARGIN:
        row += 1
    return row == len(costs)


@kernel
def _bring_in_violated(costs: Numbers, point: Numbers, values: Numbers) -> int:
    """Move the rows that a point violates most to the end, one for each outcome at most, and say where they start."""
    first = len(costs)
    for row in range(first):
        values[row] = 1 - 2 * dot(costs[row], point)
    while first > max(0, len(costs) - len(point)):
        worst = least(values[:first])
        if values[worst] > _MARGIN:
            break
        first -= 1
        values[worst] = values[first]
        for i in range(len(point)):
            costs[worst, i], costs[first, i] = costs[first, i], costs[worst, i]
    return first


@kernel
def _is_feasible(region: Region, decided: int, rows: int, witness: Numbers) -> bool:
    """Whether some distribution satisfies the first rows of `costs`. It may reorder the first `decided` of them.

    Most of those follow from the others, so the program starts without them, and takes in the ones that it violates.
    """
    costs, room, first = region.costs, region.simplex, decided
    if _satisfies(costs[:rows], witness):
        return True
    copy(witness, room.column)
    while True:
        first = _bring_in_violated(costs[:first], room.column, room.row)
        if _satisfies(costs[first:rows], room.column):
            copy(room.column, witness)
            return True
        simplex = Simplex(room.tableau[: rows - first + 1], room.labels, room.row[: rows - first], room.column)
        run_simplex(costs[first:rows], simplex, FLOAT_TOLERANCE)
        if not _satisfies(costs[first:rows], room.column):
            return False


@kernel
def _enclose(facets: Facets, region: Region, decided: int, action: int, crossed: int) -> int:
    """Require a point within an action's walls, but beyond the wall `crossed`, unless that is negative.

    Gives the count of rows, or -1 if a sign rules the point out or the action has no cell.
    """
    rows = decided
    for wall in facets.walls[action]:
        if wall >= 0:
            inward = -1.0 if facets.pairs[wall, 0] == action else 1.0
            if region.signs[wall] == -inward:
                return -1
            _require(facets.gaps[wall], -inward if wall == crossed else inward, region.costs[rows])
            rows += 1
    return rows if rows > decided else -1


@kernel
def _would_add(facets: Facets, region: Region, facet: int) -> bool:
    """Whether the facet may meet the region, and would then admit anything new."""
    if region.signs[facet] or not region.plausible[facets.pairs[facet, 0]] * region.plausible[facets.pairs[facet, 1]]:
        return False
    adds = not facets.is_local[facet] and region.needs_outsiders[0] == 0
    for guest in facets.guests[facet]:
        adds |= guest >= 0 and region.plausible[guest] == 0
    return adds


@kernel
def survey(facets: Facets, region: Region) -> None:
    """Set `plausible` and `needs_outsiders` from `signs`. An empty region counts as the whole simplex."""
    plausible, decided = region.plausible, 0
    for facet in range(len(facets.pairs)):
        if region.signs[facet]:
            _require(facets.gaps[facet], region.signs[facet], region.costs[decided])
            decided += 1
    fill(plausible, 0.0)
    region.needs_outsiders[0] = 0.0
    # The region itself, which may settle all at once, then each cell, then each facet. One loop compiles one solver.
    for question in range(-1, len(region.witnesses) - 1):
        facet, rows = question - len(plausible), decided
        if facet >= 0 and not _would_add(facets, region, facet):
            continue
        if question >= 0:
            rows = _enclose(facets, region, decided, question if facet < 0 else facets.pairs[facet, 0], facet)
        meets = rows >= 0 and _is_feasible(region, decided, rows, region.witnesses[question])
        if question < 0 and not meets:
            break
        if meets and facet >= 0:
            _admit(facets, facet, plausible, region.needs_outsiders)
        elif meets and question >= 0:
            plausible[question] = 1.0
    if total(plausible) == 0:
        _admit_all(facets, plausible, region.needs_outsiders)
