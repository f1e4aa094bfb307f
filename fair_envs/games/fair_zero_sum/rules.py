"""One round of a fair zero-sum game, and its regret ledger.

Each seat has its own matrix of gains in [0, 1]: F for the row and 1 - F for the column. So both are scored
by the same code, from true means and mixed strategies. The protocol and the measures are our reconstruction.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.memory import stream, zeros
from fair_envs.engine.numerics import (
    Numbers,
    add_at,
    any_run,
    dot,
    fma,
    gaussian,
    kernel,
    largest,
    maximum,
    take,
    uniform,
    weighted_rows,
    where,
)
from fair_envs.engine.routine import Call, Step
from fair_envs.games.fair_zero_sum.solution import fair_matrix
from fair_envs.games.game import Request, Rules, scale_for
from fair_envs.games.minimax import solve_games
from fair_envs.games.simplex import SMALL_GAME
from fair_envs.seats.floors import Floor, apply_floor, executed_action

NOISES = ("bernoulli", "gaussian", None)
_BERNOULLI, _GAUSSIAN = 0, 1
_NASH, _REALISED, _EXPLOITABILITY, _LAST_EXPLOITABILITY = range(4)
SHARES = ("row_share", "column_share")


def tables_for(payoffs: Numbers, row: Floor, column: Floor, pinned: tuple[float, float] | None) -> dict[str, Numbers]:
    """The tables of a stack of games. A seat's gains are indexed by the other's action, then its own."""
    offset, unit = scale_for(payoffs.min(axis=(1, 2)), payoffs.max(axis=(1, 2)), 0, 1, pinned)
    means = (payoffs - offset[:, None, None]) / unit[:, None, None]
    fair = fair_matrix(means, row, column)
    values, rows, columns = solve_games(fair)
    return {
        "payoffs": np.array(payoffs),
        "means": means,
        "offset": offset[:, None],
        "gains 0": fair.transpose(0, 2, 1).copy(),
        "gains 1": 1 - fair,
        "value 0": values[:, None],
        "value 1": 1 - values[:, None],
        "equilibrium 0": rows,
        "equilibrium 1": columns,
    }


class NashLedger(NamedTuple):
    """One seat's part of the ledger."""

    gains: Numbers
    value: Numbers
    strategy: Numbers
    submitted: float
    expected: Numbers  # of each action, against the other's strategy
    faced: Numbers | None  # that strategy, kept in a large game
    advantages: Numbers  # of each action over the strategies played, summed over rounds
    totals: Numbers


class Executed(NamedTuple):
    """What a seat's floors make of its move."""

    floor: Floor
    played: Numbers
    action: Numbers
    counts: Numbers  # of the executed actions
    submitted: Numbers  # the strategies, summed over rounds


class Payout(NamedTuple):
    noise: int
    sigma: float
    unit: float
    offset: Numbers
    payoffs: Numbers
    means: Numbers
    rewards: tuple[Numbers, Numbers]
    earnings: tuple[Numbers, Numbers]


@kernel
def _has_changed(strategy: Numbers, last: Numbers | None) -> bool:
    if last is None:
        return True
    changed = False
    for a in range(len(last)):
        changed |= any_run(strategy[a] != last[a])
        last[a] = strategy[a]
    return changed


@kernel
def _score(own: NashLedger, other: NashLedger) -> None:
    if _has_changed(other.strategy, own.faced):
        weighted_rows(other.strategy, own.gains, own.expected)
    gained, value = dot(own.strategy, own.expected), own.value[0]
    for a in range(len(own.expected)):
        own.advantages[a] += own.expected[a] - gained
    own.totals[_NASH] += value - gained
    own.totals[_REALISED] += value - take(own.expected, own.submitted)
    exposed = other.totals[_LAST_EXPLOITABILITY] = maximum(0.0, largest(own.expected) - value)
    other.totals[_EXPLOITABILITY] += exposed


@kernel
def _execute(own: NashLedger, executed: Executed | None, random: Numbers) -> float:
    if executed is None:
        return own.submitted
    apply_floor(own.strategy, executed.floor, executed.played)
    for a in range(len(own.strategy)):
        executed.submitted[a] += own.strategy[a]
    action = executed.action[0] = executed_action(own.submitted, executed.floor, random)
    add_at(executed.counts, action, 1.0)
    return action


@kernel
def _pay(cell: float, payout: Payout, random: Numbers) -> None:
    reward = take(payout.means, cell)
    if payout.noise == _BERNOULLI:
        reward = where(uniform(random) < reward, 1.0, 0.0)
        earned = fma(reward, payout.unit, payout.offset[0])
    else:
        error = payout.sigma * gaussian(random) if payout.noise == _GAUSSIAN else 0.0
        reward, earned = reward + error, fma(error, payout.unit, take(payout.payoffs, cell))
    payout.rewards[0][0], payout.rewards[1][0] = reward, 1 - reward
    payout.earnings[0][0], payout.earnings[1][0] = earned, 0 - earned


