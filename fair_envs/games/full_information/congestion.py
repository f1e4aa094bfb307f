"""Congestion games (Rosenthal, 1973). A round costs the square of its number of possible users for each resource."""

import collections
import itertools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs import checks
from fair_envs.engine.numerics import Numbers, fill, kernel
from fair_envs.engine.routine import Call
from fair_envs.games.full_information.rules import PerAction, Steps
from fair_envs.games.full_information.structured import MAX_SEATS, Indices, StructuredGame
from fair_envs.games.full_information.sums import Sums, flushed, planned

_MOST_ENUMERATED = 4 * 10**6

Routes = tuple[tuple[int, ...], ...]


def splits(count: int, places: int) -> Indices:
    """Every way to share `count` like things among `places`, a row for each."""
    fences = itertools.combinations_with_replacement(range(count + 1), places - 1)
    return np.diff([(0, *fence, count) for fence in fences])


class CongestionGame(StructuredGame):
    """Each player picks a route, and pays for each resource on it by how many others use that too.

    Payoffs are minus the costs. Their range is exact if there are few enough ways to load the resources. Otherwise
    each resource is taken at its own best and worst, which may give a wider one.

    Args:
        routes: `routes[i][a]` lists the resources, numbered from 0, that player i uses with its action a.
        costs: `costs[e][s]` is what each user of resource e pays when s others use it. The other arguments are those
            of `FullInformationGame`.
    """

    kind = "congestion"
    routes: tuple[Routes, ...]
    costs: tuple[tuple[float, ...], ...]
    #: For each resource in use, and each player who can use it, the actions with which it does.
    _users: dict[int, dict[int, list[int]]]

    def __init__(
        self,
        routes: Sequence[Sequence[Sequence[int]]],
        costs: Sequence[ArrayLike],
        *,
        noise: float = 0.0,
        payoff_range: tuple[float, float] | None = None,
        players: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str] | None] | None = None,
        name: str | None = None,
    ) -> None:
        rows = [checks.table(f"costs[{e}]", row, 1).tolist() for e, row in enumerate(_listed("costs", costs))]
        everyone = _listed("routes", routes)
        checks.whole("the number of players", len(everyone), most=MAX_SEATS)
        checked = tuple(_routes(f"routes[{player}]", own, len(rows)) for player, own in enumerate(everyone))
        users: dict[int, dict[int, list[int]]] = {}
        for player, own in enumerate(checked):
            for action, route in enumerate(own):
                for resource in route:
                    users.setdefault(resource, {}).setdefault(player, []).append(action)
        for e, able in users.items():
            if len(rows[e]) < len(able):
                raise ValueError(
                    f"costs[{e}] has {len(rows[e])} entries, and needs {len(able)}: that many players can use "
                    f"resource {e}, and it gives the cost with 0, 1, ... others"
                )
        by_load = [cost for e, able in users.items() for cost in (0.0, *rows[e][: len(able)])]
        self.keep(
            routes=checked, costs=tuple(map(tuple, rows)), _users=users, _arrays={"costs": np.array([*by_load, 0.0])}
        )
        with np.errstate(over="ignore"):
            least, most = self._cost_extremes()
        self._describe(
            [*map(len, checked)], (0.0 - most, 0.0 - least), noise, payoff_range, players, action_names, name
        )

    def _cost_extremes(self) -> tuple[float, float]:
        alike = collections.Counter(self.routes)
        ways = [math.comb(count + len(own) - 1, count) for own, count in alike.items()]
        if math.prod(ways) * (len(self.costs) + sum(map(len, alike))) > _MOST_ENUMERATED:
            return self._cost_bounds(alike)
        picks = np.unravel_index(np.arange(math.prod(ways)), [way for way in ways if way > 1] or [1])
        rows = iter(picks)
        takers = [
            splits(count, len(own))[next(rows) if way > 1 else 0 * picks[0]]
            for (own, count), way in zip(alike.items(), ways, strict=True)
        ]
        taken = list(zip(itertools.chain(*alike), np.hstack(takers).T, strict=True))
        loads = np.zeros((len(self.costs), math.prod(ways)), np.int64)
        for route, counts in taken:
            loads[list(route)] += counts
        tolls = {e: np.take(self.costs[e], loads[e] - 1) for e in self._users}
        paid = [sum((tolls[e][counts > 0] for e in route), np.zeros(1)) for route, counts in taken]
        return min(each.min() for each in paid), max(each.max() for each in paid)

    def _cost_bounds(self, kinds: Iterable[Routes]) -> tuple[float, float]:
        tolls = {e: self.costs[e][: len(able)] for e, able in self._users.items()}
        least, most = ({e: extreme(row) for e, row in tolls.items()} for extreme in (min, max))
        routes = [*itertools.chain(*kinds)]
        return min(sum(least[e] for e in route) for route in routes), max(
            sum(most[e] for e in route) for route in routes
        )

    def _form(self) -> Hashable:
        return self.routes

    def _tabulated(self, player: int, actions: Sequence[Indices]) -> Any:
        payoffs: Any = 0.0
        for e, able in self._users.items():
            if player in able:
                others = sum(np.isin(actions[other], uses) for other, uses in able.items() if other != player)
                payoffs = payoffs - np.isin(actions[player], able[player]) * np.take(self.costs[e], others)
        return payoffs

    def _expecting(self, arrays: Mapping[str, Any], strategies: PerAction, out: PerAction) -> Steps:
        sums, starts = planned([[2] * len(able) for able in self._users.values()]).sums(), self._starts.tolist()
        terms = [[starts[player] + a for a in uses] for able in self._users.values() for player, uses in able.items()]
        firsts, uses = np.cumsum([0, *map(len, terms)]), np.array([*itertools.chain(*terms)], np.int64)
        return Steps([Call(_expect, sums, firsts, uses, arrays["costs"], strategies.whole, out.whole)], [])


@kernel
def _expect(sums: Sums, firsts: Indices, uses: Indices, costs: Numbers, strategies: Numbers, out: Numbers) -> None:
    """A term is whether one player uses one resource, as it does with the actions `uses[firsts[term]:...]`."""
    for term in range(len(firsts) - 1):
        chance = 0.0
        for use in range(firsts[term], firsts[term + 1]):
            chance += strategies[uses[use]]
        sums.law[2 * term], sums.law[2 * term + 1] = flushed(1 - chance), flushed(chance)
    sums.expect(costs)
    fill(out, 0.0)
    for term in range(len(firsts) - 1):
        for use in range(firsts[term], firsts[term + 1]):
            out[uses[use]] -= sums.worth[2 * term + 1]


def _listed(name: str, given: Any, may_be_empty: bool = False) -> list[Any]:
    if (
        isinstance(given, str | Mapping)
        or not isinstance(given, Iterable)
        or not ((items := list(given)) or may_be_empty)
    ):
        raise ValueError(f"{name} must be a list{' that is not empty' * (not may_be_empty)}, not {given!r}")
    return items


def _routes(name: str, given: Any, resources: int) -> Routes:
    routes = []
    for action, listed in enumerate(_listed(name, given)):
        place = f"{name}[{action}]"
        route = tuple(
            checks.whole(f"each resource in {place}", e, 0) for e in _listed(place, listed, may_be_empty=True)
        )
        if len(set(route)) < len(route):
            raise ValueError(f"{place} lists a resource twice: {list(route)}")
        if max(route, default=0) >= resources:
            raise ValueError(f"{place} uses resource {max(route)}, and costs has only resources 0 to {resources - 1}")
        routes.append(route)
    return tuple(routes)
