"""Aggregative games, in which the others matter to a player only through the total of their actions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from fair_envs import checks
from fair_envs.engine.numerics import Numbers, fma, kernel
from fair_envs.engine.routine import Call
from fair_envs.games.full_information.rules import PerAction, Steps
from fair_envs.games.full_information.structured import MAX_SEATS, Indices, StructuredGame
from fair_envs.games.full_information.sums import Sums, flushed, planned

MAX_TOTAL = 60_000


def totals_of(count: int, actions: int) -> Indices:
    """Every total that this many players with this many actions can reach."""
    most = checks.whole("players", count, most=MAX_SEATS) * (checks.whole("actions", actions) - 1)
    return np.arange(checks.whole("the greatest total of all players' actions", most, 0, MAX_TOTAL) + 1)


class AggregativeGame(StructuredGame):
    """Each of `count` players picks a number a from 0 up, and gets `own[a] + share[a] * outcome[total]`.

    The total is that of all players' numbers, its own included. The other arguments are those of `FullInformationGame`.
    """

    kind = "aggregative"
    count: int
    own: Numbers
    share: Numbers
    outcome: Numbers

    def __init__(
        self,
        count: int,
        own: ArrayLike,
        share: ArrayLike,
        outcome: ArrayLike,
        *,
        noise: float = 0.0,
        payoff_range: tuple[float, float] | None = None,
        players: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str] | None] | None = None,
        name: str | None = None,
    ) -> None:
        given = {"own": own, "share": share, "outcome": outcome}
        arrays = {key: checks.table(key, values, 1) for key, values in given.items()}
        actions, count = len(arrays["own"]), checks.whole("count", count)
        totals = len(totals_of(count, actions))
        for key, length, what in (("share", actions, "action"), ("outcome", totals, "total from 0 up")):
            if len(arrays[key]) != length:
                raise ValueError(f"{key} must have {length} entries, one for each {what}, not {len(arrays[key])}")
        self.keep(count=count, **arrays, _arrays=arrays)
        reachable = sliding_window_view(self.outcome, totals - actions + 1)  # a row for each own action
        with np.errstate(over="ignore"):
            ends = self.own + self.share * [reachable.min(axis=1), reachable.max(axis=1)]
        self._describe([actions] * count, (ends.min(), ends.max()), noise, payoff_range, players, action_names, name)

    def _form(self) -> Hashable:
        return None

    def _tabulated(self, player: int, actions: Sequence[Indices]) -> Any:
        return self.own[actions[player]] + self.share[actions[player]] * self.outcome[sum(actions)]

    def _expecting(self, arrays: Mapping[str, Any], strategies: PerAction, out: PerAction) -> Steps:
        sums, terms = planned([self.shape]).sums(), (arrays["own"], arrays["share"], arrays["outcome"])
        return Steps([Call(_expect, sums, *terms, strategies.whole, out.whole)], [])


@kernel
def _expect(sums: Sums, own: Numbers, share: Numbers, outcome: Numbers, strategies: Numbers, out: Numbers) -> None:
    for index in range(len(out)):
        sums.law[index] = flushed(strategies[index])
    sums.expect(outcome)
    for first in range(0, len(out), len(own)):
        for a in range(len(own)):
            out[first + a] = fma(share[a], sums.worth[first + a], own[a])
