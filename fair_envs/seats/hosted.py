"""Seats an agent in Python in a compiled round. It gets copies of what its seat may see, and nothing else."""

import collections
import copy
import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fair_envs.engine.memory import Memory, digest64
from fair_envs.engine.numerics import Numbers, compiled, normalise_positive
from fair_envs.engine.routine import Host
from fair_envs.seats.fields import FIELDS, Feedback
from fair_envs.seats.port import InvalidStrategyError, Port, Wiring, is_distribution


def _first_improper(strategies: Numbers, first: int, last: int) -> int:
    """Forgive the rounding of float32 networks and LP solvers, and nothing more. -1 means that all pass."""
    for run in range(first, last):
        if not is_distribution(strategies[run], 1e-5, 1e-9):
            return run
        normalise_positive(strategies[run])
    return -1


def _are_possible(strategies: Numbers, actions: Numbers, first: int, last: int) -> bool:
    for run in range(first, last):
        action = actions[run, 0]
        if not (0 <= action < strategies.shape[1] and action == int(action) and strategies[run, int(action)] > 0):
            return False
    return True


def _copied(name: str, view: Any, rows: int | slice) -> Any:
    """A field's value in one run, or with a leading axis in several."""
    if isinstance(view, tuple):
        return [each[rows].copy() for each in view]
    field = FIELDS[name]
    kind = int if field.choices else float
    if field.size:
        return view[rows].astype(kind)
    return view[rows, 0].astype(kind) if isinstance(rows, slice) else kind(view.item(rows, 0))


@functools.cache
def _context_type(names: tuple[str, ...]) -> Any:
    return collections.namedtuple("Context", names)


class HostedSeat:
    """Copies of `agent`, moved by Host steps: one for each run, or one for all runs if it is batched."""

    def __init__(self, agent: Any, port: Port) -> None:
        self.agent, self._port = agent, port
        self.learners: dict[int, Any] = {}
        needs = agent.needs_in(port.seat)
        contexts = [name for name in needs if FIELDS[name].is_context]
        self._contexts = (
            *contexts,
            *["groups"] * bool(port.seat.groups and {"groups", "observation"}.isdisjoint(needs)),
        )
        self._extras = {name for name in needs if FIELDS[name].is_secret and name not in contexts}
        self._extras |= {"observation"}.intersection(needs)  # a transition ends with one, in the last round too
        after = (name for name, field in FIELDS.items() if name in port.shown and not field.is_context)
        self._fields = [name for name in [*after, *sorted(self._extras)] if name != "t"]
        seen, heard = ([getattr(port, name) for name in names] for names in (self._contexts, self._fields))
        self.wiring = Wiring(
            strategy=[Host(self._choose, port.clock, port.strategy, port.submitted, *seen)],
            update=[Host(self._learn, port.clock, *heard)],
            submits=agent.draws_own_action,
            host=self,
        )

    def start(self, memory: Memory, runs: range, games: Sequence[Any]) -> None:
        """Begin these runs. Unless the seat has a generator, each copy's comes from its first run's key."""
        is_batched, seat = self.agent.is_batched, self._port.seat
        if is_batched and len(runs) != memory.runs:
            raise ValueError(f"{self.agent!r} is batched, so all its {memory.runs} runs must begin together")
        self.finish(runs)
        for run in runs[:1] if is_batched else runs:
            seed, number = memory.keys[run].tolist()
            key = np.random.SeedSequence(seed, spawn_key=(number, digest64(f"seat {seat.index}")))
            game = games[run] if self.agent.informed else None
            if game and is_batched and any(other is not game for other in games):
                game = list(games)
            own = dataclasses.replace(seat, rng=seat.rng or np.random.default_rng(key), game=game)
            learner = copy.deepcopy(self.agent)
            self.learners |= dict.fromkeys(runs if is_batched else [run], learner)
            learner.start(own, *[len(runs)] * is_batched)

    def finish(self, runs: Iterable[int]) -> list[Any]:
        """End these runs, and give the learners of those that had not ended yet."""
        ended = [self.learners.pop(run) for run in runs if run in self.learners]
        for learner in ended[:1] if self.agent.is_batched else ended:
            learner.finish()
        return ended

    def _shares(self, runs: range) -> Iterable[tuple[int, int, int | slice]]:
        """Each learner's first run, the run after its last, and its rows of a view."""
        if self.agent.is_batched:
            return [(runs.start, runs.stop, slice(runs.start, runs.stop))]
        return [(run, run + 1, run) for run in runs]

    def _choose(self, runs: range, clock: Numbers, strategies: Numbers, submitted: Numbers, *seen: Any) -> None:
        for first, last, rows in self._shares(runs):
            context = [_copied(name, view, rows) for name, view in zip(self._contexts, seen, strict=True)]
            learner, out = self.learners[first], strategies[rows]
            given = learner.strategy(_context_type(self._contexts)(*context) if seen[1:] else (*context, None)[0])
            if not _written(given, out):
                self._refuse(given, clock.item(first, 0), out.shape)
            if (run := compiled(_first_improper)(strategies, first, last)) >= 0:
                self._refuse(strategies[run].copy() if out.ndim > 1 else given, clock.item(first, 0), out.shape)
            if self.agent.draws_own_action:
                action = learner.own_action()
                is_written = _written(action, submitted[rows, 0, ...])
                if not (is_written and compiled(_are_possible)(strategies, submitted, first, last)):
                    raise InvalidStrategyError(f"{self.agent!r} drew {action!r}, which its strategy cannot give")

    def _refuse(self, given: Any, t: float, shape: tuple[int, ...]) -> None:
        each = f", in an array shaped {shape} with a row for each run" * self.agent.is_batched
        raise InvalidStrategyError(
            f"{self.agent!r} in seat {self._port.seat.index} gave the strategy {given!r} in round {t:.0f}; "
            f"it must be a probability distribution: {shape[-1]} numbers, none negative, that sum to 1{each}"
        )

    def _learn(self, runs: range, clock: Numbers, *views: Numbers) -> None:
        shown = self._port.shown
        heard = [pair for pair in zip(self._fields, views, strict=True) if pair[0] in shown or pair[0] in self._extras]
        for first, _, rows in self._shares(runs):
            fields = {name: _copied(name, view, rows) for name, view in heard}
            self.learners[first].update(Feedback(t=int(clock.item(first, 0)), **fields))


def _written(given: Any, out: Numbers) -> bool:
    """Copy `given` to `out`, if it is numbers of just that shape."""
    try:
        values = np.asarray(given)
        if fits := values.shape == out.shape:
            out[...] = values
    except (TypeError, ValueError):
        return False
    return fits
