"""Games that compute expected payoffs from their structure, so that no table with an axis for each player is needed."""

import functools
import itertools
from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fair_envs import checks, formats
from fair_envs.engine.memory import Memory, zeros
from fair_envs.engine.numerics import Numbers, kernel, maximum, minimum, take, where
from fair_envs.engine.routine import Call, Routine, Step, slots_in
from fair_envs.games.full_information.game import MAX_PLAYERS, FullInformationGame, check_size
from fair_envs.games.full_information.rules import (
    OFFSET,
    Account,
    Draw,
    FullInformationRules,
    PerAction,
    Steps,
    credit,
    pay,
)
from fair_envs.games.game import Game, Request

MAX_SEATS = 10_000
_PER_UNIT = 2  # in the table "scale"

Indices = NDArray[np.int64]


class StructuredGame(FullInformationGame):
    """A kind of game supplies `_expecting`, the arrays that this reads, and `_tabulated`."""

    #: Its name in a JSON file.
    kind: ClassVar[str]
    _arrays: dict[str, Numbers]

    @abstractmethod
    def _expecting(self, arrays: Mapping[str, Any], strategies: PerAction, out: PerAction) -> Steps:
        """The steps that write each action's expected payoff, in the user's units, whatever the seat itself plays."""

    @abstractmethod
    def _tabulated(self, player: int, actions: Sequence[Indices]) -> Any:
        """A player's payoffs at the profiles that these arrays of each player's actions broadcast to."""

    @abstractmethod
    def _form(self) -> Hashable:
        """All that `_expecting` reads besides the shape and the arrays."""

    @functools.cached_property
    def payoffs(self) -> Numbers:  # type: ignore[override]
        """The dense table, which is built on first use, or refused if it is too large."""
        check_size(shape := (len(self.shape), *self.shape))
        checks.whole("the number of players in a table", len(self.shape), most=MAX_PLAYERS)
        table, actions = np.empty(shape), np.indices(self.shape, sparse=True)
        for player in range(len(table)):
            table[player] = self._tabulated(player, actions)
        return checks.frozen(table)

    @functools.cached_property
    def _starts(self) -> Indices:
        """Where each seat's actions begin among those of all seats, and where the last end."""
        return np.cumsum([0, *self.shape])

    def _per_action(self) -> PerAction:
        whole = zeros(sum(self.shape))
        return PerAction([whole[start:end] for start, end in itertools.pairwise(self._starts.tolist())], whole)

    def action_values(self, strategies: Sequence[ArrayLike]) -> list[Numbers]:
        mixed, out = self._per_action(), self._per_action()
        steps = self._expecting(self._arrays, mixed, out).in_order()
        memory = Memory(slots_in([steps, mixed.whole]), 1, 1)
        memory.restart()
        memory.write(mixed.whole, np.concatenate(self._profile(strategies)))
        Routine(memory, steps).once()
        return np.split(memory.read(out.whole)[0], self._starts[1:-1])

    def rules(self, request: Request) -> FullInformationRules:
        return StructuredRules(self, request)

    def tables(self) -> dict[str, Numbers]:
        return self._arrays | {"scale": np.array([*self._scale, 1 / self.unit])}

    def structure(self) -> Hashable:
        return super().structure(), self.kind, self._form()

    draws, drawn, drawn_tables = Game.draws, Game.drawn, Game.drawn_tables  # type: ignore[assignment]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the game to a file. JSON keeps its structure, and other formats get its table."""
        if Path(path).suffix.lower() == ".json":
            formats.write(path, self.family, {"kind": self.kind} | self.arguments())
        else:
            shared = ("noise", "payoff_range", "players", "action_names", "name")
            FullInformationGame(self.payoffs, **{key: getattr(self, key) for key in shared}).save(path)


@kernel
def _standard(payoff: float, scale: Numbers) -> float:
    return maximum(-1.0, minimum(1.0, (payoff - scale[OFFSET]) * scale[_PER_UNIT]))


@kernel
def _standardise(payoffs: Numbers, scale: Numbers, out: Numbers) -> None:
    for a in range(len(out)):
        out[a] = _standard(payoffs[a], scale)


@kernel
def _score(scale: Numbers, account: Account) -> None:
    _standardise(account.values, scale, account.values)
    credit(account)


@kernel
def _purify(actions: Numbers, starts: Indices, out: Numbers) -> None:
    for seat in range(len(actions)):
        for a in range(starts[seat + 1] - starts[seat]):
            out[starts[seat] + a] = where(actions[seat] == a, 1.0, 0.0)


@kernel
def _pay(payoffs: Numbers, starts: Indices, scale: Numbers, draw: Draw) -> None:
    for seat in range(len(draw.actions)):
        payoff = take(payoffs, draw.actions[seat] + starts[seat])
        pay(draw, seat, payoff, _standard(payoff, scale), scale)


class StructuredRules(FullInformationRules):
    def per_action(self) -> PerAction:
        return self.game._per_action()

    def _expecting(self, strategies: PerAction, out: PerAction) -> Steps:
        return self.game._expecting(self.tables, strategies, out)

    def valuing(self, strategies: PerAction, out: PerAction) -> list[Step]:
        return [*self._expecting(strategies, out).in_order(), Call(_standardise, out.whole, self.scale, out.whole)]

    def score(self) -> Steps:
        shared, own = self._expecting(self.strategies, self.values)
        pairs = zip(own or [[]] * len(self.accounts), self.accounts, strict=True)
        return Steps(shared, [[*steps, Call(_score, self.scale, account)] for steps, account in pairs])

    def paying(self, draw: Draw) -> list[Step]:
        """Payoffs at the drawn profile are the expected ones against its pure strategies."""
        pure, payoffs, starts = self.per_action(), self.per_action(), self.game._starts
        steps = [Call(_purify, draw.actions, starts, pure.whole), *self._expecting(pure, payoffs).in_order()]
        for port, part, needs in zip(self.ports, payoffs.parts, self.request.needs, strict=True):
            if "true_payoffs" in needs:
                steps.append(Call(_standardise, part, self.scale, port.true_payoffs))
        return [*steps, Call(_pay, payoffs.whole, starts, self.scale, draw)]

    def foresight(self, index: int) -> list[Step]:
        values = self.per_action()
        showing = Call(_standardise, values.parts[index], self.scale, self.ports[index].current_payoffs)
        return [*self._expecting(self.strategies, values).in_order(), showing]
