"""Tables that would read as a payoff matrix, but as another game than their author meant."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from fair_envs.formats.sheet import Row, Sheet, cell_error, is_number
from fair_envs.formats.text import shown

_PAIR = re.compile(r"[(\[]?(-?[0-9]+(?:\.[0-9]+)?) ?, ?(-?(?!0[0-9])[0-9]+(?:\.[0-9]+)?)[)\]]?")


def refuse_pairs(sheet: Sheet) -> None:
    """Raise if each cell seems to hold both players' payoffs, as 3,3 does in a prisoner's dilemma."""
    last = sheet.rows[-1]
    if len(last.cells) < 2 or not all(map(_PAIR.fullmatch, last.cells[1:])):
        return
    inner = {cell for row in sheet.rows[1:] for cell in row.cells[1:]}  # labels may be numbers
    if any(not _PAIR.fullmatch(cell) and is_number(cell) for cell in inner):
        return
    problem = f"is {shown(last.cells[1])}, which looks like two players' payoffs. Write such a game as .nfg or .json"
    if not any(map(is_number, last.cells[1:])):
        raise cell_error(last, 1, problem)
    counts = Counter(cell for row in sheet.rows for cell in row.cells)
    pairs = {cell: found.groups() for cell in counts if (found := _PAIR.fullmatch(cell))}
    sizes = np.abs(np.array(list(pairs.values()), float)).repeat([counts[cell] for cell in pairs], axis=0)
    first, second = np.sort(sizes, axis=0).T
    # Decimal commas are the rule beside semicolons, so there only the same numbers on both sides raise a doubt.
    is_doubtful = np.array_equal(first, second) if sheet.delimiter == ";" else second[-1] <= 3 * first[-1]
    if is_doubtful and second.any() and sheet.decimal != ",":
        raise cell_error(last, 1, f"{problem}; or if ',' is the decimal mark, pass decimal=','")


def refuse_long_form(header: Row, payoffs: NDArray[np.float64]) -> None:
    """Raise if there is a row for each cell of a matrix: its row, its column and its payoff."""
    if payoffs.shape[1] != 3:
        return
    rows, columns = (len(np.unique(indices)) for indices in payoffs.T[:2])
    if min(rows, columns) > 1 and rows * columns == len(payoffs) == len(np.unique(payoffs[:, :2], axis=0)):
        raise ValueError(
            f"the columns {shown(header.cells[-3])} and {shown(header.cells[-2])} list each pair of their values once, "
            f"so this may be a {rows}x{columns} matrix in long form. Pivot it; or if they are payoffs, pass labels="
        )
