"""`play`: a match with every seat filled."""

import copy
import functools
import math
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from tqdm import tqdm

from fair_envs import checks
from fair_envs.engine.native.lanes import WIDTH
from fair_envs.games.game import Game
from fair_envs.games.loading import load_game
from fair_envs.kit.agent import as_agent
from fair_envs.matches.batch import Batch, Job, Measured
from fair_envs.matches.match import Round, check_seating
from fair_envs.matches.policy_regret import POLICY_REGRET, add_policy_regret
from fair_envs.matches.recorders import traced_fields
from fair_envs.results.result import Result, checkpoints_for

MAX_RESULT_NUMBERS = 5 * 10**8
_KEEPABLE = ("trace", "learners", "joint")
_BATCH_BYTES = 2**27  # unless one group of lanes is larger
_THREAD_WORK = 200_000  # rounds x runs x actions below which a second thread costs more than it saves

_Plan = tuple[Round, list[int]]  # a batch's round and its runs


def play(
    game: Any,
    agents: Any,
    rounds: float | None = None,
    runs: int | None = None,
    seed: int | None = 0,
    *,
    checkpoints: Iterable[float] | None = None,
    keep: str | Iterable[str] = (),
    metrics: str | Iterable[str] | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    first_run: int | Sequence[int] = 0,
    **unknown: Any,
) -> Result:
    """Play `game` for `rounds` rounds, `runs` times over, and measure every seat's exact regret.

    Run i depends on `(seed, i)` alone: it has the same bits whatever `runs`, `checkpoints` and `workers` are.
    The exception is a batched agent's own arithmetic and generator, which belong to all the runs together.

    Args:
        game: A game, its name or its file; or a list of games of one family and shape, one run each.
        agents: For each seat an agent, an opponent or a registered name. One alone fills every seat.
        rounds: The horizon. A game made from data defaults to all of it.
        runs: How many independent runs to play. By default one for each game.
        seed: None picks a fresh seed, which the result records.
        checkpoints: The rounds after which to measure; the last round is always one. By default log-spaced.
        keep: Any of "trace", "learners" and "joint", which become attributes of the result.
        metrics: Any of the game's `optional_metrics`, and "policy_regret". A seat that faces a reactive player
            gets that one anyway, unless `metrics=()`.
        workers: How many threads to use. By default one for each core. Agents in Python use one.
        progress: Whether to show a progress bar. By default only on a terminal, after a second.
        first_run: The number of the first run, for splitting runs between calls; or each run's own number.
    """
    for name in unknown:
        hint = "; its number of rounds is rounds=" if name == "horizon" else "; give a game's options to load_game"
        raise TypeError(f"play() got an unexpected keyword argument {name!r}{hint}")
    games, asked = _games(game, runs), frozenset(checks.names(metrics or ()))
    players = agents if isinstance(agents, list | tuple) else [agents] * len(games[0].shape)
    rounds = games[0].max_rounds if rounds is None else rounds
    job = Job(
        [as_agent(player) for player in players],
        checkpoints_for(checks.whole("rounds", rounds, most=checks.MAX_ROUNDS), checkpoints),
        checks.seed(seed),
        frozenset(checks.one_of("thing to keep:", name, _KEEPABLE) for name in checks.names(keep)),
        asked - {POLICY_REGRET},
    )
    numbers = _numbers(first_run, len(games))
    workers = _cores() if workers is None else checks.whole("workers", workers)
    _check_size(job, games)
    result = _played(job, games, numbers, workers, progress)
    if asked or metrics is None:
        replay = functools.partial(_played, games=games, numbers=numbers, workers=workers, progress=progress)
        add_policy_regret(result, job, replay, in_every_seat=POLICY_REGRET in asked)
    return result


def _played(job: Job, games: list[Game], numbers: Sequence[int], workers: int, progress: bool | None) -> Result:
    if job.checkpoints[-1] * len(games) * sum(games[0].shape) < _THREAD_WORK:
        workers = 1
    plans = list(_plans(job, games, workers))

    def play_batch(plan: _Plan, report: Callable[[int], None]) -> Measured:
        round_, indices = plan
        return Batch(job, round_, [numbers[i] for i in indices], [games[i] for i in indices]).play(report)

    total = job.checkpoints[-1] * sum(len(indices) for _, indices in plans)
    hidden = None if progress is None else not progress
    with tqdm(
        total=total, unit=" rounds", unit_scale=True, leave=False, disable=hidden, delay=1 - bool(progress)
    ) as bar:
        if workers > 1 and len(plans) > 1 and all(round_.is_compiled for round_, _ in plans):
            parts = _in_threads(play_batch, plans, workers, bar)
        else:
            parts = [play_batch(plan, bar.update) for plan in plans]
    return _joined(job, games, parts, [index for _, indices in plans for index in indices], numbers)


