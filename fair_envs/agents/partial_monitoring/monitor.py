"""What learners under partial monitoring have in common: which games they take, and their tables of estimators."""

import copy
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.parts import Constant
from fair_envs.kit import (
    Classification,
    CompiledAgent,
    Decoder,
    Numbers,
    Seat,
    Turn,
    Wanted,
    add_at,
    classify,
    decode,
    decoder,
    describe_obstacle,
    fma,
    kernel,
    take,
    unclassifiable,
)

MAX_ESTIMATOR_ENTRIES = 2 * 10**7  # pairs of touching cells x signals

#: Keeps what an agent works out from a game's geometry, which may take many linear programs.
per_game = functools.lru_cache(maxsize=16)


class Monitor(CompiledAgent):
    """A learner that knows the game's matrices and sees only symbols. In a trivial game it plays the best action."""

    needs: tuple[str, ...] = ("action", "symbol")

    def refusal(self, seat: Seat) -> str | None:
        if seat.loss is None or seat.index != 0:
            return "it needs seat 0 of a partial-monitoring game, with its loss and symbols; see game.seat()"
        if reason := unclassifiable(seat):
            return reason
        verdict = classify(seat)
        if verdict.kind == "hopeless":
            return f"the game is hopeless: {describe_obstacle(seat)}"
        if (entries := len(verdict.cells.touching) * verdict.starts[-1]) > MAX_ESTIMATOR_ENTRIES:
            return f"the game's estimators have {entries:,} entries, and the limit is {MAX_ESTIMATOR_ENTRIES:,}"
        return None if verdict.kind == "trivial" else self.objection(seat, verdict)

    def objection(self, seat: Seat, verdict: Classification) -> str | None:
        """Why the agent cannot play this easy or hard game, or None if it can."""
        return None

    def initial_state(self, seat: Seat) -> Any:
        verdict = classify(seat)
        if verdict.kind == "trivial":
            return Constant(np.eye(seat.actions)[verdict.pareto[0]])
        return self.learning_state(seat, verdict)

    def learning_state(self, seat: Seat, verdict: Classification) -> Any:
        """The initial state in an easy or hard game."""
        raise NotImplementedError(f"{type(self).__name__} must define learning_state(self, seat, verdict)")


def filled_in(agent: CompiledAgent, seat: Seat, saved: dict[str, Any]) -> dict[str, Any]:
    """A saved state with today's slots, where those that it lacks start afresh."""
    (fresh := copy.copy(agent)).start(seat)
    return {name: saved.get(name, values) for name, values in fresh.saved_state().items()}


def named_pair(seat: Seat, verdict: Classification, pair: Sequence[int] | None = None) -> str:
    """Two actions by name. By default the neighbours that are least observable."""
    names = seat.action_names or range(seat.actions)
    return " and ".join(repr(names[action]) for action in pair or verdict.hardest_pair or ())


def signal_decoder(verdict: Classification) -> Decoder:
    """From an action and its symbol to their signal."""
    return decoder(verdict.symbols, verdict.signals)


def least_table(verdict: Classification, wanted: Sequence[Wanted], unit: float) -> Numbers:
    """The estimators of least sup norm, for losses in the standard range, shaped (signals, wanted)."""
    starts = verdict.starts
    table = np.zeros((starts[-1], len(wanted)))
    for column, values in enumerate(verdict.least_values(wanted, as_floats=True)):
        for action, each in values.items():
            table[starts[action] : starts[action + 1], column] = each / unit
    return table


def relative_table(verdict: Classification, actions: Sequence[int], unit: float) -> Numbers:
    """Estimators on these actions of each Pareto action's loss less the first one's, shaped (signals, Pareto)."""
    first, *others = verdict.pareto
    return np.insert(least_table(verdict, [((a, first), actions) for a in others], unit), 0, 0.0, axis=1)


def by_action(verdict: Classification, table: Numbers) -> Numbers:
    """The largest magnitude among each action's signals, for each column of a table."""
    return np.maximum.reduceat(abs(table), verdict.starts[:-1])


class Estimators(NamedTuple):
    """A table of estimators, with each signal's entries that are not 0 brought to the front and the rest cut off."""

    signals: Decoder
    columns: Numbers
    values: Numbers


def compressed(verdict: Classification, table: Numbers) -> Estimators:
    columns = np.argsort(table == 0, axis=1, kind="stable")[:, : np.count_nonzero(table, axis=1).max()]
    values = np.take_along_axis(table, columns, axis=1)
    return Estimators(signal_decoder(verdict), np.array(columns, np.float64, order="C"), np.ascontiguousarray(values))


@kernel
def add_multiple(factor: float, row: Numbers, out: Numbers) -> None:
    for k in range(len(out)):
        out[k] = fma(factor, row[k], out[k])


@kernel
def least(x: Numbers) -> int:
    """The first index of the least entry."""
    best = 0
    for a in range(1, len(x)):
        best = a if x[a] < x[best] else best
    return best


@kernel
def add_estimates(estimators: Estimators, turn: Turn, out: Numbers) -> None:
    """Add to `out` each estimator's value for the round's action and symbol, over that action's probability."""
    width, weight = estimators.values.shape[1], 1 / turn.probability
    first = decode(estimators.signals, turn.action, turn.symbol) * width
    for k in range(width):
        add_at(out, take(estimators.columns, first + k), weight * take(estimators.values, first + k))
