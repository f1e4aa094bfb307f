"""The classification theorem of finite partial monitoring, with evidence for each verdict.

Source: Lattimore and Szepesvári, "Bandit Algorithms", chapter 37. The way to compute it is ours.

    trivial    no two actions are neighbours                 regret 0
    easy       all neighbours are locally observable         T^(1/2), up to logarithms
    hard       all neighbours are globally observable        T^(2/3)
    hopeless   otherwise                                     T
"""

import functools
import itertools
import warnings
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.partial_monitoring.cells import Cells, Pair
from fair_envs.games.partial_monitoring.margins import CLOSE, Exact, as_integers
from fair_envs.games.partial_monitoring.matrices import Codes, Plain, read_loss
from fair_envs.games.partial_monitoring.observability import Span, least_estimators
from fair_envs.games.partial_monitoring.signals import blocks_of, indicators, starts_of
from fair_envs.markup import html_table
from fair_envs.seats.seat import Seat

#: For each action that an estimator may use, a value for each of its blocks.
type Values = dict[int, Any]
#: A pair, and the actions that may estimate its loss difference.
type Wanted = tuple[Pair, Sequence[int]]

_QUICK_UNKNOWNS = 120  # up to here ExO's solves take about a millisecond at most
_RELATIVE_TOLERANCE = 1e-9
_ROUNDINGS = 4  # how many spacings of floats a margin may be off by
_LISTED_ACTIONS = 50
_SIMPLE_DENOMINATOR = 10**5


class CloseCallWarning(UserWarning):
    """A slightly different tolerance might have given another class."""


class Obstacle(NamedTuple):
    """Why a game is not easy. Under `distributions[k]`, `pair[k]` is best; yet `actions` show both alike."""

    pair: Pair
    actions: tuple[int, ...]
    distributions: tuple[Any, Any]


