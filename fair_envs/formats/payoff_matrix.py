"""A payoff matrix in a sheet, with or without titles above it and labels around it.

No row or column that may hold payoffs is passed over: where the layout leaves a doubt, the error asks for `labels`.
"""

import itertools
from collections.abc import Iterator
from typing import Any

from fair_envs import checks
from fair_envs.formats import lookalikes, note
from fair_envs.formats.sheet import Row, Sheet, cell_error, guarded, is_number, is_word, label
from fair_envs.formats.text import shown

#: For each value of `labels`: whether the rows have them, and whether the columns do.
_LABELS = {"none": (False, False), "rows": (True, False), "columns": (False, True), "both": (True, True)}
_CHOOSE = "say what is labelled with labels='both', 'rows', 'columns' or 'none'"
#: Corners that make the numbers 1, 2, ... beside or below them labels.
_CORNERS = {"row", "rows", "row/column", "row/col", "action", "strategy", "id", "index", "unnamed: 0"}
_REMARKS = {"note", "notes", "remark", "remarks", "comment", "comments", "description"}
_TOTALS = {"total", "totals", "grand total", "sum", "mean", "average"}


def parse(sheet: Sheet, labels: str | None) -> dict[str, Any]:
    lookalikes.refuse_pairs(sheet)
    rows = _without_remarks(_below_titles(sheet))
    by_row, by_column = _labelled(rows) if labels is None else _LABELS[checks.one_of("labels", labels, _LABELS)]
    header, body = (rows[0], rows[1:]) if by_column else (Row(0, []), rows)
    if not any(row.cells[by_row:] for row in body):
        raise ValueError(
            f"it has no payoffs: row {rows[-1].line}, its last, holds {shown(sheet.delimiter.join(rows[-1].cells))}"
        )
    on_the_right = by_column and not by_row and _names_on_the_right(header, body)
    width = max(len(row.cells) for row in body) - on_the_right
    if by_row and len(header.cells) == width - 1 and _has_no_corner(header):
        header = Row(header.line, ["", *header.cells])  # as R writes it
    if by_column and len(header.cells) < width:
        raise cell_error(header, len(header.cells), "has no label, though there are entries below it")
    corner = header.cells[0] if by_row and by_column else ""
    if labels is None and not note.is_note(corner):
        _refuse_totals(header, body[-1])
    advice = f" (if it belongs to labels, {_CHOOSE})" * (labels is None)
    payoffs = sheet.numbers(body, range(by_row, max(width, len(header.cells))), advice)
    if labels is None and by_column and not note.is_note(corner):
        lookalikes.refuse_long_form(header, payoffs)
    row_names = [label(row.cells[0 if by_row else -1]) for row in body] if by_row or on_the_right else []
    names = [row_names, [label(cell) for cell in header.cells[by_row:]]]
    settings = note.parse(corner, header.line)[1] or {"players": _players(corner)}
    return settings | {"payoffs": payoffs, "action_names": [each if any(each) else None for each in names]}


def rows_of(arguments: dict[str, Any]) -> Iterator[list[str | float]]:
    row_names, column_names = arguments["action_names"]
    yield [note.render("fair_zero_sum", arguments, "payoffs", "action_names"), *map(guarded, column_names)]
    for name, payoffs in zip(row_names, arguments["payoffs"].tolist(), strict=True):
        yield [guarded(name), *payoffs]


def _below_titles(sheet: Sheet) -> list[Row]:
    """The rows from the column labels on, or from the first payoffs if there are no such labels."""

    def is_comment(row: Row) -> bool:
        return _is_prose(row) and sheet.delimiter.join(row.cells).startswith(("# ", "sep="))

    rows = list(itertools.dropwhile(is_comment, sheet.rows)) or sheet.rows
    first = next((index for index, row in enumerate(rows) if not _is_prose(row)), len(rows) - 1)
    start = next((index for index in range(first) if not _is_title(rows[index], rows[index + 1], rows[first])), first)
    return rows[start:]


