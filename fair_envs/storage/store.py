"""Finished runs, as Parquet files that are written whole, never changed and never deleted."""

import functools
import json
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.kit.agent import Bound
from fair_envs.storage.files import check_format, header, reading, writing

PARTS = "parts"
_HELD_BYTES = 2**26
_NUMBERS, _TEXTS = pa.list_(pa.float64()), pa.list_(pa.string())
_COLUMNS = {
    "key": pa.string(),
    "first_run": pa.int64(),
    "runs": pa.int64(),
    "game": pa.string(),
    "agent": pa.string(),
    "opponent": pa.string(),
    "seed": pa.uint64(),
    "seconds": pa.float64(),
    "curves": pa.string(),
    "rounds": pa.list_(pa.int64()),
    "values": pa.large_binary(),
    "bound": _NUMBERS,
    "bound_metrics": _TEXTS,
    "bound_in_expectation": pa.bool_(),
}

#: Regrets hardly repeat, so dictionaries and statistics of them would only cost time.
_WRITING = {
    "use_dictionary": ["game", "agent", "opponent", "curves"],
    "compression": "none",
    "write_statistics": False,
    "write_page_checksum": True,
}


class Played(NamedTuple):
    """The numbers of some consecutive runs of a cell.

    Attributes:
        values: Shaped (curves, runs, checkpoints). Each curve has its entry in `metrics` and in `seats`.
        bound: What is proved for seat 0, or in self-play for the worst seat.
        seconds: The time that `play` took, compiling aside.
    """

    rounds: Any
    metrics: list[str]
    seats: list[int]
    values: Numbers
    bound: Bound | None
    seconds: float

    def curves(self, kept: list[int]) -> Played:
        """Just the curves at these places."""
        metrics, seats = [self.metrics[curve] for curve in kept], [self.seats[curve] for curve in kept]
        return Played(self.rounds, metrics, seats, self.values.take(kept, axis=0), self.bound, self.seconds)

    def only(self, metric: str) -> Played:
        checks.one_of("metric", metric, dict.fromkeys(self.metrics))
        return self.curves([curve for curve, name in enumerate(self.metrics) if name == metric])


class Origin(NamedTuple):
    """Which runs those are. The game, the agent and the opponent are their settings as JSON, for a reader's sake."""

    key: str
    first_run: int
    runs: int
    game: str
    agent: str
    opponent: str
    seed: int


class _Place(NamedTuple):
    first_run: int
    runs: int
    part: str
    row: int


class Store:
    """The runs in `folder` that belong to these `keys`. Without a folder, runs are kept in memory."""

    def __init__(self, folder: Path | None, keys: set[str]) -> None:
        self._folder = folder and folder.resolve() / PARTS
        self._places: dict[str, list[_Place]] = defaultdict(list)
        self._held: dict[str, list[Played]] = {}
        self._held_bytes = 0
        for path in sorted(self._folder.glob("[!.]*.parquet")) if self._folder else ():
            columns = _read(path, ["key", "first_run", "runs"]).to_pydict()
            for row, (key, first_run, runs) in enumerate(zip(*columns.values(), strict=True)):
                if key in keys:
                    self._places[key].append(_Place(first_run, runs, path.name, row))

    def gaps(self, key: str, runs: int) -> Iterator[range]:
        """The runs below `runs` that are not stored."""
        reached = 0
        for place in sorted(self._places.get(key, ())):
            if reached < min(place.first_run, runs):
                yield range(reached, min(place.first_run, runs))
            reached = max(reached, place.first_run + place.runs)
        if reached < runs:
            yield range(reached, runs)

    def add(self, finished: Sequence[tuple[Origin, Played]]) -> None:
        name = f"{secrets.token_hex(8)}.parquet"
        if self._folder:
            with writing(self._folder / name) as draft:
                pq.write_table(_table(finished), draft, **_WRITING)
        # The newest parts stay at hand, since a small experiment reads them straight back.
        self._keep(name, [played for _, played in finished])
        for row, (origin, _) in enumerate(finished):
            self._places[origin.key].append(_Place(origin.first_run, origin.runs, name, row))

    def _keep(self, name: str, rows: list[Played]) -> None:
        self._held[name] = rows
        self._held_bytes += _size(rows)
        while self._folder and self._held_bytes > _HELD_BYTES and len(self._held) > 1:
            self._held_bytes -= _size(self._held.pop(next(iter(self._held))))

    def _row(self, place: _Place) -> Played:
        if self._folder and place.part not in self._held:
            self._keep(place.part, _rows(_read(self._folder / place.part)))
        return self._held[place.part][place.row]

    def get(self, key: str, runs: int | range, metric: str | None = None) -> Played:
        """A cell's first `runs` runs, or a range of them, joined. With a `metric`, only its curves."""
        runs = runs if isinstance(runs, range) else range(runs)
        if next(self.gaps(key, runs.stop), None):
            raise ValueError(f"{self._folder} lacks some of the experiment's runs; run it again to play them")
        blocks, seconds, reached = [], 0.0, runs.start
        for place in sorted(self._places[key]):
            if reached < (end := min(runs.stop, place.first_run + place.runs)):
                played = self._row(place) if metric is None else self._row(place).only(metric)
                blocks.append(played.values[:, reached - place.first_run : end - place.first_run])
                seconds, reached = seconds + played.seconds * (end - reached) / place.runs, end
        return played._replace(values=blocks[0] if len(blocks) == 1 else np.hstack(blocks), seconds=seconds)


def _size(rows: list[Played]) -> int:
    return sum(played.values.nbytes + 4096 for played in rows)  # with a row's lists and small arrays


def _table(finished: Sequence[tuple[Origin, Played]]) -> pa.Table:
    rows = [
        (
            *origin,
            played.seconds,
            _curves_text(tuple(played.metrics), tuple(played.seats)),
            played.rounds,
            played.values.astype("<f8", copy=False).tobytes(),  # Arrow would never let go of a memoryview
            *(played.bound or (None, None, None)),
        )
        for origin, played in finished
    ]
    schema = pa.schema(_COLUMNS, metadata={"fair_envs": json.dumps(header())})
    return pa.table([list(column) for column in zip(*rows, strict=True)], schema=schema)


@functools.lru_cache(maxsize=64)
def _curves_text(metrics: tuple[str, ...], seats: tuple[int, ...]) -> str:
    return json.dumps([metrics, seats])


def _read(path: Path, columns: list[str] | None = None) -> pa.Table:
    remedy = "delete it, and the next run plays its work again"
    with reading(path, remedy), pq.ParquetFile(path, page_checksum_verification=True) as file:
        check_format(json.loads(file.schema_arrow.metadata[b"fair_envs"]), path)
        needed = columns or [name for name in _COLUMNS if name not in ("game", "agent", "opponent")]
        return file.read(needed, use_threads=False)


def _rows(table: pa.Table) -> list[Played]:
    rows, curves = [], functools.cache(json.loads)
    for row, data in zip(table.drop_columns("values").to_pylist(), table["values"], strict=True):
        (metrics, seats), bound = curves(row["curves"]), None
        values = np.frombuffer(data.as_buffer(), "<f8").reshape(len(metrics), row["runs"], -1)
        if row["bound"] is not None:
            bound = Bound(np.array(row["bound"]), tuple(row["bound_metrics"]), row["bound_in_expectation"])
        rows.append(Played(np.array(row["rounds"]), metrics, seats, values, bound, row["seconds"]))
    return rows
