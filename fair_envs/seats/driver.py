"""An agent outside any match, moved from Python: behind `predict`, live learners and CompiledAgent's own methods."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fair_envs.engine.memory import MAX_BYTES, Memory, Slot
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.routine import Call, Routine, Step, slots_in
from fair_envs.seats.fields import FEEDBACK, checked_field
from fair_envs.seats.hosted import HostedSeat
from fair_envs.seats.port import Port, Wiring, tick

_MAX_BYTES_EACH = 2**30


class Driver:
    """Memory for `copies` of a wired seat, and the two halves of its round: `choose` and `learn`.

    Args:
        draws: Whether an action is to be submitted from each strategy.
        hearing: Steps that fill the port's feedback, if Python does not.
        sensing: Likewise for the context.
        acting: Steps that follow the choice.
    """

    def __init__(
        self,
        port: Port,
        wiring: Wiring,
        copies: int = 1,
        *,
        draws: bool = False,
        hearing: Sequence[Step] = (),
        sensing: Sequence[Step] = (),
        acting: Sequence[Step] = (),
    ) -> None:
        self.port, self.wiring, self._lasting = port, wiring, lasting_slots(port, wiring)
        self.choosing = [*sensing, *([port.list_groups()] if port.seat.groups else []), *wiring.strategy]
        self.choosing += [*([] if wiring.submits else [port.commit(draws)]), *acting]
        self.learning = [*hearing, *wiring.update, Call(tick, port.clock)]
        inputs = {name: getattr(port, name) for name in sorted({*FEEDBACK, "groups"})}
        slots = slots_in(
            [wiring.beginning, self.choosing, self.learning, [*inputs.values()], [*self._lasting.values()]]
        )
        self.memory = Memory(slots, copies, width=1, most=min(MAX_BYTES, copies * _MAX_BYTES_EACH))
        self._begin = Routine(self.memory, wiring.beginning)
        self._columns = {name: self.memory.columns(slot) for name, slot in inputs.items()}
        self.choose, self.learn = Routine(self.memory, self.choosing), Routine(self.memory, self.learning)

    def restart(self, copies: range = range(1), keys: Any = None) -> None:
        """Begin these copies afresh, from a seed and a number each, or else from the seat's generator."""
        if keys is not None:
            self.memory.keys[copies] = keys
        elif not isinstance(self.wiring.host, HostedSeat):
            self.memory.keys[copies] = np.random.default_rng(self.port.seat.rng).integers(
                2**64, size=2, dtype=np.uint64
            )
        self.memory.restart(copies.start, copies.stop)
        self.memory.arena[copies, self._columns["t"]] = 1
        self._begin.run(copies.start, copies.stop, 1)
        if self.wiring.host:
            self.wiring.host.start(self.memory, copies, [])

    def finish(self) -> None:
        if self.wiring.host:
            self.wiring.host.finish(range(self.memory.runs))

    def put(self, fields: Mapping[str, Any]) -> None:
        """Write checked values to the only copy's port."""
        for name, values in fields.items():
            self.memory.arena[0, self._columns[name]] = values

    def get(self, slot: Slot) -> Numbers:
        """A copy of the only copy's slot, flattened."""
        return self.memory.arena[0, self.memory.columns(slot)].copy()

    def move(self, context: Any) -> None:
        """Make the only copy choose, given the round's groups if its seat has any."""
        if self.port.seat.groups:
            self.put({"groups": checked_field(self.port.seat, "groups", context)})
        self.choose.once()

    def filled(self, part: Any) -> Any:
        """A learner's state, with an array in place of each slot."""
        if isinstance(part, tuple):
            return getattr(part, "_make", tuple)([self.filled(each) for each in part])
        return self.memory.read(part)[0] if isinstance(part, Slot) else part

    def saved(self) -> dict[str, Numbers]:
        """All in the memory that the only copy's future depends on, also between its two halves, by name."""
        return {name: self.memory.read(slot)[0] for name, slot in self._lasting.items()}

    def restore(self, saved: Mapping[str, Any]) -> None:
        """Go on from what `saved` gave. Anything of other names or shapes is refused."""
        slots = self._lasting
        for name in [*slots, *saved]:
            if name not in slots or name not in saved:
                raise ValueError(f"its state {'has' if name in saved else 'lacks'} {name!r}, unlike today's agent")
            if (shape := np.shape(saved[name])) != slots[name].shape:
                raise ValueError(f"its {name!r} has shape {shape}, and today's agent needs {slots[name].shape}")
        for name, slot in slots.items():
            self.memory.write(slot, saved[name])


def lasting_slots(port: Port, wiring: Wiring) -> dict[str, Slot]:
    """The slots on which a seat's future play depends, by their paths."""
    if wiring.host and not wiring.observed:
        return {}
    shared = ("clock", "random", "strategy", *(["groups", "active"] if port.seat.groups else []))
    own = [*_named(wiring.state, "state"), *_named(wiring.observed, "observed")]
    return dict(own) | {name: getattr(port, name) for name in shared}


def _named(part: Any, path: str) -> Iterator[tuple[str, Slot]]:
    if isinstance(part, Slot):
        yield path, part
    elif isinstance(part, tuple | list):
        for name, each in zip(getattr(part, "_fields", range(len(part))), part, strict=True):
            yield from _named(each, f"{path}.{name}")
