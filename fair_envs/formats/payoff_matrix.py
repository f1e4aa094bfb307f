"""A payoff matrix in a sheet. Where the layout leaves a doubt about what is a payoff, the error asks for `labels`."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.formats import match_ups, note
from fair_envs.formats.gaps import Gaps
from fair_envs.formats.match_ups import key
from fair_envs.formats.sheet import Row, Sheet, guarded, is_gap, is_number, is_word, label
from fair_envs.formats.text import Numbers

_LABELS = (None, "none", "rows", "columns", "both", "shared", "long")
_CHOOSE = "say what is labelled with labels='both', 'rows', 'columns' or 'none'"
_CORNERS = {"row", "rows", "row/column", "row/col", "action", "strategy", "id", "index", "price", "unnamed: 0"}
_REMARKS = {"note", "notes", "remark", "remarks", "comment", "comments", "description"}
_PAIR = re.compile(r"[(\[]?(-?[0-9]+(?:\.[0-9]+)?) ?, ?(-?(?!0[0-9])[0-9]+(?:\.[0-9]+)?)[)\]]?")


def parse(sheet: Sheet, labels: str | None, payoff_column: str | None) -> dict[str, Any]:
    rows = _below_titles(list(sheet.rows()), sheet.delimiter)
    checks.whole("rows x columns", len(rows) * (width := max(len(r.cells) for r in rows)), most=match_ups.MAX_CELLS)
    _refuse_pairs(sheet, rows)
    if rows[0].at(width - 1).lower() in _REMARKS and not any(is_number(row.at(width - 1)) for row in rows):
        rows, width = [row._replace(cells=row.cells[: width - 1] or [""]) for row in rows], width - 1
    named = [column for column in range(width) if _is_names(rows[1:], column)][:2]
    is_long = len(named) == 2 and len({row.at(named[0]) for row in rows}) < len(rows)
    if checks.one_of("labels", labels, _LABELS) == "long" or (is_long and labels is None):
        return _long_form(sheet, rows, width, named, payoff_column)
    side, is_headed = _layout(rows, width, labels)
    header, body = (rows[0], rows[1:]) if is_headed else (Row(0, []), rows)
    if side == 0 and len(header.cells) == width - 1 and header.at(0) and not note.is_note(header.at(0)):
        header = Row(header.line, ["", *header.cells])  # as R writes it
    beside = range(2, width) if side == 1 < width - 1 else (column for column in range(width) if column != side)
    columns = [column for column in beside if not is_headed or any(row.at(column) for row in rows)]  # not spacers
    if labels == "shared":
        shared = {key(row.at(side or 0)) for row in body} & {key(header.at(each)) for each in columns}
        body = [row for row in body if key(row.at(side or 0)) in shared]
        columns = [column for column in columns if key(header.at(column)) in shared]
    if not body or not columns:
        raise ValueError(f"it has no payoffs{' under shared labels' * (labels == 'shared')} up to row {rows[-1].line}")
    corner, own = ("", []) if side is None else (header.at(side), [label(row.at(side)) for row in body])
    if is_headed and columns[-1] >= len(header.cells):
        raise header.error(len(header.cells), ", though there are entries below it")
    names = [own, [label(header.at(column)) for column in columns]]
    blank = np.isnan(payoffs := sheet.numbers(body, columns))
    blank[blank] = [is_gap(body[row].at(columns[place])) for row, place in np.argwhere(blank).tolist()]
    (gaps := Gaps(payoffs, names, sheet.fillers, blank)).fill_from_opposites()
    if labels is None and not note.is_note(corner):
        _refuse_lookalikes(payoffs, names, header, body, columns, side or 0)
    doubt = f" (if it belongs to labels, {_CHOOSE})" * (labels is None)
    sheet.filled(np.where(gaps.are_blank, 0, payoffs), body, columns, doubt)  # raises for any bad cell
    gaps.fill_rest(lambda row, place: f"{body[row].error(columns[place], doubt * (columns[place] == 0))}: ")
    settings = note.parse(corner, header.line)[1] or {"players": _players(corner)}
    return settings | {"payoffs": payoffs, "action_names": [each if any(each) else None for each in names]}


def rows_of(arguments: dict[str, Any]) -> Iterator[list[str | float]]:
    row_names, column_names = arguments["action_names"]
    yield [note.render("fair_zero_sum", arguments, "payoffs", "action_names"), *map(guarded, column_names)]
    yield from ([guarded(name), *row] for name, row in zip(row_names, arguments["payoffs"].tolist(), strict=True))


def _long_form(sheet: Sheet, rows: list[Row], width: int, named: list[int], chosen: str | None) -> dict[str, Any]:
    header, body = (rows[0], rows[1:]) if _is_prose(rows[0]) else (Row(0, []), rows)
    first = int(width > 3 and _counts([row.at(0) for row in body]))  # pass over row numbers
    named = named if len(named) == 2 else [first, first + 1]
    named = named[::-1] if re.match(r"(?i)against|opp|vs\b|versus", header.at(named[0])) else named
    known = {label(header.at(each)) or str(each + 1): each for each in range(first, width) if each not in named}
    if not body or (len(known) != 1 and chosen is None):
        raise ValueError(f"each row must be a pairing with one payoff. Pass payoff_column= with one of {list(known)}")
    column = known[checks.one_of("column", str(chosen or min(known)), known)]
    payoffs, names = match_ups.pivoted(sheet, body, named, column)
    (gaps := Gaps(payoffs, names, sheet.fillers)).fill_from_opposites()
    gaps.fill_rest()
    return {"payoffs": payoffs, "action_names": names}


def _below_titles(rows: list[Row], delimiter: str) -> list[Row]:
    """The rows from the first that is the column labels, payoffs, or a damaged row of them."""
    first = next((index for index, row in enumerate(rows) if not _is_prose(row)), len(rows) - 1)
    numbers, widest = rows[first].cells, max(len(row.cells) for row in rows[first:])
    for index, row in enumerate(rows[:first]):
        touches = index + 1 == first and rows[first].line == row.line + 1
        if len(row.cells) == 1:  # it may label a single column, or a row whose payoffs are all missing
            is_title = not (touches and (len(numbers) == 1 or (is_word(numbers[0]) and row.padded)))
        else:
            fits = len(numbers) - any(map(is_word, numbers)) <= len(row.cells) <= widest
            is_caption = sum(map(bool, row.cells)) == 1 and index + 1 < first and len(numbers) > 2
            is_sentence = not touches or any(" " in cell for cell in row.cells)  # that its commas have split
            is_title = is_caption or (is_sentence and not fits and key(numbers[0]) not in map(key, row.cells))
        if not (is_title or delimiter.join(row.cells).startswith(("# ", "sep="))):
            return rows[index:]
    return rows[first:]


def _layout(rows: list[Row], width: int, labels: str | None) -> tuple[int | None, bool]:
    """The column of the rows' labels, if they have any, and whether the columns have labels."""
    (corner, *top), side, is_headed = rows[0].cells, [row.cells[0] for row in rows[1:]], _is_prose(rows[0])
    if labels in ("none", "rows", "columns", "both"):
        return 0 if labels in ("rows", "both") else None, labels in ("columns", "both")
    if note.is_note(corner) or _players(corner):
        return 0, True
    if not side or (any(map(is_word, side)) and not any(map(is_number, side))):
        is_headed |= bool(side) and (not corner or (corner.lower() in _CORNERS and _counts(top)))
        return 0 if is_word(corner) or (side and is_headed) else None, is_headed
    if (not any(side) or _counts([row.at(0) for row in rows[is_headed:]])) and _is_names(rows[is_headed:], 1):
        return 1, is_headed
    if _is_names(rows[is_headed:], width - 1):
        return width - 1, is_headed
    # Numbers around the corner, as pandas writes them, must not be a matrix that lacks its first entry or its diagonal.
    is_framed = min(len(top), len(side)) > 1 and (top == side or (_counts(top) and _counts(side) and top[0] == side[0]))
    is_marked = corner.lower() in _CORNERS and len(set(side)) == len(side) and (is_headed or _counts(top))
    if is_marked or (is_framed and not is_number(corner) and rows[1].at(1)) or (not corner and any(map(is_word, top))):
        return 0, True
    return None, is_headed


