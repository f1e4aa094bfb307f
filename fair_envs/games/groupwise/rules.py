"""One round of a groupwise game, and its regret ledger.

Losses are in [0, 1] here. Only the round's active groups are touched, so a round's cost does not grow with the rest.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs.engine.memory import Memory, common, stream, zeros
from fair_envs.engine.numerics import Numbers, copy, dot, floor, fma, kernel, largest, take, uniform, where
from fair_envs.engine.routine import Call, Step
from fair_envs.games.game import Request, Rules
from fair_envs.games.groupwise.shuffling import draw_key, shuffled_rows

ORDERS = ("once", "shuffled", "cycle", "phases", "sampled")
_TIE = 1e-9  # so that rounding does not decide whom the adversary hits


class Members(NamedTuple):
    """The groups of row r are `groups[starts[r]:starts[r + 1]]`, in increasing order."""

    starts: NDArray[np.int64]
    groups: NDArray[np.int64]


class Deal(NamedTuple):
    """The current round. The seat sees its groups before it moves, and its losses afterwards."""

    losses: Numbers
    groups: Numbers
    active: Numbers


class Ledger(NamedTuple):
    pair_regret: Numbers  # R(k, i)
    expert_regret: Numbers  # against each expert, over all rounds
    sizes: Numbers
    luck: Numbers  # for each group, the submitted experts' losses minus the expected ones
    loss: Numbers  # expected, in the user's units


class Report(NamedTuple):
    """What the seat is told after its move, and the map to the user's units."""

    offset: float
    unit: float
    payoffs: Numbers
    reward: Numbers
    earned: Numbers


@kernel
def _deal(row: int, losses: Numbers, members: Members, deal: Deal) -> None:
    for i in range(len(deal.losses)):
        deal.losses[i] = losses[row, i]
    for place in range(int(deal.active[0])):
        deal.groups[int(deal.active[place + 1])] = 0.0
    start, end = members.starts[row], members.starts[row + 1]
    deal.active[0] = end - start
    for place in range(end - start):
        group = members.groups[start + place]
        deal.active[place + 1], deal.groups[group] = group, 1.0


@kernel
def _deal_in_turn(t: float, losses: Numbers, members: Members, deal: Deal) -> None:
    row = int(t) - 1
    _deal(row if row < len(losses) else row % len(losses), losses, members, deal)


@kernel
def _deal_in_phases(t: float, horizon: int, losses: Numbers, members: Members, deal: Deal) -> None:
    _deal(min(int((t - 1) * len(losses) / horizon), len(losses) - 1), losses, members, deal)


@kernel
def _deal_picked(row: Numbers, losses: Numbers, members: Members, deal: Deal) -> None:
    _deal(int(row[0]), losses, members, deal)


@kernel
def _sample_row(random: Numbers, rows: int, row: Numbers) -> None:
    row[0] = floor(uniform(random) * rows)


@kernel
def _gather(row: Numbers, losses: Numbers, memberships: Numbers, deal: Deal) -> None:
    """Deal a row that may differ between lanes. `active` is left to be listed."""
    for i in range(len(deal.losses)):
        deal.losses[i] = take(losses, row[0] * len(deal.losses) + i)
    bits = take(memberships, row[0])
    for group in range(len(deal.groups)):
        higher = floor(bits / 2)
        deal.groups[group], bits = bits - 2 * higher, higher


@kernel
def _deal_streamed(t: float, losses: Numbers, groups: Numbers, deal: Deal) -> None:
    row = (int(t) - 1) % len(losses)
    copy(losses[row], deal.losses)
    copy(groups[row], deal.groups)


@kernel
def _toss(losses: Numbers, random: Numbers) -> None:
    for i in range(len(losses)):
        losses[i] = where(uniform(random) < losses[i], 1.0, 0.0)


@kernel
def _spare_the_unfavoured(losses: Numbers, strategy: Numbers) -> None:
    """Only experts with more than uniform weight keep their loss; under uniform play, only expert 0."""
    level = 1 / len(losses) + _TIE
    losses[0] = where((strategy[0] > level) | (largest(strategy) <= level), losses[0], 0.0)
    for i in range(1, len(losses)):
        losses[i] = where(strategy[i] > level, losses[i], 0.0)