class Classification:
    """A game's class and geometry. Numbers are in the user's units: fractions for an exact game, or else floats.

    Attributes:
        kind: "trivial", "easy", "hard" or "hopeless".
        status: For each action "pareto" (its cell has full dimension), "degenerate" (lower) or "dominated" (empty).
        duplicates: For each action, the others with the same loss.
        pareto: The Pareto actions, without later duplicates.
        neighbors: The pairs a < b of Pareto actions whose cells share a facet.
        neighborhoods: For each of those pairs N_ab, the actions that are best on the whole facet.
        locally_observable, globally_observable: For each of those pairs, whether N_ab, or all actions, can
            estimate its loss difference.
        weak_neighbors: The pairs a < b of Pareto actions whose cells have a point in common.
        pairwise_observable: For each of those pairs, whether the two alone can estimate their difference.
        point_local: Whether all of them can.
        tolerance: The margin within which losses counted as equal.
        is_close_call: Whether a margin was above the tolerance by less than a factor of 1,000, or it swallowed
            all differences, and they were more than noise.
    """

    def __init__(self, given: Plain, symbols: Codes, tolerance: float) -> None:
        self.tolerance, self.is_exact = tolerance, tolerance == 0 and not isinstance(given[0][0], float)
        self.cells = cells = Cells(given, tolerance)
        self.symbols, self.blocks = symbols, blocks_of(symbols)
        self.starts = starts_of(self.blocks)  # where each action's signals begin, and last their count
        self.signals = self.blocks + self.starts[:-1, None]  # [action, outcome]
        self._views, view_of = np.unique(self.blocks, axis=0, return_inverse=True)
        self._view_of, self.actions = view_of.ravel().tolist(), tuple(range(len(symbols)))
        self._spans: dict[tuple[int, ...], Span] = {}

        self.status, self.pareto = cells.status, cells.pareto
        alike = [(cells.leader == first).nonzero()[0].tolist() for first in cells.leader]
        self.duplicates = tuple(tuple(b for b in alike[a] if b != a) for a in self.actions)

        def with_duplicates(pair: Pair) -> list[Pair]:
            return [(min(a, b), max(a, b)) for a in alike[pair[0]] for b in alike[pair[1]]]

        shared = {each: members for pair, members in cells.neighborhoods.items() for each in with_duplicates(pair)}
        self.neighborhoods = dict(sorted(shared.items()))
        self.neighbors = tuple(self.neighborhoods)
        alike_pairs = [pair for a in self.pareto for pair in itertools.combinations(alike[a], 2)]
        self.weak_neighbors = tuple(sorted([*alike_pairs, *itertools.chain(*map(with_duplicates, cells.touching))]))

        self.locally_observable = {pair: self.is_observable(pair, near) for pair, near in self.neighborhoods.items()}
        self.globally_observable = {
            pair: is_local or self.is_observable(pair, self.actions)
            for pair, is_local in self.locally_observable.items()
        }
        self.pairwise_observable = {pair: self.is_observable(pair, pair) for pair in self.weak_neighbors}
        self.point_local = all(self.pairwise_observable.values())
        classes = {
            "trivial": not self.neighbors,
            "easy": all(self.locally_observable.values()),
            "hard": all(self.globally_observable.values()),
        }
        self.kind = next((kind for kind, holds in classes.items() if holds), "hopeless")
        widest = Fraction(cells.loss.max(), cells.denominator)
        is_blurred = min(tolerance, _RELATIVE_TOLERANCE) / CLOSE < widest <= tolerance
        self.is_close_call = cells.judge.had_close_call or is_blurred

    def _gap(self, pair: Pair) -> Exact:
        first, second = self.cells.leader[list(pair)]
        return self.cells.loss[first] - self.cells.loss[second]

    def _span(self, actions: Iterable[int]) -> tuple[Span, list[int]]:
        """The span of these actions' indicators, and the actions whose indicators it was made from."""
        by_view = dict(sorted((self._view_of[action], action) for action in actions))
        if (views := tuple(by_view)) not in self._spans:
            self._spans[views] = Span(self._views[list(views)])
        return self._spans[views], list(by_view.values())

    def _unseen(self, pair: Pair, actions: Iterable[int]) -> Exact:
        """The part of a pair's loss difference that leaves no trace in these actions' symbols."""
        numerators, denominator = self._span(actions)[0].residual(self._gap(pair))
        return numerators * Fraction(1, denominator) if numerators.any() else numerators

    def is_observable(self, pair: Pair, actions: Iterable[int]) -> bool:
        """Whether the symbols of these actions can estimate the pair's loss difference without bias."""
        numerators, denominator = self._span(actions)[0].residual(self._gap(pair))
        return not self.cells.judge.sign(Fraction(abs(numerators).max(), denominator))

    def observability(self, pair: Pair) -> int:
        """2 if two neighbours are locally observable, 1 if only globally, and otherwise 0."""
        return self.locally_observable[pair] + self.globally_observable[pair]

    def observers(self, pair: Pair) -> tuple[int, ...]:
        """The actions that estimate two neighbours' difference: their neighbourhood if it can, or else all."""
        return self.neighborhoods[pair] if self.locally_observable[pair] else self.actions

    def least_values(self, requests: Sequence[Wanted], as_floats: bool = False) -> list[Values]:
        """For each pair, and actions on which it is observable, the estimator with the least sup norm."""
        rows = [indicators(self.blocks[list(actions)]) for _, actions in requests]
        targets = [self._gap(pair) - self._unseen(pair, actions) for pair, actions in requests]
        sizes = [Fraction(abs(target).max() or 1) for target in targets]
        units = [(target / size).astype(np.float64) for target, size in zip(targets, sizes, strict=True)]
        solutions, found = least_estimators(list(zip(rows, units, strict=True))), []
        for (pair, actions), solution, size in zip(requests, solutions, sizes, strict=True):
            values = self._by_action(actions, solution)
            if self.is_exact and not as_floats:
                found.append(self._made_exact(pair, values, size))
            else:
                found.append({c: each * float(size / self.cells.denominator) for c, each in values.items()})
        return found

    def _by_action(self, actions: Sequence[int], values: Any) -> Values:
        return dict(zip(actions, np.split(values, starts_of(self.blocks[list(actions)])[1:-1]), strict=True))

    def _made_exact(self, pair: Pair, floats: Values, size: Fraction) -> Values:
        """The simple fractions nearest to a solver's answer, plus whatever they miss the difference by."""
        simple = functools.cache(lambda x: Fraction(x).limit_denominator(_SIMPLE_DENOMINATOR) * size)
        values = {c: np.array([simple(x) for x in each.tolist()]) for c, each in floats.items()}
        missing = self._gap(pair) - sum(each[self.blocks[c]] for c, each in values.items() if each.any())
        if missing.any():
            (span, sources), (numerators, denominator) = self._span(values), as_integers(missing)
            for c, amends in self._by_action(sources, span.basis.combination(numerators)).items():
                values[c] += amends * Fraction(1, denominator)
        return {c: each / self.cells.denominator for c, each in values.items()}

    def neighbor_values(self, neighbors: Iterable[Pair]) -> dict[Pair, Values]:
        """The `estimators` of those of these neighbours that have one, in their compact form."""
        pairs = [pair for pair in neighbors if self.globally_observable[pair]]
        return dict(zip(pairs, self.least_values([(pair, self.observers(pair)) for pair in pairs]), strict=True))

    @functools.cached_property
    def _all_values(self) -> dict[Pair, Values]:
        return self.neighbor_values(self.neighbors)

    @property
    def estimators(self) -> dict[Pair, Any]:
        """For observable neighbours (a, b), a table v with sum_c v[c, symbols[c, i]] = loss[a, i] - loss[b, i].

        It is 0 outside N_ab where that can be done. It has the least sup norm, and then the least 1-norm.
        """
        tables = {}
        for pair, values in self._all_values.items():
            shape = len(self.actions), self.symbols.max() + 1
            tables[pair] = table = np.full(shape, Fraction(0) if self.is_exact else 0.0)
            for c, each in values.items():
                table[c, self.symbols[c]] = each[self.blocks[c]]
        return tables

    def _shown(self, numbers: Any) -> Any:
        return np.array(numbers, dtype=object if self.is_exact else np.float64)

    def cell(self, action: int) -> Any:
        """The vertices of the set of outcome distributions under which an action is best, one a row."""
        leader = self.cells.leader[checks.whole("action", action, 0, len(self.actions) - 1)]
        return self._shown(self.cells.vertices(leader)).reshape(-1, self.symbols.shape[1])

    @property
    def hardest_pair(self) -> Pair | None:
        """The first neighbours among those that are least observable, if there are any."""
        return min(self.cells.neighborhoods, key=self.observability, default=None)

    @property
    def unknowns(self) -> int:
        """The size of ExO's program: Pareto actions x outcomes + actions."""
        return len(self.pareto) * self.symbols.shape[1] + len(self.actions)

    @property
    def minimax_agent(self) -> str:
        """The registered name of an agent that attains the class's rate, in a game that is not hopeless."""
        if self.unknowns <= _QUICK_UNKNOWNS:
            return "exo"
        return "forced_exploration" if self.kind == "hard" else "neighborhood_watch2"

    def _confusable(self, pair: Pair) -> tuple[int, ...]:
        return self.neighborhoods[pair] if self.globally_observable[pair] else self.actions

    def crossing(self, pair: Pair) -> tuple[Exact, Exact]:
        """A distribution on two neighbours' boundary, and a step of sup norm 1 from it into the first one's cell.

        If they are not locally observable, the step leaves no trace in the symbols of their neighbourhood; if
        not globally, in no action's.
        """
        gap, (a, b) = self._gap(pair), sorted(self.cells.leader[list(pair)].tolist())
        is_seen = self.locally_observable[a, b]
        step = Fraction(gap.sum(), len(gap)) - gap if is_seen else -self._unseen(pair, self._confusable((a, b)))
        return self.cells.boundary((a, b)), step / abs(step).max()

    def straddling(self, pair: Any, distance: float) -> Numbers:
        """A distribution in each of two neighbours' cells, `distance` along their `crossing` or at the cell's end."""
        middle, step = self.crossing(pair)
        points = []
        for action, direction in zip(self.cells.leader[list(pair)], (step, -step), strict=True):
            limits = self.cells.loss - self.cells.loss[action]
            limits = np.delete(limits, self.neighborhoods[min(pair), max(pair)], axis=0)
            room, approach = np.append(middle, limits @ middle), -np.append(direction, limits @ direction)
            points.append(middle + direction * min(Fraction(distance), *(room[approach > 0] / approach[approach > 0])))
        return np.array(points, np.float64)

    @functools.cached_property
    def obstacle(self) -> Obstacle | None:
        """For a hard or hopeless game, two distributions that must be told apart and cannot be, near by or at all."""
        if (pair := self.hardest_pair) is None or self.locally_observable[pair]:
            return None
        middle, step = self.crossing(pair)
        step = step * min(middle[step != 0] / abs(step[step != 0])) / 2
        while min(self.cells.lead(pair, middle + step), self.cells.lead(pair, middle - step)) <= 0:
            step = step / 2
        return Obstacle(pair, self._confusable(pair), (self._shown(middle + step), self._shown(middle - step)))

    def __repr__(self) -> str:
        return f"<Classification: {self.kind}, status={self.status}, neighbors={self.neighbors}>"

    def _repr_html_(self) -> str:
        def neighbors_of(a: int) -> str:
            words, pairs = ("not", "globally", "locally"), [pair for pair in self.neighbors if a in pair]
            return ", ".join(f"{sum(pair) - a} ({words[self.observability(pair)]} observable)" for pair in pairs)

        body = [[str(a), self.status[a], neighbors_of(a)] for a in self.actions[:_LISTED_ACTIONS]]
        more = [f"and {len(self.actions) - len(body):,} more actions"] * (len(body) < len(self.actions))
        return html_table([["action", "status", "neighbours"]], body, 3, f"The game is {self.kind}", more)


