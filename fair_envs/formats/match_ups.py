"""Tables whose rows and columns have the same labels, and tables with a row for each pairing."""

import re
from collections.abc import Sequence

import numpy as np

from fair_envs import checks
from fair_envs.formats.sheet import Row, Sheet, is_number, is_word, label
from fair_envs.formats.text import Numbers

MAX_CELLS = 25 * 10**6
_VERSUS = re.compile(r"^(?:(?:vs?|versus|against)[.:_ ]+)+(?=.)")
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|avg|overall)[:.]?")


def key(name: str) -> str:
    """What a row and a column of the same action share, as "Jund" and "vs jund" do."""
    return _VERSUS.sub("", " ".join(name.casefold().split()))


def column_order(shape: Sequence[int], names: Sequence[Sequence[str]]) -> list[int] | None:
    """For each row the column of the same action, or None if the sides differ. Without names, places must do."""
    if shape[0] != shape[1]:
        return None
    if not all(map(any, names)) or list(names[0]) == list(names[1]):
        return list(range(shape[0]))
    places = {key(name): place for place, name in enumerate(names[1])}
    order = [places.get(key(name), -1) for name in names[0]]
    return order if sorted(order) == list(range(shape[0])) else None


def is_summary(lines: Numbers, names: list[str], across: list[str], edge: int) -> bool:
    """Whether the line at an edge seems to be no action, by its name and those `across` from it, or by its numbers."""
    own, others = ({key(name) for name in each if is_word(name)} for each in (names, across))
    lines = lines[:, ~np.isnan(lines).any(axis=0)]
    name, line, rest = key(names[edge]), lines[edge], np.delete(lines, edge, axis=0)
    if _SUMMARY.fullmatch(name) or (name not in others and len(own & others) > (1 if others < own else 2)):
        return True
    if name in others or min(lines.shape) < 3 or np.ptp(line) == 0:
        return False
    rounding = 0.02 * np.median(np.ptp(rest, axis=0))
    return any(np.allclose(line, summary, 0, rounding) for summary in (rest.sum(axis=0), rest.mean(axis=0)))


def pivoted(sheet: Sheet, body: list[Row], named: list[int], column: int) -> tuple[Numbers, list[list[str]]]:
    """The payoffs in `column`, or NaN, and the labels, from rows that name a pair in the two `named` columns."""
    pairs: dict[tuple[str, str], Row] = {}
    for row in body:
        if (first := pairs.setdefault((label(row.at(named[0])), label(row.at(named[1]))), row)) is not row:
            raise row.error(named[0], f", and its pairing repeats that of row {first.line}")
    rows, columns = (dict.fromkeys(each) for each in zip(*pairs, strict=True))
    is_square = rows == columns or (rows.keys() & columns and len(pairs) < len(rows) * len(columns))
    names = [list(rows | columns)] * 2 if is_square else [list(rows), list(columns)]
    checks.whole("rows x columns", len(names[0]) * len(names[1]), most=MAX_CELLS)
    payoffs = np.full((len(names[0]), len(names[1])), np.nan)
    given = {pair: row for pair, row in pairs.items() if is_number(row.at(column)) or is_word(row.at(column))}
    values = sheet.filled(sheet.numbers([*given.values()], [column]), [*given.values()], [column])
    places = [{name: index for index, name in enumerate(each)} for each in names]
    payoffs[[places[0][a] for a, _ in given], [places[1][b] for _, b in given]] = values.ravel()
    return payoffs, names
