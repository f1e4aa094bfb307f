"""One round of a full-information game, and its regret ledger.

Each seat has its own copy of its payoffs, in [-1, 1], with its own action on the last axis. Averaging out the
other seats one at a time shrinks that table geometrically, so a seat costs at most twice its table's size.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from fair_envs.engine.memory import Slot, zeros
from fair_envs.engine.numerics import (
    Numbers,
    copy,
    dot,
    fma,
    kernel,
    largest,
    maximum,
    minimum,
    normalise_positive,
    outer,
    take,
    weighted_rows,
    where,
)
from fair_envs.engine.routine import Call, Step
from fair_envs.games.game import Request, Rules, scale_for

MAX_SWAPS = 10**8

_SAMPLED = frozenset(
    {"submitted", "action", "probability", "reward", "earned", "opponent_actions", "submitted_actions", "true_payoffs"}
)
_OFFSET, _UNIT = range(2)
_LATEST, _TOTAL, _PEAK = range(3)


def own_axis_last(tables: Numbers, shape: Sequence[int], index: int) -> Numbers:
    """Tables of this shape, as a stack shaped (tables, profiles of the other seats, the seat's actions)."""
    before, after = math.prod(shape[:index]), math.prod(shape[index + 1 :])
    moved = tables.reshape(-1, before, shape[index], after).swapaxes(2, 3)
    return np.ascontiguousarray(moved).reshape(-1, before * after, shape[index])


def tables_for(payoffs: Numbers, pinned: tuple[float, float] | None) -> dict[str, Numbers]:
    """The tables of a stack of games."""
    shape, flat = payoffs.shape[2:], payoffs.reshape(*payoffs.shape[:2], -1)
    offset, unit = scale_for(flat.min(axis=(1, 2)), flat.max(axis=(1, 2)), -1, 1, pinned)
    tables = {"payoffs": flat, "scale": np.stack([offset, unit], axis=1)}
    for index in range(len(shape)):
        standard = np.clip((flat[:, index] - offset[:, None]) / unit[:, None], -1, 1)
        tables[f"gains {index}"] = own_axis_last(standard, shape, index)
    return tables


class Account(NamedTuple):
    """One seat's part of the ledger."""

    strategy: Numbers
    values: Numbers  # of each action, against the others' strategies
    regrets: Numbers  # for each action, summed over rounds
    plays: Numbers  # the strategies, summed over rounds
    totals: Numbers


class Table(NamedTuple):
    """The payoffs in the user's units, shaped (seats, profiles), and the profile that was drawn."""

    payoffs: Numbers
    scale: Numbers
    strides: Numbers
    actions: Numbers


@kernel
def _score(weights: Numbers, gains: Numbers, account: Account) -> None:
    strategy, values, regrets, plays, totals = account
    weighted_rows(weights, gains, values)
    gained, peak = dot(strategy, values), totals[_PEAK]
    totals[_LATEST], totals[_TOTAL] = gained, totals[_TOTAL] + gained
    for a in range(len(values)):
        regret = regrets[a] + (values[a] - gained)
        regrets[a], plays[a], peak = regret, plays[a] + strategy[a], maximum(regret, peak)
    totals[_PEAK] = peak


@kernel
def _standard(payoff: float, scale: Numbers) -> float:
    return maximum(-1.0, minimum(1.0, (payoff - scale[_OFFSET]) / scale[_UNIT]))


@kernel
def _pay(table: Table, totals: Numbers, rewards: Numbers, earnings: Numbers) -> None:
    profile = dot(table.actions, table.strides)
    for seat in range(len(rewards)):
        payoff, gained = take(table.payoffs, profile + seat * table.payoffs.shape[1]), totals[seat, _LATEST]
        reward = rewards[seat] = _standard(payoff, table.scale)
        # Pure strategies earn the user's very number, which mapping to [-1, 1] and back could round.
        earnings[seat] = where(gained == reward, payoff, fma(gained, table.scale[_UNIT], table.scale[_OFFSET]))


@kernel
def _reveal_gains(table: Table, seat: int, out: Numbers) -> None:
    stride = table.strides[seat]
    first = dot(table.actions, table.strides) - stride * table.actions[seat] + seat * table.payoffs.shape[1]
    for a in range(len(out)):
        out[a] = _standard(take(table.payoffs, first + a * stride), table.scale)


@kernel
def _leave_out(actions: Numbers, seat: int, out: Numbers) -> None:
    for other in range(len(out)):
        out[other] = actions[other + (other >= seat)]


@kernel
def _add_luck(account: Account, action: float, luck: Numbers) -> None:
    luck[0] += take(account.values, action) - account.totals[_LATEST]


@kernel
def _add_swaps(strategy: Numbers, values: Numbers, swaps: Numbers) -> None:
    for a in range(len(values)):
        share, own, row = strategy[a], values[a], swaps[a]
        for b in range(len(values)):
            row[b] = fma(share, values[b] - own, row[b])


@kernel
def _sum_best_swaps(swaps: Numbers, out: Numbers) -> None:
    out[0] = 0.0
    for a in range(len(swaps)):
        out[0] += largest(swaps[a])


@kernel
def _best_gain(strategy: Numbers, values: Numbers, out: Numbers) -> None:
    out[0] = maximum(0.0, largest(values) - dot(strategy, values))


class FullInformationRules(Rules):
    def __init__(self, game: Any, request: Request) -> None:
        super().__init__(game, request)
        seats = len(game.shape)
        self.sampled = "realised_regret" in request.metrics or not all(map(_SAMPLED.isdisjoint, request.needs))
        self._scratches: dict[tuple[str, int], Any] = {}
        self.ledger["scale"] = self.table_slot("scale")
        totals = self.ledger["totals"] = zeros(seats, 3)
        self._accounts = [
            Account(port.strategy, port.payoffs, zeros(count), zeros(count), totals[index])
            for index, (port, count) in enumerate(zip(self.ports, game.shape, strict=True))
        ]
        for index, account in enumerate(self._accounts):
            steps, weights, gains = self._averaging(index, [port.strategy for port in self.ports])
            self.settling += [*steps, Call(_score, weights, gains, account)]
        self._summarise_gains()
        if self.sampled:
            self._settle_samples(totals)
        if not request.metrics.isdisjoint({"swap_regret", "ce_gap"}):
            self._track_swaps()

    def _averaging(self, index: int, strategies: Sequence[Any]) -> tuple[list[Step], Any, Any]:
        """Steps after which `weights @ gains` is each action's value for a seat, then those weights and gains."""
        gains, steps = self.tables[f"gains {index}"], list[Step]()
        others = [each for seat, each in enumerate(strategies) if seat != index and len(each) > 1] or [np.ones(1)]
        size = math.prod(gains.shape)
        if len(others) > 2:  # two seats at once leave a table small enough to stay in the cache
            pair = self._scratch("pair", len(others[0]) * len(others[1]))
            steps.append(Call(outer, others[0], others[1], pair))
            others[:2] = [pair]
        for weights in others[:-1]:
            size //= len(weights)
            gains, larger = self._scratch("table", size), gains
            steps.append(Call(weighted_rows, weights, larger.reshape(len(weights), size), gains))
        return steps, others[-1], gains.reshape(len(others[-1]), self.game.shape[index])

    def _scratch(self, purpose: str, size: int) -> Any:
        """Working room that the seats use in turn."""
        return self._scratches.setdefault((purpose, size), zeros(size))

    def _valuing(self, index: int, strategies: Sequence[Any], out: Any) -> list[Step]:
        steps, weights, gains = self._averaging(index, strategies)
        return [*steps, Call(weighted_rows, weights, gains, out)]

    def foresight(self, index: int) -> list[Step]:
        return self._valuing(index, [port.strategy for port in self.ports], self.ports[index].current_payoffs)

    def _entries(self, name: str) -> Any:
        """A new slot of the ledger, with an entry for each seat."""
        return self.ledger.setdefault(name, zeros(len(self.ports)))

    def _summarise_gains(self) -> None:
        averages = [zeros(count) for count in self.game.shape]
        for account, average in zip(self._accounts, averages, strict=True):
            self.summary += [Call(copy, account.plays, average), Call(normalise_positive, average)]
        for index, (account, average) in enumerate(zip(self._accounts, averages, strict=True)):
            values = zeros(len(average))
            self.summary += [
                *self._valuing(index, averages, values),
                Call(_best_gain, average, values, self._entries("average gain")[index]),
                Call(_best_gain, account.strategy, account.values, self._entries("last gain")[index]),
            ]
            self.ledger[f"regrets {index}"] = cast(Slot, account.regrets)

    def _settle_samples(self, totals: Any) -> None:
        shape = self.game.shape
        actions, rewards, earnings = (zeros(len(shape)) for _ in range(3))
        strides = np.array([math.prod(shape[index + 1 :]) for index in range(len(shape))], float)
        table = Table(self.tables["payoffs"], self.tables["scale"], strides, actions)
        self.settling.append(Call(_pay, table, totals, rewards, earnings))
        for index, (port, needs) in enumerate(zip(self.ports, self.request.needs, strict=True)):
            port.submitted = port.action = actions[index]
            port.reward, port.earned = rewards[index], earnings[index]
            if "probability" in needs:
                self.settling.append(port.weigh_action())
            if "opponent_actions" in needs:
                self.settling.append(Call(_leave_out, actions, index, port.opponent_actions))
            if "true_payoffs" in needs:
                self.settling.append(Call(_reveal_gains, table, index, port.true_payoffs))
            if "realised_regret" in self.request.metrics:
                luck = self._entries("luck")[index]
                self.settling.append(Call(_add_luck, self._accounts[index], port.action.value, luck))

    def _track_swaps(self) -> None:
        if (pairs := sum(count**2 for count in self.game.shape)) > MAX_SWAPS:
            raise ValueError(
                f"swap regret keeps a number for each pair of a seat's actions, {pairs:,} in {self.game}, "
                f"and the limit is {MAX_SWAPS:,}"
            )
        for index, port in enumerate(self.ports):
            swaps = zeros(port.seat.actions, port.seat.actions)
            self.settling.append(Call(_add_swaps, port.strategy, port.payoffs, swaps))
            self.summary.append(Call(_sum_best_swaps, swaps, self._entries("swaps")[index]))

    def measure(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> dict[str, Numbers]:
        seats, elapsed = len(self.ports), rounds[:, None]
        offset, unit = ledger["scale"][..., _OFFSET, None], ledger["scale"][..., _UNIT, None]

        def in_every_seat(values: Numbers) -> Numbers:
            return values[..., None].repeat(seats, axis=-1)

        regret = unit * np.stack([ledger[f"regrets {index}"].max(axis=-1) for index in range(seats)], axis=-1)
        mean_payoff = offset + unit * (ledger["totals"][..., _TOTAL] / elapsed)
        measures = {
            "regret": regret,
            "peak_regret": unit * ledger["totals"][..., _PEAK],
            "mean_payoff": mean_payoff,
            "welfare": in_every_seat(mean_payoff.sum(axis=-1)),
            "cce_gap": in_every_seat((regret / elapsed).max(axis=-1, initial=0)),
            "nash_conv": in_every_seat((unit * ledger["last gain"]).sum(axis=-1)),
            "average_nash_conv": in_every_seat((unit * ledger["average gain"]).sum(axis=-1)),
        }
        if "swaps" in ledger:
            swap_regret = unit * ledger["swaps"]
            measures |= {"swap_regret": swap_regret, "ce_gap": in_every_seat((swap_regret / elapsed).max(axis=-1))}
        if "luck" in ledger:
            measures["realised_regret"] = regret - unit * ledger["luck"]
        return measures