def _numbers(first_run: Any, runs: int) -> Sequence[int]:
    if np.ndim(first_run) == 0:
        return range(first := checks.whole("first_run", first_run, 0, 2**62), first + runs)
    if len(first_run) != runs:
        raise ValueError(f"first_run lists {len(first_run)} numbers for {runs} runs")
    return [checks.whole("each run's number", number, 0, 2**62) for number in first_run]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _games(game: Any, runs: int | None) -> list[Game]:
    if not isinstance(game, list | tuple):
        return [load_game(game)] * checks.whole("runs", 1 if runs is None else runs, most=10**7)
    games = [load_game(each) for each in game]
    if not games or runs not in (None, len(games)):
        raise ValueError(f"a list of games is played one run each, but there are {len(games)} games and runs={runs}")
    first, groups = games[0], games[0].seat().groups
    for index, each in {each.structure(): (index, each) for index, each in enumerate(games)}.values():
        if (each.family, each.shape, each.seat().groups) != (first.family, first.shape, groups):
            raise ValueError(f"games must share a family and a shape, but game {index} is {each!r} beside {first!r}")
    return games


def _check_size(job: Job, games: Sequence[Game]) -> None:
    game = games[0]
    per_checkpoint = 2 * sum(game.shape) + 8 * len(game.shape) + sum(map(len, game.details().values()))
    numbers = len(job.checkpoints) * per_checkpoint + ("joint" in job.keep) * math.prod(game.shape)
    if "trace" in job.keep:
        columns = sum(3 + sum(traced_fields(game.seat(index)).values()) for index in range(len(game.shape)))
        numbers += job.checkpoints[-1] * columns
    if numbers * len(games) > MAX_RESULT_NUMBERS:
        held = f"{numbers * len(games):,}" if numbers < 10**30 else "over 1e30"
        raise ValueError(
            f"the result would hold {held} numbers, and the limit is {MAX_RESULT_NUMBERS:,}; "
            "ask for fewer runs or checkpoints, or keep less"
        )


def _plans(job: Job, games: Sequence[Game], workers: int) -> Iterator[_Plan]:
    """Split the runs into batches: alike in structure, whole groups of lanes where that pays, one or more a worker."""
    structures = {id(game): game.structure() for game in {id(game): game for game in games}.values()}
    alike = defaultdict(list)
    for index, game in enumerate(games):
        alike[structures[id(game)]].append(index)
    for indices in alike.values():
        check_seating(games[indices[0]], job.players, job.checkpoints[-1], job.metrics)
    for indices in alike.values():
        round_ = job.round_for([games[index] for index in indices])
        if any(player.is_batched for player in job.players):
            yield round_, indices
            continue
        if not round_.is_compiled:  # steps in Python hold their run's objects, so each run gets its own
            yield round_, indices[:1]
            yield from ((job.round_for([games[index]]), [index]) for index in indices[1:])
            continue
        if len(indices) > 1 and "learners" not in job.keep and round_.is_deterministic:
            indices = sorted({id(games[index]): index for index in indices}.values())
        spare = len(indices) % WIDTH
        in_lanes = 0 if not round_.vectorised else len(indices) - (0 if round_.fills_lanes(spare) else spare)
        fitting = _BATCH_BYTES // round_.bytes_a_run() if len(indices) > 1 else 1
        for part, width, most in ((indices[:in_lanes], WIDTH, 16), (indices[in_lanes:], 1, 64)):
            size = width * max(1, min(most, fitting // width, math.ceil(len(part) / width / workers)))
            yield from ((round_, part[start : start + size]) for start in range(0, len(part), size))


class _StoppedError(Exception):
    """Another batch failed, or the user pressed Ctrl-C."""


def _in_threads(play_batch: Callable[..., Measured], plans: list[_Plan], workers: int, bar: Any) -> list[Measured]:
    stop, lock = threading.Event(), threading.Lock()

    def report(rounds: int) -> None:
        if stop.is_set():
            raise _StoppedError
        with lock:
            bar.update(rounds)

    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(play_batch, plan, report) for plan in plans]
        pending = set(futures)
        while pending:  # without a timeout, some platforms would not notice Ctrl-C
            done, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _joined(job: Job, games: list[Game], parts: list[Measured], indices: list[int], numbers: Sequence[int]) -> Result:
    place_of_run = {index: place for place, index in enumerate(indices)}
    place_of_game = {id(games[index]): place for index, place in place_of_run.items()}  # for runs that were not played
    order = [place_of_run.get(index, place_of_game[id(game)]) for index, game in enumerate(games)]
    seats = range(len(job.players))

    def join(arrays: list[Any]) -> Any:
        return arrays[0] if len(arrays) == 1 and len(arrays[0]) == len(games) else np.concatenate(arrays)[order]

    result = Result.of(
        games,
        [copy.copy(player) for player in job.players],
        job.checkpoints,
        {name: join([part.measures[name] for part in parts]) for name in parts[0].measures},
        [join([part.strategies[seat] for part in parts]) for seat in seats],
        job.seed,
        numbers.start if isinstance(numbers, range) else numbers,
    )
    if "joint" in job.keep:
        result.joint = join([part.joint for part in parts])
    if "learners" in job.keep:
        by_seat = [[learner for part in parts for learner in part.learners[seat]] for seat in seats]
        result.learners = [[learners[index] for index in order] for learners in by_seat]
    if "trace" in job.keep:
        import pandas as pd

        frame = pd.concat([part.trace for part in parts])
        result.trace = frame.sort_values(["run", "round", "seat"], ignore_index=True)
    return result
