"""Cutting missing runs into pieces, gathering those into tasks of about a second, and playing a task."""

import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from fair_envs.engine.native.lanes import WIDTH
from fair_envs.experiments.plan import Recipe
from fair_envs.kit.agent import Agent
from fair_envs.matches.play import play
from fair_envs.results.result import Result
from fair_envs.storage.store import Origin, Played

# Rough costs in seconds. They only size the tasks, and never change a result.
_CALL, _COMPILED_ACTION, _PLAIN_ROUND, _NETWORK_ROUND = 1e-3, 1e-8, 3e-5, 5e-4
_TASK_SECONDS = 1.0
_PACKED_TOGETHER = 16
_BATCHED_RUNS = 256  # fixed, because a batched agent's generator belongs to its block
_TASK_RUNS = 512  # bounds the memory that a task's results take


class Piece(NamedTuple):
    """Some consecutive runs of a cell."""

    key: str
    recipe: Recipe
    runs: range
    cost: float

    @property
    def origin(self) -> Origin:
        game, agent, opponent = (entry.settings for entry in self.recipe[:3])
        return Origin(self.key, self.runs.start, len(self.runs), game, agent, opponent, self.recipe.seed)


class Failure(NamedTuple):
    reason: str


Task = list[Piece]
Outcome = Played | Failure


def pieces_of(key: str, recipe: Recipe, gaps: Iterable[range]) -> Iterator[Piece]:
    """Pieces that cover these runs. Compiled matches are cut at whole groups of lanes."""
    players, actions = recipe.players, sum(recipe.game.things[0].shape)
    in_python = sum(_NETWORK_ROUND if p.draws_own_action else _PLAIN_ROUND for p in players if p.is_plain())
    each, least = recipe.horizon * (in_python + actions * _COMPILED_ACTION), 1 if in_python else WIDTH
    size = min(_TASK_RUNS, least * max(1, int(_TASK_SECONDS / each / least)))
    if recipe.batched_runs:  # gaps are then whole blocks too
        size, each = _BATCHED_RUNS, each / min(recipe.batched_runs, WIDTH)
    for gap in gaps:
        for start in range(0, len(gap), size):
            runs = gap[start : start + size]
            yield Piece(key, recipe, runs, _CALL + each * len(runs))


def tasks_of(pieces: list[Piece], workers: int) -> list[Task]:
    """Consecutive pieces, gathered so that several workers each get a few tasks."""
    budget = _TASK_SECONDS
    if workers > 1:
        budget = min(budget, sum(piece.cost for piece in pieces) / (4 * workers))
    tasks: list[Task] = []
    cost, runs = budget, _TASK_RUNS
    for piece in pieces:
        if cost + piece.cost > budget or runs + len(piece.runs) > _TASK_RUNS:
            tasks.append([])
            cost, runs = 0.0, 0
        tasks[-1].append(piece)
        cost, runs = cost + piece.cost, runs + len(piece.runs)
    return tasks


class Stopwatch(event.TimingListener):
    """A clock that stands still while this thread compiles."""

    def __init__(self) -> None:
        super().__init__()
        self._thread = threading.get_ident()

    def notify(self, happening: Any) -> None:
        if threading.get_ident() == self._thread:
            super().notify(happening)

    def now(self) -> float:
        return time.perf_counter() - (self.duration if self.done else 0.0)


def play_task(task: Task, threads: int | None = 1) -> list[Outcome]:
    """Each piece's numbers, or why there are none."""
    outcomes = []
    with event.install_listener("numba:compiler_lock", Stopwatch()) as clock:
        # Packing a few results at a time keeps both them and its code in the processor's cache.
        for start in range(0, len(task), _PACKED_TOGETHER):
            timed = [_guarded(_timed, piece, clock, threads) for piece in task[start : start + _PACKED_TOGETHER]]
            outcomes += [each if isinstance(each, Failure) else _guarded(_packed, *each) for each in timed]
    return outcomes


def failure(error: BaseException) -> Failure:
    """The error and its notes, with the line that raised it."""
    places = [f"at {frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)[-1:]]
    return Failure(" ".join([*map(str.strip, traceback.format_exception_only(error)), *places]))


def _guarded(work: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return work(*arguments)
    except (Exception, SystemExit) as error:
        return failure(error)


def _timed(piece: Piece, clock: Stopwatch, threads: int | None) -> tuple[Result, float]:
    recipe, began = piece.recipe, clock.now()
    result = play(
        recipe.game.things[0],
        recipe.players,
        recipe.horizon,
        len(piece.runs),
        recipe.seed,
        checkpoints=recipe.checkpoints,
        metrics=recipe.metrics,
        workers=threads,
        progress=False,
        first_run=piece.runs.start,
    )
    result.strategies = []  # they are not stored, and can be large
    return result, clock.now() - began


def _packed(result: Result, seconds: float) -> Played:
    count = len(result.agents)
    metrics, seats = [name for name in result.metrics for _ in range(count)], [*range(count)] * len(result.metrics)
    for name, labels in result.game.details().items():
        metrics += [f"{name}[{label}]" for label in labels]
    seats += [0] * (len(metrics) - len(seats))
    values = np.concatenate([*result.metrics.values(), *result.details.values()], axis=2)
    has_bound = type(result.agents[0]).bound is not Agent.bound
    bound = next(filter(None, map(result.bound, result.metrics)), None) if has_bound else None
    return Played(result.rounds, metrics, seats, np.ascontiguousarray(values.transpose(2, 0, 1)), bound, seconds)
