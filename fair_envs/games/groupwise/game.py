"""The game itself."""

import functools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.game import Game, Request, Scale, range_summary, scale_for
from fair_envs.games.groupwise.rows import RowTable, checked_table, column_names
from fair_envs.games.groupwise.rules import ORDERS, GroupwiseRules, Members
from fair_envs.games.groupwise.stream import RoundStream
from fair_envs.seats.fields import ALWAYS
from fair_envs.seats.seat import Seat

#: Sampled and shuffled runs differ in their groups, so side by side they pay for all. That is worth it only for a few.
_GROUPS_IN_LANES = 16
_SMALL_TABLE = 2**14  # entries; games that share a match give each run a copy of its table


class GroupwiseGame(Game):
    """One learner, N experts, and K groups of rounds that may overlap.

    Each round the learner sees which groups the round is in, and picks a distribution over the experts. It then sees
    every expert's loss l, as the payoff 1 - 2 l. A group's regret is the learner's expected loss on the group's rounds
    minus that of the best expert there, and `regret` is the worst group's.

    Args:
        losses: A table shaped (rows, N): an array, lists or a data frame. Or, without `groups`, a generator function
            or an iterator that yields pairs (losses, groups), each one round or a block of rounds.
        groups: A table of 0 and 1 shaped (rows, K).
        order: How a table's rows become rounds: "once" each; once each but "shuffled"; over and over in a "cycle"; in
            "phases", each row for an equal share of the horizon; or "sampled" uniformly with replacement. Every run
            shuffles or samples afresh.
        noise: "bernoulli" makes each loss one of the two ends of the range, with the table's entry as its mean.
        adversary: Whether an adversary sees each strategy, and gives the least loss of the range to every expert
            that has no more than uniform weight. Under uniform play expert 0 keeps its loss.
        loss_range: The range that agents see as [0, 1]. By default [0, 1] itself, or a table's own range if it
            reaches outside that.
        payoff_range: The same, under the name that every family gives it: the least and the most loss.
        expert_names, group_names: By default a data frame's columns, or numbers.
        name: The game's name in printouts.
    """

    family = "groupwise"
    regret_name = "groupwise regret"
    players = ("learner",)

    losses: Any
    groups: Any
    order: str
    noise: str | None
    adversary: bool
    loss_range: tuple[float, float] | None
    payoff_range: tuple[float, float] | None
    expert_names: tuple[str, ...]
    group_names: tuple[str, ...]
    #: The loss, in the user's units, that agents see as 0.
    offset: float

    def __init__(
        self,
        losses: Any,
        groups: Any = None,
        *,
        order: str = "once",
        noise: str | None = None,
        adversary: bool = False,
        loss_range: Sequence[float] | None = None,
        payoff_range: Sequence[float] | None = None,
        expert_names: Sequence[str] | None = None,
        group_names: Sequence[str] | None = None,
        name: str | None = None,
    ) -> None:
        if loss_range is not None and payoff_range is not None:
            raise ValueError("loss_range and payoff_range are two names for one setting; leave one of them None")
        ranges = {"loss_range": loss_range, "payoff_range": payoff_range}
        pinned = {key: _checked_range(key, given) for key, given in ranges.items()}
        order, limits = checks.one_of("order", order, ORDERS), pinned["loss_range"] or pinned["payoff_range"]
        if groups is None:
            losses = _stream(losses, order, limits or (0.0, 1.0))
            columns, counts = (losses.expert_names, losses.group_names), (losses.experts, losses.groups)
            rows, least, most = losses.length, 0, 1
        else:
            columns = column_names(losses), column_names(groups)
            losses, groups = checked_table(losses, groups, limits)
            counts, rows, least, most = (losses.shape[1], groups.shape[1]), len(losses), losses.min(), losses.max()
        offset, unit = scale_for(least, most, 0, 1, limits)
        experts = _distinct("expert_names", columns[0] if expert_names is None else expert_names, counts[0])
        self.keep(
            losses=losses,
            groups=groups,
            order=order,
            noise=checks.one_of("noise", None if noise == "none" else noise, (None, "bernoulli")),
            adversary=checks.flag("adversary", adversary),
            sees_strategies=bool(adversary),
            **pinned,
            expert_names=experts,
            group_names=_distinct("group_names", columns[1] if group_names is None else group_names, counts[1]),
            name=name,
            shape=(len(experts),),
            action_names=(experts,),
            offset=float(offset),
            unit=float(unit),
            max_rounds=rows if order in ("once", "shuffled") else None,
        )

    @property
    def stream(self) -> RoundStream | None:
        """The rounds of a game that was made from a generator."""
        return self.losses if self.groups is None else None

    def group_losses(self, rounds: float | None = None) -> Numbers:
        """Each expert's total loss on each group after `rounds` rounds, shaped (K, N). Under chance, its mean.

        By default the rounds are one pass over the table, or over the generator if its length is known.
        """
        return self._totals(rounds)[0]

    def best_experts(self, rounds: float | None = None) -> dict[str, str | None]:
        """For each group the expert with the least of its `group_losses`, or None if the group never occurs."""
        totals, sizes = self._totals(rounds)
        best = [self.expert_names[row.argmin()] if size else None for row, size in zip(totals, sizes, strict=True)]
        return dict(zip(self.group_names, best, strict=True))

    def _totals(self, rounds: float | None) -> tuple[Numbers, Numbers]:
        if self.adversary:
            raise ValueError(f"the losses of {self} depend on the learner, so only a result knows its best experts")
        if rounds is None:
            rounds = self.stream.length if self.stream else len(self.losses)
        totals, sizes = np.zeros((len(self.group_names), *self.shape)), np.zeros(len(self.group_names))
        for (losses, groups), visits in self._visits(checks.whole("rounds", rounds, most=checks.MAX_ROUNDS)):
            weights = groups.T * visits
            totals += weights @ losses
            sizes += weights.sum(axis=1)
        return totals, sizes

    def _visits(self, rounds: int) -> Iterator[tuple[RowTable, Numbers]]:
        """The rows, some at a time, and how often each is played in so many rounds."""
        if self.stream:
            row = 0
            while row < rounds:
                table = self.stream.rows_from(row)
                yield table, (np.arange(len(table.losses)) < rounds - row).astype(np.float64)
                row += len(table.losses)
            return
        rows = len(self.losses)
        if self.max_rounds and rounds > rows:
            raise ValueError(f"{rounds:,} rounds were asked for, but {self} has {rows:,} rows: no row {rows}")
        if self.order in ("sampled", "shuffled"):
            visits = np.full(rows, rounds / rows)
        elif self.order == "phases":
            visits = np.diff(np.ceil(np.arange(rows + 1.0) * rounds / rows))
        else:
            visits = rounds // rows + 1.0 * (np.arange(rows) < rounds % rows)
        step = 1 + 2**20 // len(self.group_names)
        for part in (slice(row, row + step) for row in range(0, rows, step)):
            yield RowTable(self.losses[part], self.groups[part]), visits[part]

    def seat(self, index: int = 0, horizon: int | None = None) -> Seat:
        return Seat(
            index,
            shape=self.shape,
            horizon=horizon,
            groups=len(self.group_names),
            payoff_range=(-1.0, 1.0),
            reveals=ALWAYS | {"reward", "payoffs", "groups"},
            family=self.family,
            action_names=self.expert_names,
        )

    def rules(self, request: Request) -> GroupwiseRules:
        return GroupwiseRules(self, request)

    def standardised(self, losses: Numbers) -> Numbers:
        """Losses in the user's units, mapped onto [0, 1]."""
        return losses if (self.offset, self.unit) == (0, 1) else (losses - self.offset) / self.unit

    def tables(self) -> dict[str, Numbers]:
        return self._tables

    @functools.cached_property
    def _tables(self) -> dict[str, Numbers]:
        """The losses, and if runs side by side pick rows of their own, each row's groups as the bits of a number."""
        tables = {} if self.stream else {"losses": self.standardised(self.losses)}
        if self.order in ("sampled", "shuffled") and len(self.group_names) <= _GROUPS_IN_LANES:
            tables["memberships"] = self.groups @ 2.0 ** np.arange(len(self.group_names))
        return tables

    def structure(self) -> Hashable:
        if self.stream or max(self.losses.size, self.groups.size) > _SMALL_TABLE:
            return super().structure()
        groups = len(self.groups) if "memberships" in self._tables else self.groups.tobytes()
        options = self.order, self.noise, self.adversary, self.offset, self.unit
        return self.family, *options, self.expert_names, self.group_names, groups

    @functools.cached_property
    def members(self) -> Members:
        """Each row's groups, as the rules read them."""
        rows, groups = np.divmod(np.flatnonzero(self.groups), len(self.group_names))
        return Members(np.searchsorted(rows, np.arange(len(self.groups) + 1)), groups)

    def details(self) -> dict[str, tuple[str, ...]]:
        return {"group_regret": self.group_names, "group_size": self.group_names}

    def draws(self) -> int:
        return (len(self.group_names) + 1) * len(self.expert_names)

    def drawn(self, uniforms: Numbers) -> Self:
        """This game with a random loss for each expert and group. A row has the losses of its rarest group."""
        return self.replace(losses=self.offset + self.unit * self.drawn_tables(uniforms[None])["losses"][0])

    def drawn_tables(self, uniforms: Numbers) -> dict[str, Numbers]:
        kept = {name: np.broadcast_to(table, (len(uniforms), *table.shape)) for name, table in self._tables.items()}
        return kept | {"losses": uniforms.reshape(len(uniforms), -1, *self.shape)[:, self._rarest]}

    @functools.cached_property
    def _rarest(self) -> NDArray[np.int64]:
        """Each row's rarest group, or K for a row in none."""
        by_size = np.argsort(self.groups.sum(axis=0), kind="stable")
        return np.where(self.groups.any(axis=1), by_size[self.groups[:, by_size].argmax(axis=1)], len(by_size))

    def __str__(self) -> str:
        details = [f"{len(self.expert_names)} experts", f"{len(self.group_names)} groups"]
        details += ["shuffled"] * (self.order == "shuffled") + range_summary(Scale(self.offset, self.unit), 0, 1)
        return f"{checks.headline(self.name or type(self).__name__)} ({', '.join(details)})"


