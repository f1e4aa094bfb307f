"""Playing a bundle in this process."""

import itertools
import threading
import time
import traceback
from typing import Any, NamedTuple

import numpy as np
from numba.core import event

from fair_envs.experiments.pieces import Bundle, Piece
from fair_envs.matches.play import play
from fair_envs.results.metrics import WORST
from fair_envs.storage.store import Played


class Failure(NamedTuple):
    reason: str


Attempt = Played | Failure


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


def play_bundle(bundle: Bundle, threads: int = 1) -> list[Attempt]:
    """Each piece's numbers, or why there are none."""
    with event.install_listener("numba:compiler_lock", Stopwatch()) as clock:
        calls = [list(pieces) for _, pieces in itertools.groupby(bundle, lambda piece: piece.call)]
        return [attempt for pieces in calls for attempt in _attempts(pieces, clock, threads)]


def failure(error: BaseException) -> Failure:
    """The error and its notes, with the line that raised it."""
    places = [f"at {frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)[-1:]]
    return Failure(" ".join([*map(str.strip, traceback.format_exception_only(error)), *places]))


def _attempts(pieces: list[Piece], clock: Stopwatch, threads: int) -> list[Attempt]:
    """One call for all the pieces; if that fails, one for each, so that a bad game spoils no other."""
    try:
        return [*_played(pieces, clock, threads)]
    except (Exception, SystemExit) as error:
        if len(pieces) == 1:
            return [failure(error)]
    return [attempt for piece in pieces for attempt in _attempts([piece], clock, threads)]


def _played(pieces: list[Piece], clock: Stopwatch, threads: int) -> list[Played]:
    recipe, began = pieces[0].recipe, clock.now()
    games = [piece.recipe.game.things[0] for piece in pieces for _ in piece.runs]
    numbers = [piece.recipe.first_run + run for piece in pieces for run in piece.runs]
    result = play(
        games if len(pieces) > 1 else games[0],
        recipe.players,
        recipe.horizon,
        len(games),
        recipe.seed,
        checkpoints=recipe.checkpoints,
        metrics=recipe.metrics,
        workers=threads,
        progress=False,
        first_run=numbers if len(pieces) > 1 else numbers[0],
    )
    each, count = (clock.now() - began) / len(games), len(result.agents)
    values = np.concatenate([*result.metrics.values(), *result.details.values()], axis=2).transpose(2, 0, 1)
    metrics = [name for name in result.metrics for _ in range(count)]
    metrics += [f"{name}[{label}]" for name, labels in result.game.details().items() for label in labels]
    seats = [*range(count)] * len(result.metrics) + [0] * (len(metrics) - count * len(result.metrics))
    bounds = result.bounds_in([piece.recipe.game.things[0] for piece in pieces], 0 if recipe.opponent.things else WORST)
    ends = itertools.pairwise(itertools.accumulate((len(piece.runs) for piece in pieces), initial=0))
    return [
        Played(result.rounds, metrics, seats, np.ascontiguousarray(values[:, start:end]), bound, each * (end - start))
        for (start, end), bound in zip(ends, bounds, strict=True)
    ]
