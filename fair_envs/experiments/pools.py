"""Other processes to play in: local ones, or a Dask cluster's. Both take packed bundles and give futures."""

import contextlib
import os
import sys
import threading
import time
import warnings
from concurrent.futures import BrokenExecutor, CancelledError, Future
from typing import Any

import joblib
from joblib.externals import loky

from fair_envs.experiments.playing import Attempt
from fair_envs.experiments.shipping import play_shipped

_IDLE_SECONDS = 300
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
#: Processes that wait for the next experiment, each with the folder, path and variables that it started in.
_idle: list[tuple[Any, Any]] = []


def _die_with(parent: int) -> None:
    """End this worker when its parent ends, even if it already has. After a SIGKILL nothing else would."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


class Processes:
    """Each process has an executor of its own, so that one can die or be stopped while the others go on."""

    is_remote = False

    def __init__(self, count: int) -> None:
        self.workers = self.room = count
        self._variables = dict.fromkeys(_THREAD_LIMITS, str(max(1, joblib.cpu_count() // count))) | dict(os.environ)
        self._surroundings = os.getcwd(), list(sys.path), self._variables
        self._busy: dict[Future[Any], tuple[Any, Future[float]]] = {}
        # loky takes a worker that imports torch for one that leaks memory, and replaces it. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)

    def submit(self, packed: bytes) -> Future[Any]:
        while True:
            surroundings, executor = _idle.pop() if _idle else (self._surroundings, self._started())
            try:
                if surroundings == self._surroundings:
                    ready, future = executor.submit(time.time), executor.submit(play_shipped, packed)
                    self._busy[future] = executor, ready
                    return future
            except BrokenExecutor:  # it died while it was idle
                pass
            executor.shutdown(wait=False)

    def _started(self) -> Any:
        return loky.ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=_die_with, initargs=(os.getpid(),), env=self._variables
        )

    def seconds(self, future: Future[Any]) -> float:
        """How long it has been playing, the start of its process aside."""
        _, ready = self._busy[future]
        return time.time() - ready.result() if ready.done() and not ready.exception() else 0.0

    def result(self, future: Future[Any]) -> list[Attempt] | None:
        """A finished bundle's attempts, or None if its process died."""
        if isinstance(future.exception(), BrokenExecutor):
            self.stop(future)
            return None
        _idle.append((self._surroundings, self._busy.pop(future)[0]))
        return future.result()

    def stop(self, future: Future[Any]) -> None:
        self._busy.pop(future)[0].shutdown(kill_workers=True)

    def close(self) -> None:
        for future in list(self._busy):
            self.stop(future)


class Dask:
    """A Dask cluster, given by its scheduler's address or by a client."""

    is_remote = True

    def __init__(self, scheduler: Any) -> None:
        try:
            import distributed
        except ImportError:
            hint = 'From a clone of fair-envs, run: pip install ".[cluster]"'
            raise ImportError(f"a scheduler needs Dask. {hint}") from None
        self._is_borrowed, self._killed = isinstance(scheduler, distributed.Client), distributed.KilledWorker
        self._client = scheduler if self._is_borrowed else distributed.Client(scheduler, set_as_default=False)
        self._executor, self._has_workers = self._client.get_executor(pure=False), True
        self.workers = max(2, self._threads())

    def _threads(self) -> int:
        try:
            threads = sum(self._client.nthreads().values())
        except (OSError, AttributeError, RuntimeError) as error:
            raise _lost(error) from None
        if self._has_workers and not threads:
            address = self._client.scheduler.address
            advice = f"Start one with `dask worker {address}`, or leave out the scheduler to play here"
            print(f"Waiting: the scheduler has no workers. {advice}", file=sys.stderr, flush=True)
        self._has_workers = threads > 0
        return threads

    @property
    def room(self) -> int:
        """Only a window is submitted, so that the cluster's memory does not grow with the experiment."""
        return 4 * max(4, self._threads())

    def submit(self, packed: bytes) -> Future[Any]:
        return self._executor.submit(play_shipped, packed)

    def result(self, future: Future[Any]) -> list[Attempt] | None:
        try:
            return future.result()
        except self._killed:
            return None
        except CancelledError as error:
            raise _lost(error) from None

    def close(self) -> None:
        with contextlib.suppress(Exception):  # a lost cluster has nothing left to cancel
            self._executor.shutdown(wait=False)
        if not self._is_borrowed:
            self._client.close()


def _lost(error: BaseException) -> ConnectionError:
    return ConnectionError(f"the cluster was lost ({error!r}). Finished work is kept; run again to go on")
