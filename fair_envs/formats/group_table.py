"""A groupwise table in a sheet: a row for each round, and columns headed `loss:EXPERT` and `group:NAME`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.formats import note
from fair_envs.formats.sheet import Block, Row, Sheet, cell_error, guarded, is_number, label, value_of
from fair_envs.formats.text import shown

_ROLE = r"(?:# )?(loss|expert|group)"  # NumPy starts its headings with "# "
_HEADINGS = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        rf"{_ROLE}\s*[\[(](.*)[\])]",
        rf"{_ROLE}(?:\s*:|[_. -]|(?=[0-9]))(.*)",
    )
]
_COUNTERS = {"", "t", "round", "step", "time", "date", "id", "index", "unnamed: 0"}
_MEMBERSHIPS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SEARCHED_ROWS = 50
_HOW = "Head the columns loss:EXPERT and group:NAME, or list them with group_columns=[...] and loss_columns=[...]"


def is_one(sheet: Sheet, family: str | None) -> bool:
    """Whether the headings make this a groupwise table. If they half do, `family` must say that it is not."""
    for row in sheet.rows[:_SEARCHED_ROWS]:
        if noted := note.parse(row.cells[0], row.line)[0]:
            return noted == "groupwise"
        roles = [_role(cell)[0] for cell in row.cells if cell]
        if {"loss", "group"} <= set(roles):
            return True
        if family is None and "group" in roles[1:] and None in roles[1:] and not any(map(is_number, row.cells)):
            raise ValueError(f"row {row.line} names groups but no losses. {_HOW}; or pass family='fair_zero_sum'")
    return False


def parse(sheet: Sheet, group_columns: Sequence[str] | None, loss_columns: Sequence[str] | None) -> dict[str, Any]:
    listed = {"group": group_columns, "loss": loss_columns}
    chosen = {role: [label(str(name)) for name in checks.names(names)] for role, names in listed.items() if names}
    start = _header_index(sheet, chosen)
    header, body = sheet.rows[start], sheet.rows[start + 1 :]
    if not body:
        raise ValueError(f"it has no rounds below the headings in row {header.line}")
    columns = _columns(header, body[0], chosen)
    for row in body:
        if len(row.cells) > len(header.cells):
            raise cell_error(row, len(row.cells) - 1, "lies beyond the last heading")
    return note.parse(header.cells[0], header.line)[1] | {
        "losses": sheet.numbers(body, list(columns["loss"])),
        "groups": _memberships(Block(body, list(columns["group"]))),
        "expert_names": list(columns["loss"].values()),
        "group_names": list(columns["group"].values()),
    }


def rows_of(arguments: dict[str, Any]) -> Iterator[list[str | float]]:
    if not isinstance(arguments["losses"], np.ndarray):
        raise ValueError("a table holds rounds, not the generator that makes them")
    settings = note.render("groupwise", arguments, "losses", "groups", "expert_names", "group_names")
    experts, groups = arguments["expert_names"], arguments["group_names"]
    yield [settings, *(f"loss:{guarded(name)}" for name in experts), *(f"group:{guarded(name)}" for name in groups)]
    for count, (losses, members) in enumerate(
        zip(arguments["losses"], arguments["groups"].astype(int), strict=True), 1
    ):
        yield [count, *losses.tolist(), *members.tolist()]


def _role(heading: str) -> tuple[str | None, str]:
    """Whether a heading is of a "loss" or a "group", and the name in it."""
    for pattern in _HEADINGS:
        if found := pattern.fullmatch(heading):
            return "group" if found[1].lower() == "group" else "loss", label(found[2].strip())
    return None, label(heading)


def _header_index(sheet: Sheet, chosen: dict[str, list[str]]) -> int:
    """The row with the most headings that we know. What lies above must not look like rounds."""
    names = {name for listed in chosen.values() for name in listed}
    top = sheet.rows[:_SEARCHED_ROWS]
    scores = [sum(label(cell) in names or _role(cell)[0] is not None for cell in row.cells) for row in top]
    widest = max(range(len(top)), key=lambda index: (scores[index], not any(map(is_number, top[index].cells))))
    for row in top[:widest]:
        if sum(map(is_number, row.cells)) > 1:
            raise ValueError(f"row {row.line} holds numbers, and comes before the headings in row {top[widest].line}")
    return widest


def _columns(header: Row, first: Row, chosen: dict[str, list[str]]) -> dict[str, dict[int, str]]:
    """For "loss" and "group", the name of each column that has that role."""
    headings = [label(cell) for cell in header.cells]
    listed = {checks.one_of("column", name, headings): role for role, names in chosen.items() for name in names}
    columns: dict[str, dict[int, str]] = {"loss": {}, "group": {}}
    strays = []
    for index, heading in enumerate(headings):
        role, name = _role(heading)
        if heading in listed:
            columns[listed[heading]][index] = name if role == listed[heading] else heading
        elif role is not None:
            if role not in chosen:
                columns[role][index] = name
        elif not (note.is_note(heading) or (heading.lower() in _COUNTERS and (heading or index == 0))):
            strays.append(index)
    if chosen.keys() == {"group"} and not columns["loss"]:
        columns["loss"], strays = {index: headings[index] for index in strays}, []
    for role, found in columns.items():
        if not found:
            raise ValueError(f"row {header.line} has no {role} column. {_HOW}")
    # A column of words is a remark. One of numbers may be an expert or a group under a misspelt heading.
    for index in strays if len(chosen) < 2 else ():
        if any(_membership(cell) is not None or is_number(cell) for cell in first.cells[index : index + 1]):
            raise cell_error(header, index, f"is {shown(headings[index])}, neither a loss nor a group. {_HOW}")
    return columns


def _membership(cell: str) -> float | None:
    value = _MEMBERSHIPS.get(cell.lower(), value_of(cell))
    return value if value in (0, 1) else None


def _memberships(block: Block) -> NDArray[np.float64]:
    return block.array(
        {text: _membership(text) for text in block.texts},
        lambda text: f"is {shown(text) if text else 'empty'}; a group's column holds 1 or 0, true or false, yes or no",
    )