@kernel
def _settle(deal: Deal, strategy: Numbers, action: float, ledger: Ledger, report: Report) -> None:
    losses = deal.losses
    expected, suffered = dot(strategy, losses), take(losses, action)
    for i in range(len(losses)):
        report.payoffs[i] = 1 - 2 * losses[i]
        ledger.expert_regret[i] += expected - losses[i]
    report.reward[0], report.earned[0] = 1 - 2 * suffered, 0 - fma(suffered, report.unit, report.offset)
    ledger.loss[0] += fma(expected, report.unit, report.offset)
    for place in range(int(deal.active[0])):
        group = int(deal.active[place + 1])
        member = deal.groups[group]
        ledger.sizes[group] += member
        ledger.luck[group] += member * (suffered - expected)
        for i in range(len(losses)):
            ledger.pair_regret[group, i] += member * (expected - losses[i])


@kernel
def _worst_of_each_group(pair_regret: Numbers, out: Numbers) -> None:
    for group in range(len(out)):
        out[group] = largest(pair_regret[group])


class GroupwiseRules(Rules):
    def __init__(self, game: Any, request: Request) -> None:
        super().__init__(game, request)
        (port,) = self.ports
        experts, groups = port.seat.actions, port.seat.groups
        deal = Deal(zeros(experts), port.groups, port.active)
        ledger = Ledger(zeros(groups, experts), zeros(experts), zeros(groups), zeros(groups), zeros(1))
        report = Report(game.offset, game.unit, port.payoffs, port.reward, port.earned)
        self.opening = self._dealing(deal)
        if game.noise == "bernoulli":
            self.settling.append(Call(_toss, deal.losses, stream("game")))
        if game.adversary:
            self.settling.append(Call(_spare_the_unfavoured, deal.losses, port.strategy))
        self.settling.append(Call(_settle, deal, port.strategy, port.submitted.value, ledger, report))
        if "probability" in request.needs[0]:
            self.settling.append(port.weigh_action())
        self.ledger = {name: slot for name, slot in ledger._asdict().items() if name != "pair_regret"}
        self.ledger["group_regret"] = zeros(groups)
        self.summary = [Call(_worst_of_each_group, ledger.pair_regret, self.ledger["group_regret"])]

    def _dealing(self, deal: Deal) -> list[Step]:
        game, t, listing = self.game, self.clock.value, self.ports[0].list_groups()
        if game.stream:
            # The chunk lives in the match's memory, because threads share these rules.
            self._chunk = [common(game.stream.chunk_rows, len(part)) for part in (deal.losses, deal.groups)]
            return [Call(_deal_streamed, t, *self._chunk, deal), listing]
        losses = self.tables["losses"]
        if game.order == "phases":
            return [Call(_deal_in_phases, t, self.request.horizon, losses, game.members, deal)]
        if game.order in ("once", "cycle"):
            return [Call(_deal_in_turn, t, losses, game.members, deal)]
        random, rows, key, row = stream("rows"), len(game.losses), zeros(1), zeros(1)
        picking: list[Step] = [Call(_sample_row, random, rows, row)]
        if game.order == "shuffled":
            picking = [Call(draw_key, t, random, key), Call(shuffled_rows, t, rows, key.raw, row.raw)]
        if "memberships" in self.tables:
            return [*picking, Call(_gather, row, losses, self.tables["memberships"], deal), listing]
        self.vectorised = False
        return [*picking, Call(_deal_picked, row, losses, game.members, deal)]

    def prepare(self, memory: Memory, played: int) -> float:
        if not self.game.stream:
            return math.inf
        losses, groups = self.game.stream.rows_from(played)
        for slot, rows in zip(self._chunk, (self.game.standardised(losses), groups), strict=True):
            chunk = np.zeros(slot.shape)
            chunk[played % len(slot) :][: len(rows)] = rows
            memory.write(slot, chunk)
        return played + len(losses)

    def regret(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> Numbers:
        return self.game.unit * ledger["group_regret"].max(axis=-1, keepdims=True)

    def measure(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> dict[str, Numbers]:
        unit, by_group = self.game.unit, ledger["group_regret"]
        return {
            "regret": self.regret(ledger, rounds),
            "external_regret": unit * ledger["expert_regret"].max(axis=-1, keepdims=True),
            "realised_regret": unit * (by_group + ledger["luck"]).max(axis=-1, keepdims=True),
            "loss": ledger["loss"],
            "mean_payoff": 0 - ledger["loss"] / np.reshape(rounds, (-1, 1)),
            "group_regret": unit * by_group,
            "group_size": ledger["sizes"],
        }
