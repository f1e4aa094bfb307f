"""Seats an agent in Python in a compiled round. It gets copies of what its seat may see, and nothing else."""

import collections
import copy
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.memory import Memory, digest64
from fair_envs.engine.numerics import Numbers, compiled, normalise_positive
from fair_envs.engine.routine import Host
from fair_envs.seats.fields import FIELDS, Feedback
from fair_envs.seats.port import InvalidStrategyError, Port, Wiring, is_distribution


def _first_improper(strategies: Numbers, runs: Any) -> int:
    """Forgive the rounding of float32 networks and LP solvers, and nothing more. -1 means that all pass."""
    for run in runs:
        if not is_distribution(strategies[run], 1e-5, 1e-9):
            return run
        normalise_positive(strategies[run])
    return -1


def _are_possible(strategies: Numbers, actions: Numbers, runs: Any) -> bool:
    for run in runs:
        action = actions[run, 0]
        if not (0 <= action < strategies.shape[1] and action == int(action) and strategies[run, int(action)] > 0):
            return False
    return True


def _copier(name: str, is_batched: bool) -> Callable[[Any, Any], Any]:
    """From a field's view and a share's rows to its value in one run, or with a leading axis in a batch."""
    field = FIELDS[name]
    kind = int if field.choices else float
    if name == "current_strategies":
        return lambda views, rows: [view[rows].copy() for view in views]
    if field.size:
        return lambda view, rows: view[rows].astype(kind)
    return (lambda view, rows: view[rows, 0].astype(kind)) if is_batched else lambda view, run: kind(view.item(run))


_COPIERS = {is_batched: {name: _copier(name, is_batched) for name in FIELDS} for is_batched in (False, True)}


@functools.cache
def _context_type(names: tuple[str, ...]) -> Any:
    return collections.namedtuple("Context", names)


class _Share(NamedTuple):
    """One copy of the agent, its runs, and how to index a view by them."""

    learner: Any
    runs: Any
    rows: Any


class HostedSeat:
    """Copies of `agent`, moved by Host steps: one for each run, or one for all runs if it is batched."""

    def __init__(self, agent: Any, port: Port) -> None:
        self.agent, self._port = agent, port
        self._shares: dict[int, _Share] = {}  # by their first runs
        needs = agent.needs_in(port.seat)
        contexts = [name for name in needs if FIELDS[name].is_context]
        self._contexts = (
            *contexts,
            *["groups"] * bool(port.seat.groups and {"groups", "observation"}.isdisjoint(needs)),
        )
        extras = {name for name in needs if name not in contexts and name not in port.shown}
        extras |= {"observation"}.intersection(needs)  # a transition ends with one, in the last round too
        after = [name for name, field in FIELDS.items() if name in port.shown and not field.is_context]
        self._shown = frozenset(after)
        self._fields = [name for name in [*after, *sorted(extras)] if name != "t"]
        seen, heard = ([getattr(port, name) for name in names] for names in (self._contexts, self._fields))
        self.wiring = Wiring(
            strategy=[Host(self._choose, port.clock, port.strategy, port.submitted, *seen)],
            update=[Host(self._learn, port.clock, *heard)],
            submits=agent.draws_own_action,
            host=self,
        )

    def start(self, memory: Memory, runs: range, games: Sequence[Any], among: Any = True) -> None:
        """Begin those of `runs` that a mask has. Unless the seat has a generator, a copy's is its first run's."""
        is_batched, seat = self.agent.is_batched, self._port.seat
        if is_batched and len(runs) != memory.runs:
            raise ValueError(f"{self.agent!r} is batched, so all its {memory.runs} runs must begin together")
        self.finish(runs)
        chosen = np.array(runs)[np.broadcast_to(among, memory.runs)[runs]]
        for own in [chosen] if is_batched and len(chosen) else chosen[:, None]:
            seed, number = memory.keys[first := own.item(0)].tolist()
            key = np.random.SeedSequence(seed, spawn_key=(number, digest64(f"seat {seat.index}")))
            game = games[first] if self.agent.informed else None
            if game and any(games[run] is not game for run in own):
                game = [games[run] for run in own]
            rows = first if not is_batched else slice(None) if len(own) == memory.runs else own
            share = self._shares[first] = _Share(copy.deepcopy(self.agent), own, rows)
            told = dataclasses.replace(seat, rng=seat.rng or np.random.default_rng(key), game=game)
            share.learner.start(told, *[len(own)] * is_batched)

    def learner(self) -> Any:
        """The copy that plays run 0."""
        return self._shares[0].learner

    def finish(self, runs: Sequence[int]) -> dict[int, Any]:
        """End these runs, and give the learner of each that had not ended yet."""
        ended = [self._shares.pop(run) for run in runs if run in self._shares]
        for share in ended:
            share.learner.finish()
        return {run: share.learner for share in ended for run in share.runs.tolist()}

    def _playing(self, runs: range) -> Any:
        return self._shares.values() if self.agent.is_batched else filter(None, map(self._shares.get, runs))

    def _choose(self, runs: range, clock: Numbers, strategies: Numbers, submitted: Numbers, *seen: Any) -> None:
        for learner, own, rows in self._playing(runs):
            given = learner.strategy(self._context(seen, rows) if seen else None)
            batch = () if type(rows) is int else own.shape
            if not _written(given, strategies, rows, shape := batch + strategies.shape[1:]):
                self._refuse(given, clock[own[0], 0], shape)
            if (run := compiled(_first_improper)(strategies, own)) >= 0:
                self._refuse(strategies[run].copy() if batch else given, clock[run, 0], shape)
            if self.agent.draws_own_action:
                is_written = _written(action := learner.own_action(), submitted[:, 0], rows, batch)
                if not (is_written and compiled(_are_possible)(strategies, submitted, own)):
                    raise InvalidStrategyError(f"{self.agent!r} drew {action!r}, which its strategy cannot give")

    def _context(self, views: Sequence[Any], rows: Any) -> Any:
        copiers = _COPIERS[self.agent.is_batched]
        parts = [copiers[name](view, rows) for name, view in zip(self._contexts, views, strict=True)]
        return _context_type(self._contexts)(*parts) if len(parts) > 1 else parts[0]

    def _refuse(self, given: Any, t: float, shape: tuple[int, ...]) -> None:
        each = f", in an array shaped {shape} with a row for each run" * self.agent.is_batched
        raise InvalidStrategyError(
            f"{self.agent!r} in seat {self._port.seat.index} gave the strategy {given!r} in round {t:.0f}; "
            f"it must be a probability distribution: {shape[-1]} numbers, none negative, that sum to 1{each}"
        )

    def _learn(self, runs: range, clock: Numbers, *views: Numbers) -> None:
        copiers = _COPIERS[self.agent.is_batched]
        withheld = self._shown - self._port.shown  # in live use, what `observe` was not given
        for learner, own, rows in self._playing(runs):
            if learner.has_update():
                feedback = Feedback(t=int(clock.item(own.item(0))))
                fields = vars(feedback)
                for index, name in enumerate(self._fields):
                    if name not in withheld:
                        fields[name] = copiers[name](views[index], rows)
                learner.update(feedback)


def _written(given: Any, view: Numbers, rows: Any, shape: tuple[int, ...]) -> bool:
    """Copy `given` to these rows, if it is numbers of just this shape."""
    try:
        values = np.asarray(given)
        if fits := values.shape == shape:
            view[rows] = values
    except TypeError, ValueError:
        return False
    return fits
