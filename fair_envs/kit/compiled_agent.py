"""Agents whose rounds Numba compiles."""

from typing import Any

from fair_envs.engine.native.compiler import CompileError, is_ours
from fair_envs.engine.native.lanes import WIDTH
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.routine import Call, compile_for
from fair_envs.kit.agent import Agent
from fair_envs.seats.driver import Driver
from fair_envs.seats.fields import FEEDBACK, Feedback, checked_field
from fair_envs.seats.observation import fields_read, wired
from fair_envs.seats.port import Port, Wiring
from fair_envs.seats.seat import Seat


class CompiledAgent(Agent):
    """An agent whose state is a NamedTuple with two kernels, `strategy(turn, out)` and `update(turn)`.

    It also answers `start`, `strategy` and `update` from Python, so plain agents can wrap or subclass it.
    """

    #: Whether the kernels never branch on a run's numbers, so that they can play many runs at once.
    vectorised: bool = False
    driver: Driver

    def initial_state(self, seat: Seat) -> Any:
        """The NamedTuple, with a slot for each array that changes."""
        raise NotImplementedError(f"{type(self).__name__} must define initial_state(self, seat)")

    def kernels(self, port: Port) -> Wiring:
        """The compiled steps. Override this to build one learner out of others."""
        state, turn = self.initial_state(port.seat), port.turn(self.needs_in(port.seat))
        update = [Call(type(state).update, state, turn)] if hasattr(state, "update") else []
        return Wiring([Call(type(state).strategy, state, turn, port.strategy)], update, state, self.vectorised)

    def wire(self, port: Port) -> Wiring:
        if self.is_plain():
            return super().wire(port)
        wiring = wired(self, port, self.kernels)
        if wiring.vectorised and not is_ours(type(self)):
            self._check_lanes([*wiring.strategy, *wiring.update])
        return wiring

    def _check_lanes(self, steps: list[Any]) -> None:
        """Few runs never use lanes, so a false `vectorised` would otherwise show only when there are more."""
        try:
            compile_for(steps, WIDTH)
        except CompileError as error:
            place = error.place
        else:
            return
        compile_for(steps, 1)
        raise TypeError(
            f"{type(self).__name__} has `vectorised = True`, but cannot play {WIDTH} runs at once{place}. Remove "
            "the flag, or use the kit's where, take, add_at, maximum, exp and log on a run's numbers."
        )

    def is_plain(self) -> bool:
        methods = ("start", "strategy", "update", "finish")
        return any(getattr(type(self), name) is not getattr(CompiledAgent, name) for name in methods)

    def start(self, seat: Seat) -> None:
        if self.informed:
            raise ValueError(f"{self!r} is informed, so it can only play inside a match")
        if reason := self.refusal(seat):
            raise ValueError(f"{self!r} cannot take this seat: {reason}")
        self.driver = Driver(port := Port(seat), wired(self, port, self.kernels))
        self.driver.restart()

    def strategy(self, context: Any = None) -> Numbers:
        self.driver.move(context)
        return self.driver.get(self.driver.port.strategy)

    def update(self, feedback: Feedback) -> None:
        seat = self.driver.port.seat
        names = sorted(fields_read(self, seat) & FEEDBACK - {"t"})
        self.driver.put({name: checked_field(seat, name, getattr(feedback, name)) for name in names})
        self.driver.learn.once()

    def saved_state(self) -> dict[str, Any]:
        if self.is_plain() and type(self).saved_state is CompiledAgent.saved_state:
            return super().saved_state()  # it may have learnt things that its kernels know nothing of
        return self.driver.saved()

    def restore_state(self, saved: dict[str, Any]) -> None:
        self.driver.restore(saved)

    @property
    def state(self) -> Any:
        """What a started agent has learnt so far: its NamedTuple, filled with arrays."""
        return self.driver.filled(self.driver.wiring.state)