def _is_prose(row: Row) -> bool:
    return all(is_word(cell) for cell in row.cells if cell) and not note.is_note(row.cells[0])


def _is_names(body: list[Row], column: int) -> bool:
    return len(body) > 1 and all(is_word(row.at(column)) and any(map(str.isalpha, row.at(column))) for row in body)


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(start + index) for index in range(len(cells))] for start in (0, 1))


def _players(corner: str) -> list[str] | None:
    r"""The names in a corner such as Alice \ Bob."""
    names = [label(name.strip()) for name in corner.split("\\")]
    return names if len(names) == 2 and all(names) else None


def _refuse_pairs(sheet: Sheet, rows: list[Row]) -> None:
    """Raise if each cell seems to hold both players' payoffs, as 3,3 does in a prisoner's dilemma."""
    last, inner = rows[-1].cells[1:], (cell for row in rows[1:] for cell in row.cells[1:])
    if not last or not all(map(_PAIR.fullmatch, last)) or any(is_number(c) and not _PAIR.fullmatch(c) for c in inner):
        return
    pairs = [found.groups() for row in rows for cell in row.cells if (found := _PAIR.fullmatch(cell))]
    first, second = np.sort(np.abs(np.array(pairs, float)), axis=0).T
    # Decimal commas are the rule beside semicolons, so there only the same numbers on both sides raise a doubt.
    is_doubtful = np.array_equal(first, second) if sheet.delimiter == ";" else second[-1] <= 3 * first[-1]
    if not any(map(is_number, last)) or (is_doubtful and second.any() and sheet.decimal != ","):
        fixes = "Write such a game as .nfg or .json; or if ',' is the decimal mark, pass decimal=','"
        raise rows[-1].error(1, f", which looks like two players' payoffs. {fixes}")