def _default_tolerance(loss: Numbers) -> float:
    """A share of the losses' spread, plus their rounding. Outcomes' levels count as spread only up to 1.

    An action whose every loss is a large penalty is never best, and must not blur the others.
    """
    excess = loss - loss.min(axis=0)
    contends = excess.min(axis=1) <= max(1.0, excess.max(axis=1).min())
    spread = max(excess[contends].max(), min(1.0, np.ptp(loss[contends])))
    return float(_RELATIVE_TOLERANCE * spread + _ROUNDINGS * np.spacing(abs(loss[contends]).max()))


@functools.lru_cache(maxsize=128)
def _classified(given: Plain, symbols: bytes, tolerance: float | None, are_floats: bool) -> Classification:
    if tolerance is None:
        tolerance = _default_tolerance(np.array(given)) if are_floats else 0.0
    return Classification(given, np.frombuffer(symbols, np.int64).reshape(len(given), -1), tolerance)


def classify(seat: Seat) -> Classification:
    """The classification of the game that a seat belongs to. Equal games share one, so nothing is computed twice."""
    given = seat.given_loss
    if not (isinstance(given, tuple) and isinstance(given[0], tuple)):
        given = read_loss(seat.loss if given is None else given).given
    shape, symbols = (len(given), len(given[0])), seat.symbols
    if symbols.shape != shape or symbols.dtype.kind not in "iu" or symbols.min() < 0:
        raise ValueError(f"a seat's symbols must be whole numbers from 0, shaped {shape}; see game.seat()")
    found = _classified(given, symbols.astype(np.int64).tobytes(), seat.tolerance, isinstance(given[0][0], float))
    if found.is_close_call:
        warnings.warn(
            f"this game is {found.kind} at the tolerance {found.tolerance:.3g}, but a margin is within a factor of "
            f"{CLOSE:,} of that, or below it, and the class jumps there; give the loss as fractions to be sure",
            CloseCallWarning,
            stacklevel=3,
        )
    return found


def unclassifiable(seat: Seat) -> str | None:
    """Why a seat's game cannot be classified, as a player's refusal; or None if it can."""
    try:
        classify(seat)
    except ValueError as error:
        return f"it needs the game's geometry, but {error}"
    return None
