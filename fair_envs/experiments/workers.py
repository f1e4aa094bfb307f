"""Who plays the bundles, and what becomes of those whose process dies or overstays."""

import contextlib
import itertools
import multiprocessing
import sys
import time
from collections import Counter, defaultdict, deque
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import Any

import joblib

from fair_envs import checks
from fair_envs.experiments.pieces import Bundle, Piece, bundles_of
from fair_envs.experiments.playing import Attempt, Failure, play_bundle
from fair_envs.experiments.pools import Dask, Processes
from fair_envs.experiments.shipping import Shipper, Undelivered

_WORTH_PROCESSES = 4.0  # estimated seconds of work below which starting processes costs more than it saves
_POLL_SECONDS, _SILENT_SECONDS = 0.5, 60.0
_DIED = Failure("the process that played it died, as when it runs out of memory or crashes in native code")

Finished = Generator[tuple[Bundle, list[Attempt]]]


@dataclass
class Workers:
    """`compare`'s arguments of these names."""

    jobs: int | None = None
    scheduler: Any = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        self.jobs = None if self.jobs is None else checks.whole("jobs", self.jobs)
        self.timeout = None if self.timeout is None else checks.positive("timeout", self.timeout)
        for name in ("jobs", "timeout"):
            if getattr(self, name) is not None and self.scheduler is not None:
                raise ValueError(f"{name} is for local processes, so it cannot be given with a scheduler")

    def finished(self, pieces: list[Piece], is_stored: bool) -> Finished:
        """Play the pieces, and give each bundle's attempts as soon as it ends.

        By default small work stays in this process; but where results are stored, not the user's own code,
        which could take the process down before they are written.
        """
        cores, cost = joblib.cpu_count(), sum(piece.cost for piece in pieces)
        if self.scheduler is not None or self.timeout:
            here, away = [], pieces
        elif self.jobs == 1 or multiprocessing.current_process().daemon:  # a daemon may start no process
            here, away = pieces, []
        elif self.jobs is None and (cost < _WORTH_PROCESSES or cores == 1):
            here = [piece for piece in pieces if not (is_stored and piece.author)]
            away = [piece for piece in pieces if is_stored and piece.author]
        else:
            here, away = [], pieces
        threads = 1 if self.jobs else cores
        yield from ((bundle, play_bundle(bundle, threads)) for bundle in bundles_of(here, threads=threads))
        if away:
            pool = Processes(self.jobs or max(2, cores)) if self.scheduler is None else Dask(self.scheduler)
            with contextlib.closing(pool):
                shares = pool.workers if self.jobs or self.scheduler or cost >= _WORTH_PROCESSES else 1
                yield from _Dispatch(bundles_of(away, shares), pool, self.timeout).finished()


class _Dispatch:
    """Keeps a pool busy. A bundle that dies or overstays is played again piece by piece, so the cause fails alone."""

    def __init__(self, bundles: list[Bundle], pool: Any, timeout: float | None) -> None:
        self._pool, self._timeout, self._shipper = pool, timeout, Shipper()
        self._waiting: dict[tuple[str, ...], deque[Bundle]] = defaultdict(deque)
        for bundle in bundles:
            self._waiting[bundle[0].author].append(bundle)
        self._running: dict[Future[Any], Bundle] = {}
        self._kept_here: list[Bundle] = []
        self._died: set[tuple[str, range]] = set()
        self._failed: set[str] = set()

    def finished(self) -> Finished:
        self._fill()
        heard = time.monotonic()
        while self._running:
            done = wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done
            ended = [self._ended(future, future in done) for future in list(self._running)]
            self._fill()
            yield from filter(None, ended)
            if done:
                heard = time.monotonic()
            elif time.monotonic() - heard > _SILENT_SECONDS:
                heard = self._say_who_is_playing()
        yield from ((bundle, play_bundle(bundle)) for bundle in self._kept_here)

    def _fill(self) -> None:
        """The author with the fewest bundles in play goes next, so that one who hangs cannot take every worker."""
        room = self._pool.room
        while self._waiting and len(self._running) < room:
            busy = Counter(bundle[0].author for bundle in self._running.values())
            author = min(itertools.islice(self._waiting, len(busy) + 1), key=busy.__getitem__)
            queue = self._waiting[author]
            if self._pool.is_remote and any(map(self._has_died, self._running.values())):
                return  # bundles share a cluster's processes, so a second death shows its cause only if it is alone
            if self._pool.is_remote and self._running and self._has_died(queue[0]):
                return
            bundle = [piece for piece in queue.popleft() if piece.key not in self._failed]
            if not queue:
                del self._waiting[author]
            if bundle:
                self._submit(bundle)

    def _submit(self, bundle: Bundle) -> None:
        try:
            packed = self._shipper.packed(bundle)
        except Exception:  # something in it cannot be pickled, such as an open file
            if len(bundle) > 1:
                self._again(bundle)
            else:
                self._kept_here.append(bundle)
        else:
            self._running[self._pool.submit(packed)] = bundle

    def _has_died(self, bundle: Bundle) -> bool:
        return (bundle[0].key, bundle[0].runs) in self._died

    def _again(self, bundle: Bundle) -> None:
        self._waiting[bundle[0].author].extend([piece] for piece in bundle)

    def _ended(self, future: Future[Any], is_done: bool) -> tuple[Bundle, list[Attempt]] | None:
        """The bundle and its attempts, unless it is still playing or is to be played again."""
        if not (is_done or (self._timeout and self._pool.seconds(future) > self._timeout)):
            return None
        bundle = self._running.pop(future)
        if not is_done:
            self._pool.stop(future)
            is_final, cause = len(bundle) == 1, Failure(f"it was stopped at the timeout of {self._timeout:g} s")
        elif (attempts := self._pool.result(future)) is not None:
            if self._pool.is_remote or not any(isinstance(attempt, Undelivered) for attempt in attempts):
                return bundle, attempts
            self._kept_here.append(bundle)
            return None
        else:
            is_final, cause = self._has_died(bundle), _DIED
            self._died.update((piece.key, piece.runs) for piece in bundle)
        if not is_final:
            self._again(bundle)
            return None
        self._failed.add(bundle[0].key)
        return bundle, [cause]

    def _say_who_is_playing(self) -> float:
        """Say it once, and give the time from which to count the next silence."""
        recipes = [bundle[0].recipe for bundle in self._running.values() if bundle[0].author]
        if names := ", ".join(dict.fromkeys(recipe.agent.variant.title for recipe in recipes)):
            advice = "If it hangs, press Ctrl-C, which keeps what is stored, and run again with a timeout"
            print(f"Still playing {names}. {advice}", file=sys.stderr, flush=True)
        return float("inf")