def _checked_range(name: str, given: Any) -> tuple[float, float] | None:
    if given is None:
        return None
    ends = checks.table(name, given, 1).tolist()
    if len(ends) != 2 or not 0 < ends[1] - ends[0] < np.inf:
        raise ValueError(f"{name} must be a pair (low, high) with low below high, not {given!r}")
    return ends[0], ends[1]


def _stream(source: Any, order: str, loss_range: tuple[float, float]) -> RoundStream:
    if order != "once":
        raise ValueError(f"order={order!r} needs a table; a generator's rounds are played once, as they come")
    if isinstance(source, RoundStream):
        if source.loss_range != loss_range and isinstance(source.source, Iterator):
            raise ValueError("the loss_range of a game on an iterator cannot be changed, since it has been read")
        return source if source.loss_range == loss_range else RoundStream(source.source, loss_range)
    if not (callable(source) or isinstance(source, Iterator)):
        raise ValueError("groups is missing: a table of losses needs a table of groups with a row for each of its rows")
    return RoundStream(source, loss_range)


def _distinct(name: str, given: Sequence[Any] | None, count: int) -> tuple[str, ...]:
    """Results are looked up by these names."""
    labels, seen = checks.labels(name, given, count), set()
    for label in labels:
        if label in seen:
            raise ValueError(f"{name} must differ, but {label!r} appears twice")
        seen.add(label)
    return labels
