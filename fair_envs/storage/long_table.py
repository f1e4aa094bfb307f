"""Results as one long table, made a stretch at a time so that memory does not grow with the experiment."""

import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fair_envs.storage.cell import Cell
from fair_envs.storage.files import header, writing
from fair_envs.storage.store import Played, Store

_NAMES = ("game", "agent", "opponent")
_MEASURED = {
    "run": pa.int32(),
    "round": pa.int64(),
    "seat": pa.int32(),
    "metric": pa.dictionary(pa.int32(), pa.string()),
    "value": pa.float64(),
}
_SCORECARD = "games runs status reason rank tied mean median tail low high bound measure exponent".split()  # noqa: SIM905
_RESERVED = frozenset({*_NAMES, *_MEASURED, *_SCORECARD, "horizon", "x", "ax"})
_STRETCH_ROWS, _FEW_RUNS = 2**18, 16

#: Blocks of runs: each one's cell, as its place among those that are done, its first run, and its numbers.
_Stretch = list[tuple[int, int, Played]]

#: For each swept option's column, whose option it is ("game", "agent" or "opponent") and its name.
Options = dict[str, tuple[str, str]]


def option_columns(cells: Sequence[Cell]) -> Options:
    """A column is named after its option, or `role_option` where that name would mean two things."""
    found = dict.fromkeys(
        (role, name) for cell in cells for role, variant in cell.variants.items() for name in variant.swept
    )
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
    return pa.array([None if value is None else str(value) for value in values], pa.string()).dictionary_encode()


def stretches(cells: Sequence[Cell], options: Options, store: Store) -> Iterator[pa.Table]:
    """Tables of consecutive cells; one empty table if none is done."""
    done = [cell for cell in cells if cell.status == "done"]
    named = [identity(cell, options) for cell in done]
    columns = {name: _column([row[name] for row in named]) for name in (*_NAMES, *options)}
    columns["horizon"] = pa.array([cell.horizon for cell in done], pa.int64())
    stretch: _Stretch = []
    rows = 0
    for index, cell in enumerate(done):
        for block in _blocks(cell, store):
            if rows >= _STRETCH_ROWS:
                yield _table(columns, stretch)
                stretch, rows = [], 0
            stretch.append((index, *block))
            rows += block[1].values.size
    yield _table(columns, stretch)


def _blocks(cell: Cell, store: Store) -> Iterator[tuple[int, Played]]:
    """A cell's runs, each block with its first run's number, and without the curves of seats that lack the measure."""
    size = cell.runs if cell.runs <= _FEW_RUNS else max(1, _STRETCH_ROWS // store.get(cell.key, 1).values.size)
    for start in range(0, cell.runs, size):
        played = store.get(cell.key, range(start, min(cell.runs, start + size)))
        yield start, played.curves(np.flatnonzero(~np.isnan(played.values).all(axis=(1, 2))).tolist())


def _table(columns: dict[str, pa.Array], stretch: _Stretch) -> pa.Table:
    """The rows of some cells, given by their places in `columns`.

    Cells share their chunks of every column but the values, since making those would cost as much as playing.
    """
    metrics = list(dict.fromkeys(name for *_, played in stretch for name in played.metrics))
    dictionary = pa.array(metrics, pa.string())
    layouts: dict[Any, list[pa.Array]] = {}
    for_cells = []
    for _, first_run, played in stretch:
        key = first_run, tuple(played.metrics), tuple(played.seats), played.values.shape, played.rounds.tobytes()
        if key not in layouts:
            curve, run, checkpoint = np.indices(played.values.shape, np.int32).reshape(3, -1)
            codes = np.array([metrics.index(name) for name in played.metrics], np.int32)
            arrays = first_run + run, played.rounds[checkpoint], np.array(played.seats, np.int32)[curve]
            layouts[key] = [*map(pa.array, arrays), pa.DictionaryArray.from_arrays(codes[curve], dictionary)]
        for_cells.append([*layouts[key], pa.array(played.values.ravel())])
    chunks = [_constants(values, stretch) for values in columns.values()]
    chunks += [[arrays[place] for arrays in for_cells] for place in range(len(_MEASURED))]
    # Columns that are declared free of gaps are quicker to write.
    fields = [pa.field(name, values.type, nullable=values.null_count > 0) for name, values in columns.items()]
    fields += [pa.field(name, kind, nullable=False) for name, kind in _MEASURED.items()]
    joined = [pa.chunked_array(parts, field.type) for parts, field in zip(chunks, fields, strict=True)]
    return pa.Table.from_arrays(joined, schema=pa.schema(fields))


def _constants(values: pa.Array, stretch: _Stretch) -> list[pa.Array]:
    """For each block, its cell's entry in `values` once for each of its rows."""
    made: dict[Any, pa.Array] = {}
    chunks = []
    codes = values.dictionary_encode().indices.fill_null(-1).to_numpy()
    for index, _, played in stretch:
        if (key := (codes[index], played.values.size)) not in made:
            made[key] = values.take(np.full(played.values.size, index))
        chunks.append(made[key])
    return chunks


def write(path: Path, tables: Iterator[pa.Table], seed: int) -> None:
    first = next(tables)
    schema = first.schema.with_metadata({"fair_envs": json.dumps(header() | {"seed": seed})})
    texts = [field.name for field in schema if pa.types.is_dictionary(field.type)]
    how = {"use_dictionary": texts, "compression": "zstd", "compression_level": -20, "write_statistics": False}
    with writing(path) as draft, pq.ParquetWriter(draft, schema, **how) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