@kernel
def _settle(row: NashLedger, column: NashLedger, executed: tuple[Any, Any], payout: Payout, random: Numbers) -> None:
    i = _execute(row, executed[0], random)
    j = _execute(column, executed[1], random)
    _pay(i * len(column.strategy) + j, payout, random)
    _score(row, column)
    _score(column, row)


@kernel
def _reveal_gains(gains: Numbers, other_action: float, out: Numbers) -> None:
    for a in range(len(out)):
        out[a] = take(gains, other_action * len(out) + a)


class FairZeroSumRules(Rules):
    def __init__(self, game: Any, request: Request) -> None:
        super().__init__(game, request)
        row, column = self.ports
        executed = tuple(self._executed(index) if index in game.floored_seats else None for index in range(2))
        row.opponent_actions, column.opponent_actions = column.action, row.action
        self.ledger |= {name: self.table_slot(name) for name in ("value 0", "offset")}
        ledgers = [self._ledger_of(index) for index in range(2)]
        tables = self.tables["offset"], self.tables["payoffs"], self.tables["means"]
        outputs = (row.reward, column.reward), (row.earned, column.earned)
        payout = Payout(NOISES.index(game.noise), game.standard_sigma, game.unit, *tables, *outputs)
        self.settling = [Call(_settle, *ledgers, executed, payout, stream("game"))]
        for port, own, other, needs in zip(self.ports, ledgers, ledgers[::-1], request.needs, strict=True):
            if "probability" in needs:
                self.settling.append(port.weigh_action())
            if "true_payoffs" in needs:
                self.settling.append(Call(_reveal_gains, own.gains, other.submitted, port.true_payoffs))

    def _executed(self, index: int) -> Executed:
        port, actions = self.ports[index], self.game.shape[index]
        port.played, port.action = zeros(actions), zeros(1)
        counts = self.ledger[f"counts {index}"] = zeros(actions)
        submitted = self.ledger[f"submitted {index}"] = zeros(actions)
        return Executed(self.game.floor_of(index), port.played, port.action, counts, submitted)

    def _ledger_of(self, index: int) -> NashLedger:
        port, gains, value = self.ports[index], self.tables[f"gains {index}"], self.tables[f"value {index}"]
        if "equilibrium" in self.request.needs[index]:
            port.equilibrium = self.table_slot(f"equilibrium {index}")
        advantages = self.ledger[f"advantages {index}"] = zeros(port.seat.actions)
        totals = self.ledger[f"totals {index}"] = zeros(4)
        faced = zeros(*port.seat.others) if self.game.payoffs.size > SMALL_GAME else None
        moves = port.strategy, port.submitted.value
        return NashLedger(gains, value, *moves, zeros(port.seat.actions), faced, advantages, totals)

    def foresight(self, index: int) -> list[Step]:
        port, other = self.ports[index], self.ports[1 - index]
        return [Call(weighted_rows, other.strategy, self.tables[f"gains {index}"], port.current_payoffs)]

    def regret(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> Numbers:
        return self.game.unit * np.concatenate([ledger[f"totals {index}"][..., _NASH, None] for index in range(2)], -1)

    def measure(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> dict[str, Numbers]:
        totals = self.game.unit * np.stack([ledger["totals 0"], ledger["totals 1"]], axis=-1)
        external = np.stack([ledger[f"advantages {index}"].max(axis=-1) for index in range(2)], axis=-1)
        standard = ledger["value 0"][..., 0] - ledger["totals 0"][..., _NASH] / rounds
        has_begun = ledger["counts 0"].any(axis=-1)
        earned = np.where(has_begun, ledger["offset"][..., 0] + self.game.unit * standard, 0.0)
        margins = np.stack([self._floor_margin(ledger, index) / rounds for index in range(2)], axis=-1)
        return {
            "regret": self.regret(ledger, rounds),
            "external_regret": self.game.unit * external,
            "exploitability": totals[..., _EXPLOITABILITY, :],
            "last_exploitability": totals[..., _LAST_EXPLOITABILITY, :],
            "realised_regret": totals[..., _REALISED, :],
            "mean_payoff": np.stack([earned, 0 - earned], axis=-1),
            "floor_margin": np.where(np.expand_dims(has_begun, -1), margins, np.nan),
        } | {SHARES[index]: ledger[f"counts {index}"] / rounds[:, None] for index in self.game.floored_seats}

    def _floor_margin(self, ledger: Mapping[str, Numbers], index: int) -> Numbers:
        """The least total probability above its floor that an action was given, among those that have a floor.

        Sampled shares would not do: the least of several noisy shares lies under the floor even for a fair player.
        """
        if index not in self.game.floored_seats:
            return np.full(ledger["totals 0"].shape[:-1], np.nan)
        floor = self.game.floor_of(index)
        return (1 - floor.share) * ledger[f"submitted {index}"][..., floor.weights > 0].min(axis=-1)
