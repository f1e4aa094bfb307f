"""One seat outside any match, moved from Python."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fair_envs.engine.memory import Memory, Slot, common
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.port import INDICES, Port, Wiring, tick
from fair_envs.engine.routine import Call, Routine, slots_in
from fair_envs.engine.seat import Feedback, Seat

_TAUGHT = ("action", "probability", "reward", "opponent_actions", "payoffs", "symbol")


def symbol_count(seat: Seat) -> int:
    return 0 if seat.symbols is None else int(seat.symbols.max()) + 1


class Inbox:
    """Carries a context or Feedback from Python into the port of a one-run Memory.

    Compiled code trusts its indices, so everything is checked here, before anything is written.
    """

    def __init__(self, port: Port, fields: Sequence[str]) -> None:
        self._seat, self._groups = port.seat, port.groups
        self._slots = {name: getattr(port, name) for name in _TAUGHT if name in fields}
        self.slots = [port.groups, *self._slots.values()]

    def context(self, memory: Memory, context: Any) -> None:
        if self._seat.groups:
            groups = np.asarray(context, dtype=np.float64)
            if groups.shape != (self._seat.groups,) or ((groups != 0) & (groups != 1)).any():
                raise ValueError(f"the context must be a 0 or 1 for each of {self._seat.groups} groups: {context!r}")
            memory.arena[0, memory.columns(self._groups)] = groups

    def feedback(self, memory: Memory, feedback: Feedback) -> None:
        checked = [self._checked(name, getattr(feedback, name), len(slot)) for name, slot in self._slots.items()]
        for slot, values in zip(self._slots.values(), checked, strict=True):
            memory.arena[0, memory.columns(slot)] = values

    def _checked(self, name: str, given: Any, size: int) -> list[float]:
        seat, values = self._seat, np.asarray(given, dtype=np.float64).ravel().tolist()
        if len(values) != size or not all(map(math.isfinite, values)):
            raise ValueError(f"{name} must be {size} finite number{'s' * (size != 1)}, not {given!r}")
        if name in INDICES:
            counts = {"action": (seat.actions,), "opponent_actions": seat.others}.get(name) or (symbol_count(seat),)
            if not all(0 <= value < count and value % 1 == 0 for value, count in zip(values, counts, strict=False)):
                raise ValueError(f"{name} is {given!r}, but indices here start at 0 and stay below {counts}")
        if name == "probability" and not 0 < values[0] <= 1 + 1e-9:
            raise ValueError(f"probability must be above 0 and at most 1, not {given!r}")
        return values


class Solo:
    """A compiled learner with a Memory of its own."""

    def __init__(self, agent: Any, seat: Seat) -> None:
        self.port = port = Port(seat, common(1))
        self.wiring: Wiring = agent.kernels(port)
        self._inbox = Inbox(port, agent.needs)
        choosing = [*([port.list_groups()] if seat.groups else []), *self.wiring.strategy, port.commit(draws=False)]
        learning = [*self.wiring.update, Call(tick, port.clock)]
        self.memory = Memory(slots_in([choosing, learning, self._inbox.slots, port.random]), runs=1, width=1)
        self._choose, self._learn = Routine(self.memory, choosing), Routine(self.memory, learning)
        self.memory.keys[0] = np.random.default_rng(seat.rng).integers(2**64, size=2, dtype=np.uint64)
        self.memory.restart()
        self.memory.write(port.clock, 1)

    def strategy(self, context: Any) -> Numbers:
        self._inbox.context(self.memory, context)
        self._choose.once()
        return self.memory.arena[0, self.memory.columns(self.port.strategy)].copy()

    def update(self, feedback: Feedback) -> None:
        self._inbox.feedback(self.memory, feedback)
        self._learn.once()

    def state(self) -> Any:
        """The learner's state, with an array in place of each slot."""
        return self._filled(self.wiring.state)

    def _filled(self, part: Any) -> Any:
        if isinstance(part, Slot):
            return self.memory.read(part)[0]
        if isinstance(part, tuple):
            return getattr(part, "_make", tuple)([self._filled(each) for each in part])
        return part

    def take_over(self, values: Sequence[Numbers], played: int) -> None:
        """Go on from where a twin left off, given the values of its `learnt_slots` after `played` rounds."""
        for slot, value in zip(learnt_slots(self.wiring, self.port), values, strict=True):
            self.memory.write(slot, value)
        self.memory.write(self.port.clock, played + 1)


def learnt_slots(wiring: Wiring, port: Port) -> list[Slot]:
    """The slots on which a compiled learner's future play depends."""
    return list(slots_in([wiring.state, port.random, port.strategy]))