def _refuse_lookalikes(
    payoffs: Numbers, names: list[list[str]], header: Row, body: list[Row], columns: list[int], side: int
) -> None:
    """Raise if a row or a column at an edge may hold something other than an action's payoffs."""
    for axis, edge in ((1, 0), (1, -1), (0, 0), (0, -1)):
        lines, (row, column) = payoffs.swapaxes(0, axis), (header, columns[edge]) if axis else (body[edge], side)
        if any(names[axis]) and match_ups.is_summary(lines, names[axis], names[1 - axis], edge):
            fixes = "remove it, or pass labels='shared' to keep what labels both a row and a column"
            spelling = "spell it alike on both sides, or " * (len(body) == len(columns) and all(map(any, names)))
            raise row.error(
                column, f", which may be no action. If it is none, {fixes}; if it is one, {spelling}{_CHOOSE}"
            )
        if edge == 0 and not any(names[1 - axis]) and _is_scale(lines, any(names[axis])):
            raise body[0].error(columns[0], f", and its {('row', 'column')[axis]} may be labels or payoffs; {_CHOOSE}")
    first, second, pairs = (len(np.unique(payoffs[:, part], axis=0)) for part in (slice(1), slice(1, 2), slice(2)))
    if header.cells and len(columns) == 3 and min(first, second) > 1 and first * second == pairs == len(body):
        raise header.error(columns[0], f", and may number the rows in long form. Pass labels='long', or {_CHOOSE}")


def _is_scale(lines: Numbers, is_named: bool) -> bool:
    """Whether the first line could be counters or prices: round numbers in order, and unlike the other lines."""
    first, rest, steps = lines[0], lines[1:], np.diff(lines)
    if rest.size < 4 - (len(first) > 2) or abs(np.sign(steps[0]).sum()) < max(1, len(first) - 1):
        return False
    is_far = max(first.min() - rest.max(), rest.min() - first.max()) > 3 * np.ptp(rest) > 0
    is_only_whole = not (first % 1).any() and first.tolist() != [1, 0] and np.mean(rest % 1 != 0) > 0.7
    is_even = len(first) > 2 and np.allclose(steps[0], steps[0, 0]) and not np.allclose(steps, steps[:, :1])
    is_regular = 0 <= first[0] < first[1] and (is_even or (is_named and len(first) > 4 and (steps < 0).any()))
    return bool(np.array_equal(first, first.round(4)) and (is_far or is_only_whole or is_regular))
