"""What a network sees from a seat: the environments' observation, rebuilt from the seat's feedback."""

import dataclasses

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fair_envs.engine.memory import Memory, common
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.observation import Observer
from fair_envs.engine.port import Port, tick
from fair_envs.engine.routine import Call, Routine, slots_in
from fair_envs.engine.seat import ALWAYS, Feedback, Seat
from fair_envs.engine.solo import Inbox

Observation = NDArray[np.float32]


def with_fields(seat: Seat) -> Seat:
    """`seat`, with `reveals` filled in if it stands outside a game and does not say what it will be shown."""
    if seat.reveals is not None:
        return seat
    shown = {"reward"} if seat.symbols is None else {"symbol", "earned"}
    shown |= {"payoffs", "groups"} if seat.groups else set()
    return dataclasses.replace(seat, reveals=ALWAYS | shown)


class View:
    """One run's observation of this `kind`, made by the same steps as an environment's."""

    def __init__(self, seat: Seat, kind: str) -> None:
        port = Port(with_fields(seat), common(1))
        observer = Observer(port, kind)
        self.layout = observer.layout
        self.space = spaces.Box(observer.low.astype(np.float32), observer.high.astype(np.float32))
        self._inbox = Inbox(port, list(self.layout))
        recording = [Call(tick, port.clock), *observer.record]
        self._memory = Memory(slots_in([recording, observer.announce, self._inbox.slots, observer.vector]), 1, 1)
        self._record, self._announce = Routine(self._memory, recording), Routine(self._memory, observer.announce)
        self._columns = self._memory.columns(observer.vector)
        self._memory.restart()

    @property
    def numbers(self) -> Numbers:
        """All that the view holds, to be read or overwritten."""
        return self._memory.arena[0]

    def announce(self, context: object) -> None:
        self._inbox.context(self._memory, context)
        self._announce.once()

    def record(self, feedback: Feedback) -> None:
        self._inbox.feedback(self._memory, feedback)
        self._record.once()

    def observation(self) -> Observation:
        return self.numbers[self._columns].astype(np.float32)
