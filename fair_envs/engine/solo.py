"""One seat outside any match, moved from Python."""

import math
import operator
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fair_envs.engine.memory import Memory, Slot, common
from fair_envs.engine.numerics import Numbers, compiled
from fair_envs.engine.port import INDICES, Port, Wiring, tick
from fair_envs.engine.routine import Call, Routine, slots_in
from fair_envs.engine.seat import Feedback, Seat

_TAUGHT = ("action", "probability", "reward", "opponent_actions", "payoffs", "symbol")
_LARGEST = sys.float_info.max


def symbol_count(seat: Seat) -> int:
    return 0 if seat.symbols is None else int(seat.symbols.max()) + 1


def _lies_within(values: Numbers, low: float, high: float, is_whole: bool) -> bool:
    within = True
    for value in values:
        within &= (low <= value) & (value <= high) & ((value == np.floor(value)) | (not is_whole))
    return within


def checked_numbers(given: Any, size: int, low: float, high: float, is_whole: bool = False) -> Numbers | None:
    """A new array of `size` numbers from `low` to `high`, or None if that is not what was given."""
    try:
        values = np.array(given, np.float64, ndmin=1)
    except (TypeError, ValueError):
        return None
    return values if values.shape == (size,) and compiled(_lies_within)(values, low, high, is_whole) else None


def checked_context(seat: Seat, context: Any) -> Numbers:
    if (groups := checked_numbers(context, seat.groups, 0.0, 1.0, True)) is None:
        raise ValueError(f"the context must be a 0 or 1 for each of {seat.groups} groups, not {context!r}")
    return groups


def checked_field(seat: Seat, name: str, given: Any) -> Numbers:
    """A field of the feedback, as an array. Compiled code trusts its indices, so each passes through here."""
    if name in INDICES:
        counts = (
            seat.others if name == "opponent_actions" else [seat.actions if name == "action" else symbol_count(seat)]
        )
        values = checked_numbers(given, len(counts), 0.0, _LARGEST, True)
        if values is None or any(map(operator.ge, values.tolist(), counts)):
            raise ValueError(f"{name} is {given!r}, but indices here start at 0 and stay below {tuple(counts)}")
    elif name == "probability":
        if (values := checked_numbers(given, 1, math.ulp(0), 1 + 1e-9)) is None:
            raise ValueError(f"probability must be above 0 and at most 1, not {given!r}")
    elif (
        values := checked_numbers(given, size := seat.actions if name == "payoffs" else 1, -_LARGEST, _LARGEST)
    ) is None:
        raise ValueError(f"{name} must be {size} finite number{'s' * (size != 1)}, not {given!r}")
    return values


class Inbox:
    """Carries a context or Feedback from Python into the port of a one-run Memory, once all of it is checked."""

    def __init__(self, port: Port, fields: Sequence[str]) -> None:
        self._seat, self._groups = port.seat, port.groups
        self._slots = {name: getattr(port, name) for name in _TAUGHT if name in fields}
        self.slots = [port.groups, *self._slots.values()]

    def context(self, memory: Memory, context: Any) -> None:
        if self._seat.groups:
            memory.arena[0, memory.columns(self._groups)] = checked_context(self._seat, context)

    def feedback(self, memory: Memory, feedback: Feedback) -> None:
        checked = [checked_field(self._seat, name, getattr(feedback, name)) for name in self._slots]
        for slot, values in zip(self._slots.values(), checked, strict=True):
            memory.arena[0, memory.columns(slot)] = values


class Solo:
    """A compiled learner with a Memory of its own."""

    def __init__(self, agent: Any, seat: Seat) -> None:
        self.port = port = Port(seat, common(1))
        self.wiring: Wiring = agent.kernels(port)
        self._inbox = Inbox(port, agent.needs)
        choosing = [*([port.list_groups()] if seat.groups else []), *self.wiring.strategy, port.commit(draws=False)]
        learning = [*self.wiring.update, Call(tick, port.clock)]
        self.memory = Memory(
            slots_in([choosing, learning, self._inbox.slots, learnt_slots(self.wiring, port)]), runs=1, width=1
        )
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

    def saved(self) -> dict[str, Numbers]:
        """All that the learner's future depends on, also between its strategy and its update, by name."""
        return {name: self.memory.read(slot)[0] for name, slot in self._lasting().items()}

    def restore(self, saved: Mapping[str, Any]) -> None:
        """Go on from what `saved` gave. Anything of other names or shapes is refused."""
        slots = self._lasting()
        for name in [*slots, *saved]:
            if name not in slots or name not in saved:
                raise ValueError(f"its state {'has' if name in saved else 'lacks'} {name!r}, unlike today's agent")
            if (shape := np.shape(saved[name])) != slots[name].shape:
                raise ValueError(f"its {name!r} has shape {shape}, and today's agent needs {slots[name].shape}")
        for name, slot in slots.items():
            self.memory.write(slot, saved[name])

    def _lasting(self) -> dict[str, Slot]:
        shared = ("clock", "random", "strategy", *(["groups", "active"] if self.port.seat.groups else []))
        return dict(_named(self.wiring.state, "state")) | {name: getattr(self.port, name) for name in shared}


def _named(part: Any, path: str) -> Iterator[tuple[str, Slot]]:
    if isinstance(part, Slot):
        yield path, part
    elif isinstance(part, tuple | list):
        for name, each in zip(getattr(part, "_fields", range(len(part))), part, strict=True):
            yield from _named(each, f"{path}.{name}")


def learnt_slots(wiring: Wiring, port: Port) -> list[Slot]:
    """The slots on which a compiled learner's future play depends."""
    return list(slots_in([wiring.state, port.random, port.strategy]))
