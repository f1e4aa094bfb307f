"""The rules of a game that is held as a table.

Each seat has its own copy of its payoffs, in [-1, 1], with its own action on the last axis. Averaging out the
other seats one at a time shrinks that table geometrically, so a seat costs at most twice its table's size.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, dot, kernel, maximum, minimum, outer, take, weighted_rows
from fair_envs.engine.routine import Call, Step
from fair_envs.games.full_information.rules import (
    OFFSET,
    UNIT,
    Account,
    Draw,
    FullInformationRules,
    PerAction,
    Steps,
    credit,
    pay,
)
from fair_envs.games.game import Request, scale_for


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


class PayoffTable(NamedTuple):
    """The payoffs in the user's units, shaped (seats, profiles)."""

    payoffs: Numbers
    scale: Numbers
    strides: Numbers


@kernel
def _score(weights: Numbers, gains: Numbers, account: Account) -> None:
    weighted_rows(weights, gains, account.values)
    credit(account)


@kernel
def _standard(payoff: float, scale: Numbers) -> float:
    return maximum(-1.0, minimum(1.0, (payoff - scale[OFFSET]) / scale[UNIT]))


@kernel
def _pay(table: PayoffTable, draw: Draw) -> None:
    profile = dot(draw.actions, table.strides)
    for seat in range(len(draw.actions)):
        payoff = take(table.payoffs, profile + seat * table.payoffs.shape[1])
        pay(draw, seat, payoff, _standard(payoff, table.scale), table.scale)


@kernel
def _reveal_gains(table: PayoffTable, actions: Numbers, seat: int, out: Numbers) -> None:
    stride = table.strides[seat]
    first = dot(actions, table.strides) - stride * actions[seat] + seat * table.payoffs.shape[1]
    for a in range(len(out)):
        out[a] = _standard(take(table.payoffs, first + a * stride), table.scale)


class DenseRules(FullInformationRules):
    def __init__(self, game: Any, request: Request) -> None:
        self._scratches: dict[tuple[str, int], Any] = {}
        super().__init__(game, request)

    def per_action(self) -> PerAction:
        return PerAction([zeros(count) for count in self.game.shape])

    def valuing(self, strategies: PerAction, out: PerAction) -> list[Step]:
        return [step for index, part in enumerate(out.parts) for step in self._valuing(index, strategies.parts, part)]

    def score(self) -> Steps:
        shared: list[Step] = []
        for index, account in enumerate(self.accounts):
            steps, weights, gains = self._averaging(index, self.strategies.parts)
            shared += [*steps, Call(_score, weights, gains, account)]
        return Steps(shared, [[] for _ in self.ports])

    def paying(self, draw: Draw) -> list[Step]:
        shape = self.game.shape
        strides = np.array([math.prod(shape[index + 1 :]) for index in range(len(shape))], float)
        table = PayoffTable(self.tables["payoffs"], self.scale, strides)
        informed = [index for index, needs in enumerate(self.request.needs) if "true_payoffs" in needs]
        revealing = [Call(_reveal_gains, table, draw.actions, i, self.ports[i].true_payoffs) for i in informed]
        return [Call(_pay, table, draw), *revealing]

    def foresight(self, index: int) -> list[Step]:
        return self._valuing(index, self.strategies.parts, self.ports[index].current_payoffs)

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
