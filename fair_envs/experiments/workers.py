"""Who plays the tasks: this process, joblib's processes, or a Dask cluster."""

import contextlib
import functools
import itertools
import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor
from typing import Any

import joblib

from fair_envs.experiments.pieces import Failure, Outcome, Piece, Task, play_task, tasks_of
from fair_envs.experiments.shipping import Shipper, play_shipped

_WORTH_PROCESSES = 4.0  # estimated seconds of work below which starting processes costs more than it saves
_DIED = Failure("the process that played it died, as when it runs out of memory or crashes in native code")

Finished = Generator[tuple[Task, list[Outcome]], None, None]
#: Plays packed tasks in any order. It gives None for each that a dying process may have been playing.
_Pool = Callable[[Iterator[tuple[Task, bytes]]], Iterator[tuple[Task, list[Outcome] | None]]]


def finished(pieces: list[Piece], jobs: int | None, scheduler: Any) -> Finished:
    """Play the pieces, and give each task's outcomes as soon as it ends."""
    if not pieces:
        return
    if scheduler is not None:
        with _client(scheduler) as client:
            tasks = tasks_of(pieces, max(2, sum(client.nthreads().values())))
            yield from _shipped(tasks, lambda packed: _on_cluster(client, packed))
        return
    if jobs is None and sum(piece.cost for piece in pieces) < _WORTH_PROCESSES:
        yield from ((task, play_task(task, threads=None)) for task in tasks_of(pieces, 1))
    elif (count := jobs or joblib.cpu_count()) == 1:
        yield from ((task, play_task(task)) for task in tasks_of(pieces, 1))
    else:
        tasks = tasks_of(pieces, count)
        yield from _shipped(tasks, lambda packed: _on_cores(max(2, min(count, len(tasks))), packed))


def _shipped(tasks: list[Task], pool: _Pool) -> Finished:
    """Play tasks in a pool. When a process dies, what it may have been playing is halved until the cause is alone."""
    shipper, waiting = Shipper(), deque(tasks)
    homebound: list[Task] = []
    suspects: list[Task] = []

    def packed(queue: deque[Task]) -> Iterator[tuple[Task, bytes]]:
        while queue:
            task = queue.popleft()
            try:
                parcel = shipper.packed(task)
            except Exception:  # something in it cannot be pickled, such as an open file
                queue.extendleft([piece] for piece in task) if len(task) > 1 else homebound.append(task)
            else:
                yield task, parcel

    while waiting or suspects:
        is_alone = not waiting
        for task, outcomes in pool(packed(deque([suspects.pop()]) if is_alone else waiting)):
            if outcomes is not None:
                yield task, outcomes
            elif not is_alone:
                suspects.append(task)
            elif len(task) > 1:
                suspects += task[: len(task) // 2], task[len(task) // 2 :]
            else:
                yield task, [_DIED]
    yield from ((task, play_task(task)) for task in homebound)


@functools.cache
def _die_with(parent: int) -> None:
    """End this worker when its parent ends. After a SIGKILL nothing else would."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _numbered(number: int, parcel: bytes, sender: int) -> tuple[int, list[Outcome]]:
    if os.getpid() != sender:  # joblib plays in the sender itself where it cannot start processes
        _die_with(os.getppid())
    return number, play_shipped(parcel)


def _on_cores(jobs: int, packed: Iterator[tuple[Task, bytes]]) -> Iterator[tuple[Task, list[Outcome] | None]]:
    sent: dict[int, Task] = {}

    def calls() -> Iterator[Any]:
        for number, (task, parcel) in enumerate(packed):
            sent[number] = task
            yield joblib.delayed(_numbered)(number, parcel, os.getpid())

    # joblib takes a worker that imports torch for one that leaks memory, and replaces it. No work is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
    pool = joblib.Parallel(jobs, backend="loky", return_as="generator_unordered", batch_size=1)
    with contextlib.suppress(BrokenExecutor):
        results = pool(calls())
        try:
            for number, outcomes in results:
                yield sent.pop(number), outcomes
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that an error cuts short
                results.close()
    yield from ((task, None) for task in sent.values())


@contextlib.contextmanager
def _client(scheduler: Any) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise ImportError('a scheduler needs Dask. From a clone of fair-envs, run: pip install ".[cluster]"') from None
    if isinstance(scheduler, distributed.Client):
        yield scheduler
    else:
        with distributed.Client(scheduler, set_as_default=False) as client:
            yield client


def _on_cluster(client: Any, packed: Iterator[tuple[Task, bytes]]) -> Iterator[tuple[Task, list[Outcome] | None]]:
    import distributed

    sent: dict[Any, Task] = {}
    ended = distributed.as_completed(loop=client.loop)

    def top_up() -> None:
        # Only a window is submitted, so that the cluster's memory does not grow with the experiment.
        room = 4 * max(4, sum(client.nthreads().values())) - len(sent)
        for task, parcel in itertools.islice(packed, max(0, room)):
            future = client.submit(play_shipped, parcel, pure=False)
            sent[future] = task
            ended.add(future)

    try:
        top_up()
        for future in ended:
            try:
                outcomes = future.result()
            except distributed.KilledWorker:
                outcomes = None
            yield sent.pop(future), outcomes
            top_up()
    except distributed.CancelledError as error:
        raise ConnectionError(f"the cluster was lost ({error}). Finished work is kept; run again to go on") from None
    finally:
        for future in sent:
            future.release()
