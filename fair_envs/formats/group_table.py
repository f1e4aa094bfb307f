"""A groupwise table in a sheet: a row for each round, and columns headed `loss:EXPERT` and `group:NAME`."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.formats import note
from fair_envs.formats.sheet import Row, Sheet, guarded, is_number, label, value_of

_HEADING = re.compile(r"(?is)(?:# )?(loss|expert|group)(?:\s*[\[(](.*)[\])]|(?:\s*:|[_. -]|(?=[0-9]))(.*))")
_COUNTERS = {"t", "round", "step", "time", "date", "id", "index", "unnamed: 0"}
_MEMBERSHIPS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SEARCHED_ROWS, _CHUNK_ROWS = 50, 20_000
_HOW = "Head the columns loss:EXPERT and group:NAME, or list them with group_columns=[...] and loss_columns=[...]"


def is_one(sheet: Sheet, family: str | None) -> bool:
    """Whether the headings make this a groupwise table. If they half do, `family` must say that it is not."""
    for row in sheet.head[:_SEARCHED_ROWS]:
        noted, roles = note.parse(row.cells[0], row.line)[0], [_role(cell)[0] for cell in row.cells if cell]
        if noted or {"loss", "group"} <= set(roles):
            return noted in (None, "groupwise")
        if family is None and "group" in roles[1:] and "" in roles[1:] and not any(map(is_number, row.cells)):
            raise ValueError(f"row {row.line} names groups but no losses. {_HOW}; or pass family='fair_zero_sum'")
    return False


def parse(sheet: Sheet, group_columns: Sequence[str] | None, loss_columns: Sequence[str] | None) -> dict[str, Any]:
    given = {"group": group_columns, "loss": loss_columns}
    listed = {label(str(name)): role for role, names in given.items() if names for name in checks.names(names)}
    top = sheet.head[:_SEARCHED_ROWS]
    known = [sum(label(cell) in listed or bool(_role(cell)[0]) for cell in row.cells) for row in top]
    start = max(range(len(top)), key=lambda index: (known[index], not any(map(is_number, top[index].cells))))
    header, sample = top[start], sheet.head[start + 1 :]
    if early := [row for row in top[:start] if sum(map(is_number, row.cells)) > 1]:
        raise ValueError(f"row {early[0].line} holds numbers, and comes before the headings in row {header.line}")
    if not sample:
        raise ValueError(f"it has no rounds below the headings in row {header.line}")
    columns = _columns(header, listed)
    losses, groups = list(columns["loss"]), list(columns["group"])
    readers = {index: read for role, read in _READERS.items() for index in columns[role]}
    if len(sample) <= _SEARCHED_ROWS or (table := sheet.plain_table(sample, losses, readers)) is None:
        rows = itertools.islice(sheet.rows(), start + 1, None)
        chunks = iter(lambda: list(itertools.islice(rows, _CHUNK_ROWS)), [])
        table = np.concatenate([_checked(sheet, header, chunk, losses, readers) for chunk in chunks])
    names = {"expert_names": list(columns["loss"].values()), "group_names": list(columns["group"].values())}
    return note.parse(header.at(0), header.line)[1] | names | {"losses": table[:, losses], "groups": table[:, groups]}


def rows_of(arguments: dict[str, Any]) -> Iterator[list[str | float]]:
    if not isinstance(arguments["losses"], np.ndarray):
        raise ValueError("a table holds rounds, not the generator that makes them")
    settings = note.render("groupwise", arguments, "losses", "groups", "expert_names", "group_names")
    experts, groups = arguments["expert_names"], arguments["group_names"]
    yield [settings, *(f"loss:{guarded(name)}" for name in experts), *(f"group:{guarded(name)}" for name in groups)]
    for index, (losses, members) in enumerate(zip(arguments["losses"], arguments["groups"], strict=True)):
        yield [index + 1, *losses.tolist(), *map(int, members.tolist())]


def _role(heading: str) -> tuple[str, str]:
    """Whether a heading is of a "loss", a "group" or neither, and the name in it."""
    if found := _HEADING.fullmatch(heading):
        return "group" if found[1].lower() == "group" else "loss", label((found[2] or found[3] or "").strip())
    return "", label(heading)


def _columns(header: Row, listed: dict[str, str]) -> dict[str, dict[int, str]]:
    """For each role, the name of each column that has it. `listed` holds the roles that the user gave."""
    headings = [label(cell) for cell in header.cells]
    chosen = {listed[checks.one_of("column", name, headings)] for name in listed}
    columns: dict[str, dict[int, str]] = {"loss": {}, "group": {}, "unused": {}, "": {}}
    for index, heading in enumerate(headings):
        role, name = _role(heading)
        is_counter = note.is_note(heading) or heading.lower() in _COUNTERS or not (heading or index)
        final = listed.get(heading) or ("unused" if is_counter or role in chosen or len(chosen) == 2 else role)
        columns[final][index] = name if final == role else heading
    if chosen == {"group"} and not columns["loss"]:
        columns["loss"], columns[""] = columns[""], {}
    if lacking := [role for role in ("loss", "group") if not columns[role]]:
        raise ValueError(f"row {header.line} has no {lacking[0]} column. {_HOW}")
    return columns


@functools.lru_cache(1024)
def _membership(cell: str) -> float | None:
    value = _MEMBERSHIPS.get(cell.strip().lower(), value_of(cell.strip()))
    return value if value in (0, 1) else None


# Each gives None for a bad cell. A value anywhere in a column of no role may be a misspelt expert's or group's.
_remark = functools.lru_cache(1024)(lambda cell: None if is_number(cell.strip()) or _membership(cell) in (0, 1) else 0)
_READERS: dict[str, Any] = {"group": _membership, "unused": bool, "": _remark}


def _checked(sheet: Sheet, header: Row, rows: list[Row], losses: list[int], readers: dict[int, Any]) -> Any:
    """Rows in any accepted spelling, with a column for each heading."""
    if long := [row for row in rows if len(row.cells) > len(header.cells)]:
        raise long[0].error(len(long[0].cells) - 1, ", which lies beyond the last heading")
    table = np.zeros((len(rows), len(header.cells)))
    table[:, losses] = sheet.filled(sheet.numbers(rows, losses), rows, losses)
    for column, read in readers.items():
        table[:, column] = values = [read(row.at(column)) for row in rows]
        if None in values and read is _remark:
            raise header.error(column, f", which heads values but is neither a loss nor a group. {_HOW}")
        if None in values:
            raise rows[values.index(None)].error(column, "; a group's column holds 1 or 0, true or false, yes or no")
    return table
