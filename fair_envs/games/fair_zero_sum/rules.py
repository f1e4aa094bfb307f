"""One round of a fair zero-sum game, and its regret ledger.

Each seat has its own matrix of gains in [0, 1]: F for the row and 1 - F for the column. So both are scored
by the same code, from true means and mixed strategies.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.memory import stream, zeros
from fair_envs.engine.numerics import (
    Numbers,
    add_at,
    dot,
    floor,
    fma,
    gaussian,
    kernel,
    largest,
    maximum,
    minimum,
    take,
    uniform,
    weighted_rows,
    where,
)
from fair_envs.engine.routine import Call, Step
from fair_envs.games.fair_zero_sum.solution import fair_matrix
from fair_envs.games.game import Request, Rules, scale_for
from fair_envs.games.minimax import solve_games
from fair_envs.seats.port import apply_floor

NOISES = ("bernoulli", "gaussian", None)
_BERNOULLI, _GAUSSIAN = 0, 1
_NASH, _REALISED, _EXPLOITABILITY = range(3)


def tables_for(payoffs: Numbers, alpha: float) -> dict[str, Numbers]:
    """The tables of a stack of games. A seat's gains are indexed by the other's action, then its own."""
    offset, unit = scale_for(payoffs.min(axis=(1, 2)), payoffs.max(axis=(1, 2)), 0, 1)
    means = (payoffs - offset[:, None, None]) / unit[:, None, None]
    fair = fair_matrix(means, alpha)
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


class Side(NamedTuple):
    """One seat's part of the ledger."""

    gains: Numbers
    value: Numbers
    strategy: Numbers
    submitted: float
    expected: Numbers  # of each action, against the other's strategy
    advantages: Numbers  # of each action over the strategies played, summed over rounds
    totals: Numbers


class Executed(NamedTuple):
    """What the floor makes of the row player's move."""

    played: Numbers
    action: Numbers
    counts: Numbers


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
def _score(side: Side, other: Side) -> None:
    weighted_rows(other.strategy, side.gains, side.expected)
    gained, value = dot(side.strategy, side.expected), side.value[0]
    for a in range(len(side.expected)):
        side.advantages[a] += side.expected[a] - gained
    side.totals[_NASH] += value - gained
    side.totals[_REALISED] += value - take(side.expected, side.submitted)
    other.totals[_EXPLOITABILITY] += maximum(0.0, largest(side.expected) - value)


@kernel
def _execute(row: Side, alpha: float, executed: Executed, random: Numbers) -> float:
    m, u = len(row.strategy), uniform(random)
    apply_floor(row.strategy, alpha, executed.played)
    # Given u < alpha, u / alpha is uniform again, so one number decides whether and which.
    action = executed.action[0] = where(u < alpha, minimum(floor(u * (m / alpha)), m - 1), row.submitted)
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
def _settle(row: Side, column: Side, alpha: float, executed: Executed, payout: Payout, random: Numbers) -> None:
    action = _execute(row, alpha, executed, random)
    _pay(action * len(column.strategy) + column.submitted, payout, random)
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
        row.played, row.action = zeros(game.shape[0]), zeros(1)
        row.opponent_actions, column.opponent_actions = column.action, row.action
        sides = [self._side(index) for index in range(2)]
        counts = self.ledger["counts"] = zeros(game.shape[0])
        executed = Executed(row.played, row.action, counts)
        tables = self.tables["offset"], self.tables["payoffs"], self.tables["means"]
        outputs = (row.reward, column.reward), (row.earned, column.earned)
        payout = Payout(NOISES.index(game.noise), game.standard_sigma, game.unit, *tables, *outputs)
        self.settling = [Call(_settle, *sides, game.alpha, executed, payout, stream("game"))]
        for port, side, other, needs in zip(self.ports, sides, sides[::-1], request.needs, strict=True):
            if "probability" in needs:
                self.settling.append(port.weigh_action())
            if "true_payoffs" in needs:
                self.settling.append(Call(_reveal_gains, side.gains, other.submitted, port.true_payoffs))

    def _side(self, index: int) -> Side:
        port, gains, value = self.ports[index], self.tables[f"gains {index}"], self.tables[f"value {index}"]
        if "equilibrium" in self.request.needs[index]:
            port.equilibrium = self.table_slot(f"equilibrium {index}")
        advantages = self.ledger[f"advantages {index}"] = zeros(port.seat.actions)
        totals = self.ledger[f"totals {index}"] = zeros(3)
        return Side(gains, value, port.strategy, port.submitted.value, zeros(port.seat.actions), advantages, totals)

    def foresight(self, index: int) -> list[Step]:
        port, other = self.ports[index], self.ports[1 - index]
        return [Call(weighted_rows, other.strategy, self.tables[f"gains {index}"], port.current_payoffs)]

    def measure(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> dict[str, Numbers]:
        totals = self.game.unit * np.stack([ledger["totals 0"], ledger["totals 1"]], axis=-1)
        external = np.stack([ledger[f"advantages {index}"].max(axis=-1) for index in range(2)], axis=-1)
        shares = ledger["counts"] / rounds[:, None]
        margin = np.where(shares.any(axis=-1), shares.min(axis=-1) - self.game.floor, np.nan)
        return {
            "regret": totals[..., _NASH, :],
            "external_regret": self.game.unit * external,
            "exploitability": totals[..., _EXPLOITABILITY, :],
            "realised_regret": totals[..., _REALISED, :],
            "floor_margin": np.stack([margin, np.full_like(margin, np.nan)], axis=-1),
            "row_share": shares,
        }
