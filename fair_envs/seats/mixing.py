"""Several agents in one seat, of which each run plays one."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from fair_envs.engine.memory import Memory, Slot, stream, zeros
from fair_envs.engine.numerics import Numbers, any_run, kernel, sample, where
from fair_envs.engine.routine import Call, Step
from fair_envs.seats.port import Port, Wiring


class _MemberPort(Port):
    """The seat's port, but for what a member writes. Its stream is the one that it would have alone."""

    def __init__(self, port: Port, submits: bool) -> None:
        self.outer, self.strategy, self.random = port, zeros(port.seat.actions), stream(f"seat {port.seat.index}")
        self.submitted = zeros(1) if submits else port.submitted

    def __getattr__(self, name: str) -> Any:
        if name == "outer" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.outer, name)


class _Hosts:
    """Starts and finishes the members that play in Python, each for the runs that drew it."""

    def __init__(self, drawn: Slot, hosts: dict[int, Any]) -> None:
        self._drawn, self._hosts = drawn, hosts

    def start(self, memory: Memory, runs: range, games: Sequence[Any], among: Any = True) -> None:
        drawn = memory.read(self._drawn)[:, 0]
        for member, host in self._hosts.items():
            host.start(memory, runs, games, among & (drawn == member))

    def finish(self, runs: Sequence[int]) -> dict[int, Any]:
        return {run: learner for host in self._hosts.values() for run, learner in host.finish(runs).items()}


@kernel
def _draw_member(weights: Numbers, random: Numbers, drawn: Numbers) -> None:
    drawn[0] = sample(weights, random)


@kernel
def _select(drawn: float, member: float, source: Numbers, out: Numbers) -> None:
    for index in range(len(out)):
        out[index] = where(drawn == member, source[index], out[index])


@functools.cache
def _only_if_drawn(function: Callable[..., None]) -> Callable[..., None]:
    step = kernel(function)

    def if_drawn(drawn: float, member: float, arguments: Any) -> None:
        if any_run(drawn == member):
            step(*arguments)

    return if_drawn


def one_member(port: Port, members: Sequence[Any], weights: Numbers) -> Wiring:
    """Draw a member when a run begins, and play it. A member that no run of a group has drawn costs next to nothing."""
    drawn, ports = zeros(1), [_MemberPort(port, member.draws_own_action) for member in members]
    wirings = [member.wire(inner) for member, inner in zip(members, ports, strict=True)]

    def if_drawn(steps: Callable[[Wiring], Sequence[Step]]) -> list[Step]:
        return [
            Call(_only_if_drawn(step.function), drawn.value, float(member), step.arguments)
            if isinstance(step, Call)
            else step
            for member, wiring in enumerate(wirings)
            for step in steps(wiring)
        ]

    choosing = if_drawn(lambda wiring: wiring.strategy)
    choosing += [Call(_select, drawn.value, float(i), inner.strategy, port.strategy) for i, inner in enumerate(ports)]
    if submitters := [member for member, wiring in enumerate(wirings) if wiring.submits]:
        choosing.append(port.commit(draws=True))
        choosing += [Call(_select, drawn.value, float(i), ports[i].submitted, port.submitted) for i in submitters]
    drawing = Call(_draw_member, weights, stream(f"seat {port.seat.index} member"), drawn)
    hosts = {member: wiring.host for member, wiring in enumerate(wirings) if wiring.host}
    kept = tuple(
        (own.state, own.observed, inner.random, inner.strategy) for own, inner in zip(wirings, ports, strict=True)
    )
    return Wiring(
        choosing,
        if_drawn(lambda wiring: wiring.update),
        (drawn, kept),
        vectorised=all(wiring.vectorised for wiring in wirings),
        submits=bool(submitters),
        host=_Hosts(drawn, hosts) if hosts else None,
        beginning=[drawing, *if_drawn(lambda wiring: wiring.beginning)],
        measures={"member": drawn},
    )
