"""The cell decomposition, which depends on the loss alone. An action's cell holds the distributions it is best for."""

import itertools
from fractions import Fraction

import numpy as np

from fair_envs import checks
from fair_envs.games.partial_monitoring.margins import CLOSE, ROUNDING, Exact, Judge, Margin, Slice, as_integers
from fair_envs.games.partial_monitoring.matrices import Codes, Plain

Pair = tuple[int, int]

MAX_ACTIONS, MAX_OUTCOMES = 256, 2048
MAX_TABLEAU = 10**8  # actions x outcomes^2
MAX_WORK = 2 * 10**10  # that, times the square of the number of Pareto actions
MAX_VERTICES = 500
_MAX_DENOMINATOR_BITS = 2**14
_STATUSES = {1: "pareto", 0: "degenerate", -1: "dominated"}


class Cells:
    """Which actions are best where, and whose cells touch.

    Attributes:
        loss: The loss times `denominator`, as integers, less each outcome's least.
        floats: That over `span`, its largest entry, so in [0, 1].
        leader: For each action, the first one with the same loss.
        status: For each action, "pareto", "degenerate" or "dominated".
        pareto: The Pareto actions that are their own leaders.
        neighborhoods: For two of those whose cells share a facet, the actions that are best on all of it.
        touching: The pairs of those whose cells have any point in common.
    """

    def __init__(self, given: Plain, tolerance: float) -> None:
        actions, outcomes = len(given), len(given[0])
        checks.whole("the number of actions to classify", actions, most=MAX_ACTIONS)
        checks.whole("the number of outcomes to classify", outcomes, most=MAX_OUTCOMES)
        checks.whole("actions x outcomes^2 to classify", actions * outcomes**2, most=MAX_TABLEAU)
        loss, self.denominator = as_integers([[Fraction(entry) for entry in row] for row in given])
        checks.whole("the bits in the loss's denominator", self.denominator.bit_length(), most=_MAX_DENOMINATOR_BITS)
        self.loss = loss - loss.min(axis=0)
        self.span: int = self.loss.max() or 1
        self.judge = Judge(Fraction(tolerance) * self.denominator)
        self.floats = (self.loss / self.span).astype(np.float64)
        self._tolerance = float(min(self.judge.tolerance / self.span, 2))
        self._doubt = CLOSE * self._tolerance + 10 * ROUNDING  # floats that differ by more need no exact check

        self.leader = self._leaders()
        leaders = np.unique(self.leader)
        simplex = Slice.of(np.zeros(outcomes, object))
        signs = {a: self._sign(a, leaders[leaders != a], simplex) for a in leaders.tolist()}
        self.status = tuple(_STATUSES[signs[a]] for a in self.leader.tolist())
        self.pareto = tuple(a for a, sign in signs.items() if sign > 0)
        work = len(self.pareto) ** 2 * actions * outcomes**2
        checks.whole("Pareto actions^2 x actions x outcomes^2 to classify", work, 0, MAX_WORK)

        self.neighborhoods: dict[Pair, tuple[int, ...]] = {}
        self.touching: list[Pair] = []
        for a, b in itertools.combinations(self.pareto, 2):
            between = self._between(a, b)
            sign = self._sign(a, (~between).nonzero()[0], self._tie(a, b))
            self.touching += [(a, b)] * (sign >= 0)
            if sign > 0:
                self.neighborhoods[a, b] = tuple(between.nonzero()[0].tolist())
        self._check_consistency()

    def _leaders(self) -> Codes:
        leader = np.arange(len(self.loss))
        for a in range(1, len(leader)):
            near = (abs(self.floats[:a] - self.floats[a]).max(axis=1) <= self._doubt).nonzero()[0]
            equal = (b for b in near if leader[b] == b and not self.judge.sign(abs(self.loss[a] - self.loss[b]).max()))
            leader[a] = next(equal, a)
        return leader

    def _margin(self, a: int, rivals: Codes, region: Slice) -> Margin:
        return Margin(self.loss, self.floats, self.span, a, rivals, region)

    def _sign(self, a: int, rivals: Codes, region: Slice) -> int:
        leads = (self.floats[rivals] - self.floats[a]).min(axis=0, initial=np.inf)
        if not len(rivals) or (leads[region.normal == 0] > self._doubt).any():  # one outcome proves it, with no program
            return 1
        return self._margin(a, rivals, region).sign(self.judge, self._tolerance)

    def _tie(self, a: int, b: int) -> Slice:
        """The distributions under which a and b lose the same."""
        gap = self.loss[a] - self.loss[b]
        return Slice.of(np.where(abs(gap) <= int(self.judge.tolerance), 0, gap))

    def _between(self, a: int, b: int) -> np.ndarray:
        """Whether each action's loss is on the line through those of a and b."""
        gap = self.loss[a] - self.loss[b]
        direction, offsets = (gap / abs(gap).max()).astype(np.float64), self.floats - self.floats[b]
        strays = offsets - (offsets @ direction / (direction @ direction))[:, None] * direction
        between = abs(strays).max(axis=1) <= self._doubt
        for c in between.nonzero()[0].tolist():
            if c not in (a, b) and self.leader[c] == c:
                stray = self.loss[c] - self.loss[b] - gap * self.share(c, a, b)
                between[c] = not self.judge.sign(abs(stray).max())
        return between[self.leader]

    def _check_consistency(self) -> None:
        """Cells tile the simplex, so neighbours link them all. Only a tolerance can break that."""
        reached = set(self.pareto[:1])
        while new := {c for pair in self.neighborhoods if not reached.isdisjoint(pair) for c in pair} - reached:
            reached |= new
        if not reached or len(reached) < len(self.pareto):
            raise ValueError(
                "some losses differ by about the tolerance, so the cells do not fit together; "
                "give the loss as fractions, or choose another tolerance"
            )

    def share(self, c: int, a: int, b: int) -> Fraction:
        """The alpha for which alpha l_a + (1 - alpha) l_b is nearest to l_c."""
        gap = self.loss[a] - self.loss[b]
        return Fraction((self.loss[c] - self.loss[b]) @ gap, gap @ gap)

    def lead(self, pair: Pair, point: Exact) -> Fraction | int:
        """By how much the better of two neighbours beats every action outside their neighbourhood at a point."""
        losses = self.loss @ point
        return min(np.delete(losses, self.neighborhoods[pair]) - losses[list(pair)].min(), default=1)

    def boundary(self, pair: Pair) -> Exact:
        """A distribution inside the facet that two neighbours share, giving every outcome some probability."""
        region = self._tie(*pair)
        point = region.centre()
        if self.lead(pair, point) <= 0:
            rivals = np.delete(np.arange(len(self.loss)), self.neighborhoods[pair])
            deepest = self._margin(pair[0], rivals, region).solve()[1]
            while self.lead(pair, point) <= 0:
                point = (point + deepest) / 2
        return point

    def vertices(self, a: int) -> list[Exact]:
        """The corners of a's cell, by cutting the simplex with each rival in turn (the double description method)."""
        outcomes = self.loss.shape[1]
        # Each corner comes with a bit for each constraint that it meets with equality.
        corners = [(row * Fraction(1), 2**outcomes - 1 - 2**i) for i, row in enumerate(np.eye(outcomes, dtype=object))]
        for rival, advantage in enumerate(self.loss - self.loss[a]):
            checks.whole("the number of a cell's vertices", len(corners), 0, MAX_VERTICES)
            bit, heights = 2 ** (outcomes + rival), [advantage @ point for point, _ in corners]
            heights = [height if abs(height) > self.judge.tolerance else 0 for height in heights]
            sides = [(point, tight, height) for (point, tight), height in zip(corners, heights, strict=True)]
            kept = [(point, tight | bit * (height == 0)) for point, tight, height in sides if height >= 0]
            for (inside, tight, up), (outside, other, down) in itertools.product(sides, sides):
                shared = tight & other
                is_cut = up > 0 > down and shared.bit_count() >= outcomes - 2
                if is_cut and sum(shared & each == shared for _, each in corners) == 2:  # they span an edge
                    kept.append(((outside * up - inside * down) / (up - down), shared | bit))
            corners = kept
        return [point for point, _ in corners]