def _is_title(row: Row, below: Row, numbers: Row) -> bool:
    """Whether a row of words is neither labels nor a damaged row of the table that starts with `numbers`."""
    labelled, width = is_word(numbers.cells[0]), len(numbers.cells)
    touches = below is numbers and below.line == row.line + 1
    if len(row.cells) == 1:
        # It may label a single column, or a row whose payoffs are all missing.
        return not (touches and (width == 1 or (labelled and row.padded)))
    if sum(map(bool, row.cells)) == 1 and below is not numbers and width > 2:
        return True  # a caption over the column labels
    if width - (labelled or is_word(numbers.cells[-1])) <= len(row.cells) <= width:
        return False
    return not touches or any(" " in cell for cell in row.cells)  # a sentence that its commas have split


def _without_remarks(rows: list[Row]) -> list[Row]:
    """The rows without a last column that is headed as remarks and holds no number."""
    last = len(rows[0].cells) - 1
    remarks = (cell for row in rows[1:] for cell in row.cells[last:])
    if last == 0 or rows[0].cells[last].lower() not in _REMARKS or any(map(is_number, remarks)):
        return rows
    return [row._replace(cells=row.cells[:last]) for row in rows]


def _names_on_the_right(header: Row, body: list[Row]) -> bool:
    """Whether a column of words follows the last labelled one."""
    return len(body) > 1 and all(len(row.cells) == len(header.cells) + 1 and is_word(row.cells[-1]) for row in body)


def _is_prose(row: Row) -> bool:
    return all(is_word(cell) for cell in row.cells if cell) and not note.is_note(row.cells[0])


def _labelled(rows: list[Row]) -> tuple[bool, bool]:
    """Whether the rows have labels, and whether the columns do."""
    (corner, *top), below = rows[0].cells, rows[1:]
    side = [row.cells[0] for row in below]
    if note.is_note(corner) or _players(corner):
        return True, True
    if not below:
        return is_word(corner), _is_prose(rows[0])
    named_rows = any(map(is_word, side)) and not any(map(is_number, side))
    numbered_rows, numbered_columns = (_counts(cells, 0) or _counts(cells, 1) for cells in (side, top))
    if corner.lower() in _CORNERS and (named_rows or numbered_rows) and (numbered_columns or _is_prose(rows[0])):
        return True, True
    if not corner:
        # Numbers around an empty corner, as pandas writes them, must not be a small matrix that lacks its first entry.
        as_pandas = min(len(top), len(side)) > 1 and numbered_rows and numbered_columns and top[0] == side[0]
        labelled = named_rows or as_pandas or any(map(is_word, top))
        return labelled, labelled
    if _is_prose(rows[0]):
        return named_rows, True
    decimals = len(below) > 1 and all("." in cell for row in below for cell in row.cells[named_rows:])
    if decimals and top and (numbered_columns if named_rows else _counts(rows[0].cells, 0)):
        raise ValueError(f"row {rows[0].line} counts upwards, so it may be payoffs or the columns' numbers; {_CHOOSE}")
    return named_rows and is_word(corner), False


def _counts(cells: list[str], start: int) -> bool:
    return all(cell == str(count) for cell, count in zip(cells, itertools.count(start)))


def _has_no_corner(header: Row) -> bool:
    return bool(header.cells and header.cells[0]) and not note.is_note(header.cells[0])


def _players(corner: str) -> list[str] | None:
    r"""The names in a corner such as Alice \ Bob."""
    names = [label(name.strip()) for name in corner.split("\\")]
    return names if len(names) == 2 and all(names) else None


def _refuse_totals(header: Row, last: Row) -> None:
    for row, column in ((last, 0), (header, len(header.cells) - 1)):
        if row.cells and row.cells[column].lower().rstrip(":") in _TOTALS:
            problem = f"is {shown(row.cells[column])}, which looks like a summary. Remove it, or if it is an action, "
            raise cell_error(row, column, problem + _CHOOSE)
