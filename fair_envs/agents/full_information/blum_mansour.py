"""Blum and Mansour's reduction from swap regret to external regret.

Source: "From External to Internal Regret" (JMLR 2007). The update agrees with the `noregret` package; the bound
is from memory. There is one learner for each action, and row a of the matrix P_t is learner a's strategy.

    x_t = x_t P_t,   and learner a then sees the payoffs x_t[a] v_t

Guarantee: swap regret is at most the sum of the learners' external regrets. Over anytime Hedge, with payoffs in
[-1, 1], that is (K + 2) sqrt(T ln K / 2) against anyone, or with K / c + 2 c for K + 2 at Hedge's `scale` c.
"""

import math
from collections.abc import Sequence
from copy import copy as copy_of
from typing import Any, Self

import numpy as np

from fair_envs.agents.full_information.hedge import Hedge
from fair_envs.agents.parts import FullInformationLearner, Initial, Leader, Sum, credit_advantages
from fair_envs.kit import (
    Agent,
    Bound,
    Call,
    CompiledAgent,
    Game,
    Numbers,
    Port,
    Seat,
    Turn,
    Wiring,
    as_agent,
    copy,
    kernel,
    outer,
    stationary,
    stream,
    zeros,
)

MAX_ACTIONS = 2_000  # a round costs the cube of this


def _separate_learners(base: CompiledAgent, port: Port, rows: Any, shares: Any) -> Wiring:
    """A copy of `base` for each action, which plays its entry of `rows` and sees its entry of `shares`."""
    wirings, streams = [], []
    for action in range(port.seat.actions):
        inner = Port(port.seat, port.clock)
        inner.strategy, inner.payoffs = rows[action], shares[action]
        inner.random = stream(f"seat {port.seat.index} row {action}")
        wirings.append(base.wire(inner))
        streams.append(inner.random)
    return Wiring(
        strategy=[step for wiring in wirings for step in wiring.strategy],
        update=[step for wiring in wirings for step in wiring.update],
        state=(tuple(wiring.state for wiring in wirings), tuple(streams)),
        vectorised=wirings[0].vectorised,
        beginning=[step for wiring in wirings for step in wiring.beginning],
    )


def _is_stackable(base: CompiledAgent) -> bool:
    return type(base) is Hedge and base.initial is None


def _stacked_hedges(base: Hedge, port: Port, rows: Any, shares: Any) -> Wiring:
    """The same for Hedge, as one matrix: wiring hundreds of learners takes longer than a short match."""
    hedges = base.initial_state(port.seat)._replace(scores=Sum(zeros(*rows.shape)))
    asking = Call(_ask_each, hedges, port.turn(base.needs), rows)
    return Wiring([asking], [Call(_teach_each, rows, shares, hedges.scores.s)], hedges, vectorised=True)


@kernel
def _ask_each(hedges: Leader, turn: Turn, rows: Numbers) -> None:
    for a in range(len(rows)):
        Leader(Sum(hedges.scores.s[a]), hedges.step, hedges.regulariser).strategy(turn, rows[a])


@kernel
def _teach_each(rows: Numbers, shares: Numbers, regrets: Numbers) -> None:
    for a in range(len(rows)):
        credit_advantages(Sum(regrets[a]), rows[a], shares[a])


class BlumMansour(FullInformationLearner):
    """Low swap regret, and so correlated equilibrium, from copies of a learner with low external regret.

    Args:
        base: A compiled full-information learner, or its name. By default anytime Hedge.
        initial: The first strategy of every copy of `base`.
    """

    guarantee = "swap regret <= (K + 2) sqrt(T ln K / 2) against anyone, over anytime Hedge"

    def __init__(self, base: Any = None, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.base: Any = None if base is None else as_agent(base)
        if self.learner_for_rows.is_plain() or tuple(self.learner_for_rows.needs) != ("payoffs",):
            raise ValueError(f"base must be a compiled learner that needs only 'payoffs', such as Hedge, not {base!r}")
        if initial is not None and not isinstance(self.learner_for_rows, FullInformationLearner):
            raise ValueError(f"{base!r} takes no initial strategy")

    @property
    def learner_for_rows(self) -> Any:
        learner = copy_of(self.base or Hedge())
        if self.initial is not None:
            learner.initial = self.initial
        return learner

    def refusal(self, seat: Seat) -> str | None:
        if seat.actions > MAX_ACTIONS:
            return f"it keeps a learner for each of {seat.actions:,} actions, and the limit is {MAX_ACTIONS:,}"
        return self.learner_for_rows.refusal(seat)

    def kernels(self, port: Port) -> Wiring:
        count, base = port.seat.actions, self.learner_for_rows
        rows, shares, scratch = zeros(count, count), zeros(count, count), zeros(count**2)
        copies = (_stacked_hedges if _is_stackable(base) else _separate_learners)(base, port, rows, shares)
        mixing = [
            Call(copy, rows.reshape(count**2), scratch),
            Call(stationary, scratch.reshape(count, count), port.strategy),
        ]
        sharing = Call(outer, port.strategy, port.payoffs, shares.reshape(count**2))
        strategy, update = [*copies.strategy, *mixing], [sharing, *copies.update]
        return Wiring(strategy, update, (copies.state, rows), copies.vectorised, beginning=copies.beginning)

    def migrated(self, saved: dict[str, Any], version: int, seat: Seat) -> tuple[Self, dict[str, Any]]:
        base, saved = self.learner_for_rows, dict(saved)
        for path in ["state.0."] if _is_stackable(base) else [f"state.0.0.{a}." for a in range(seat.actions)]:
            row = {name.replace(path, "state.", 1): saved.pop(name) for name in list(saved) if name.startswith(path)}
            migrated_base, row = base.migrated(row, version, seat)
            saved |= {name.replace("state.", path, 1): values for name, values in row.items()}
        return type(self)(self.base and migrated_base), saved

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        base = self.learner_for_rows
        if not _is_stackable(base) or not base.decays:
            return None
        factor = seat.actions / base.scale + 2 * base.scale
        return self.regret_bound(game, factor * np.sqrt(rounds * math.log(seat.actions) / 2), "swap_regret")
