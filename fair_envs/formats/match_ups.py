"""Tables whose rows and columns have the same labels, and tables with a row for each pairing."""

import re
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.formats.sheet import FILL_GAPS, Row, Sheet, is_number, is_word, label
from fair_envs.formats.text import Numbers

MAX_CELLS = 25 * 10**6
_USE_OPPOSITES = "If opposite cells add up to a constant, as win rates do, pass it as constant_sum="
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|avg|overall)[:.]?")


def _column_order(payoffs: Numbers, names: list[list[str]]) -> list[int] | None:
    """For each row, the column of the same name, or else of the same number. None unless the table is square."""
    rows, columns = ([name.casefold() for name in each] for each in names)
    order = [*map(columns.index, rows)] if sorted({*rows}) == sorted(columns) else list(range(payoffs.shape[1]))
    return order if payoffs.shape == (len(order),) * 2 else None


def fill_diagonal(payoffs: Numbers, names: list[list[str]]) -> None:
    """Give an empty diagonal half the constant, if the rest is constant-sum but for rounding in its last digit."""
    if (order := _column_order(payoffs, names)) is None or not np.isnan((square := payoffs[:, order]).diagonal()).all():
        return
    known, sums = (each[~np.isnan(each)] for each in (square, square + square.T))
    digit = next((10.0**-places for places in range(9) if np.allclose(known, known.round(places), 0, 1e-12)), 1e-9)
    is_shown = len(sums) > 2 or (len(sums) == 2 and round(sums[0], 9) in (0, 1, 100))  # one pair proves little
    if is_shown and np.allclose(sums, np.median(sums), 1e-9, min(1.001 * digit, np.ptp(known) / 20)):
        payoffs[np.arange(len(order)), order] = float(f"{np.median(sums):.12g}") / 2


def fill_from_opposites(payoffs: Numbers, names: list[list[str]], gaps: Any, constant_sum: float | None) -> str:
    """Fill the diagonal, and given `constant_sum` the cells of the mask `gaps`. Gives advice on any that remain."""
    order, (rows, columns) = _column_order(payoffs, names), ({name.casefold() for name in each} for each in names)
    order = None if any(rows) and any(columns) and rows != columns else order
    if constant_sum is None:
        fill_diagonal(payoffs, names)
        return f"{_USE_OPPOSITES}. {FILL_GAPS}" if order else FILL_GAPS
    if order is None:
        raise ValueError("constant_sum needs the same actions in the rows and the columns")
    square = payoffs[:, order]
    np.fill_diagonal(square, np.nan_to_num(square.diagonal(), nan=constant_sum / 2))
    payoffs[:, order] = np.where(gaps[:, order], constant_sum - square.T, square)
    return FILL_GAPS


def is_summary(lines: Numbers, names: list[str], across: list[str], edge: int) -> bool:
    """Whether the line at an edge seems to be no action, by its name and those `across` from it, or by its numbers."""
    own, others = ({name.casefold() for name in each if is_word(name)} for each in (names, across))
    lines = lines[:, ~np.isnan(lines).any(axis=0)]
    name, line, rest = names[edge].casefold(), lines[edge], np.delete(lines, edge, axis=0)
    if _SUMMARY.fullmatch(name) or (name not in others and len(own & others) > (1 if others < own else 2)):
        return True
    if name in others or min(lines.shape) < 3 or np.ptp(line) == 0:
        return False
    rounding = 0.02 * np.median(np.ptp(rest, axis=0))
    return any(np.allclose(line, summary, 0, rounding) for summary in (rest.sum(axis=0), rest.mean(axis=0)))


def pivoted(sheet: Sheet, body: list[Row], named: list[int], column: int) -> dict[str, object]:
    """The payoffs in `column` and the labels, from rows that name a pair in the two `named` columns."""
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
    advice = fill_from_opposites(payoffs, names, np.isnan(payoffs), sheet.constant_sum)
    if np.isnan(payoffs).any() and sheet.missing is None:
        a, b = (each[index] for each, index in zip(names, np.argwhere(np.isnan(payoffs))[0], strict=True))
        raise ValueError(f"no row has a payoff for {a!r} against {b!r}. {advice}")
    return {"payoffs": np.nan_to_num(payoffs, nan=sheet.missing or 0), "action_names": names}
