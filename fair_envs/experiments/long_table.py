"""Results as one long table, made a stretch at a time so that memory does not grow with the experiment."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fair_envs.experiments.cell import Cell
from fair_envs.experiments.store import Store, header, writing

COLUMNS = ("game", "agent", "opponent", "horizon", "run", "round", "seat", "metric", "value")
_RESERVED = frozenset({*COLUMNS, "runs", "status", "reason", "rank", "tied", "mean", "low", "high", "x", "ax", "bound"})
_STRETCH_ROWS = 2**18

#: For each swept option's column, whose option it is ("game", "agent" or "opponent") and its name.
Options = dict[str, tuple[str, str]]


def option_columns(cells: Sequence[Cell]) -> Options:
    """A column is named after its option, or `role_option` where that name would mean two things."""
    found = dict.fromkeys((role, name) for cell in cells for role, side in cell.sides.items() for name in side.swept)
    names = [name for _, name in found]
    return {
        f"{role}_{name}" if name in _RESERVED or names.count(name) > 1 else name: (role, name) for role, name in found
    }


def identity(cell: Cell, options: Options) -> dict[str, Any]:
    """The columns that tell a cell from the others."""
    names = {"game": cell.game.name, "agent": cell.agent.name, "opponent": cell.opponent.name}
    swept = {column: getattr(cell, role).swept.get(name) for column, (role, name) in options.items()}
    return names | swept | {"horizon": cell.horizon}


def _column(values: list[Any]) -> pa.Array:
    """Numbers or flags if all are, and otherwise text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool} or (kinds and kinds <= {int, float} and all(abs(value or 0) < 2**53 for value in values)):
        return pa.array(values)
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def stretches(cells: Sequence[Cell], options: Options, store: Store) -> Iterator[pa.Table]:
    """Tables of consecutive cells; one empty table if none is done."""
    done = [cell for cell in cells if cell.status == "done"]
    named = [identity(cell, options) for cell in done]
    columns = {name: _column([row[name] for row in named]) for name in (*COLUMNS[:3], *options)}
    columns["horizon"] = pa.array([cell.horizon for cell in done], pa.int64())
    stretch = _Stretch(columns)
    for index, cell in enumerate(done):
        if stretch.rows >= _STRETCH_ROWS:
            yield stretch.table()
            stretch = _Stretch(columns)
        stretch.add(index, store.get(cell.key, cell.runs))
    yield stretch.table()


class _Stretch:
    def __init__(self, columns: dict[str, pa.Array]) -> None:
        self._columns, self.rows = columns, 0
        self._metrics: dict[str, int] = {}
        self._curves: list[tuple[int, int, int, int]] = []  # cell, seat, metric, rows
        self._values, self._runs, self._rounds = [np.empty(0)], [np.empty(0, np.int32)], [np.empty(0, np.int64)]

    def add(self, index: int, played: Any) -> None:
        _, runs, checkpoints = played.values.shape
        kept = np.flatnonzero(~np.isnan(played.values).all(axis=(1, 2)))
        for curve in kept.tolist():
            metric = self._metrics.setdefault(played.metrics[curve], len(self._metrics))
            self._curves.append((index, played.seats[curve], metric, runs * checkpoints))
        self._values.append(played.values[kept].ravel())
        self._runs += [np.arange(runs, dtype=np.int32).repeat(checkpoints)] * len(kept)
        self._rounds += [played.rounds] * (len(kept) * runs)
        self.rows += len(self._values[-1])

    def table(self) -> pa.Table:
        cell, seat, metric, rows = np.array(self._curves, np.int32).reshape(-1, 4).T
        columns, cells = {}, pa.array(cell.repeat(rows))
        for name, values in self._columns.items():
            columns[name] = (values.dictionary_encode() if values.type == pa.string() else values).take(cells)
        columns |= {"run": np.concatenate(self._runs), "round": np.concatenate(self._rounds), "seat": seat.repeat(rows)}
        metrics = pa.DictionaryArray.from_arrays(metric.repeat(rows), pa.array(list(self._metrics), pa.string()))
        return pa.table(columns | {"metric": metrics, "value": np.concatenate(self._values)})


def write(path: Path, tables: Iterator[pa.Table], seed: int) -> None:
    first = next(tables)
    schema = first.schema.with_metadata({"fair_envs": json.dumps(header() | {"seed": seed})})
    repeating = [name for name in schema.names if name != "value"]
    with (
        writing(path) as draft,
        pq.ParquetWriter(draft, schema, use_dictionary=repeating, write_statistics=False) as writer,
    ):
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
