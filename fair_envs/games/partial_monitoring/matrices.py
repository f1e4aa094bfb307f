"""Reading a loss matrix, which may be exact, and a feedback matrix, whose symbols may be any strings or numbers."""

import math
import numbers
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.game import Scale, scale_for

MAX_CELLS = 250_000
MAX_SIGNALS = 4_000_000  # actions x distinct symbols
_EXPONENT = re.compile(r"e([+-]?[\d_]+)", re.IGNORECASE)

type Codes = NDArray[np.int64]
#: Rows of plain values, which can be hashed and written as JSON.
type Plain = tuple[tuple[Any, ...], ...]


class Loss(NamedTuple):
    """A loss matrix. `given` holds integers and strings such as "1/3" if it is exact, and floats if not."""

    given: Plain
    floats: Numbers
    is_exact: bool

    def standard(self, pinned: tuple[float, float] | None) -> tuple[Scale, Numbers]:
        """The map from [0, 1] to the user's units, and the loss that it maps to this one."""
        offset, unit = map(float, scale_for(self.floats.min(), self.floats.max(), 0, 1, pinned))
        excess = self.floats - offset
        if self.is_exact and offset:  # floats may have rounded away the differences between large losses
            exact = np.vectorize(Fraction, otypes=[object])(np.array(self.given, object))
            excess = (exact - (Fraction(offset) if pinned else exact.min())).astype(np.float64)
            unit = unit if pinned else float(excess.max()) or 1.0
        return Scale(offset, unit), checks.frozen(np.clip(excess / unit, 0, 1))


def number(name: str, entry: Any) -> Fraction | float:
    """A float as it is; an integer, a fraction, a decimal or a string such as "1/3" as a Fraction."""
    try:
        if isinstance(entry, str | Decimal) and all(abs(int(power)) < 1000 for power in _EXPONENT.findall(str(entry))):
            value: Fraction | float = Fraction(str(entry))
        elif isinstance(entry, numbers.Integral | np.bool_):
            value = Fraction(int(entry))
        elif isinstance(entry, numbers.Real):
            value = entry if isinstance(entry, Fraction) else float(entry)
        else:
            value = math.nan
        if math.isfinite(value):
            return value
    except ValueError, ArithmeticError:
        pass
    raise ValueError(f"{name} is {checks.shown(entry)}; it must be a finite number, or a string such as '1/3'")


def _symbol(name: str, entry: Any) -> str | int | float:
    if isinstance(entry, str):
        return str(entry)
    if not isinstance(entry, numbers.Real | Decimal | np.bool_) or entry != entry or abs(entry) == math.inf:
        raise ValueError(f"{name} is {entry!r}; a symbol must be a string or a finite number")
    value = number(name, entry)
    return int(value) if value % 1 == 0 else float(value) if float(value) == value else str(value)


def _entries(name: str, matrix: Any, read: Callable[[str, Any], Any]) -> list[list[Any]]:
    cells = np.asarray(matrix, dtype=object)
    if cells.ndim == 1 and len(cells) and any(isinstance(row, list | tuple | np.ndarray) for row in cells):
        checks.table(name, matrix, 2)  # says which row is ragged
    checks.table(name, np.broadcast_to(0, cells.shape), 2, MAX_CELLS)
    return [[read(f"{name}[{a}, {i}]", entry) for i, entry in enumerate(row)] for a, row in enumerate(cells.tolist())]


def _axes(matrix: Any) -> tuple[list[Any] | None, ...]:
    """A data frame's row and column labels. An axis that just counts from 0 has none, nor has any other matrix."""
    axes = [list(axis) for axis in matrix.axes] if hasattr(matrix, "columns") and hasattr(matrix, "axes") else [[], []]
    return tuple(None if axis == list(range(len(axis))) else axis for axis in axes)


def aligned(loss: Any, feedback: Any) -> tuple[Any, list[Any]]:
    """The feedback in the order of the loss, where both are labelled, and the labels of the actions and outcomes."""
    names = []
    for axis, (ours, theirs) in enumerate(zip(_axes(loss), _axes(feedback), strict=True)):
        if ours and theirs and ours != theirs:
            if set(ours) != set(theirs) or not len(set(ours)) == len(ours) == len(theirs):
                kind = ("rows", "columns")[axis]
                raise ValueError(f"the {kind} of loss are {ours}, and those of feedback {theirs}; they must agree")
            feedback = feedback.reindex(ours, axis=axis)
        names.append(ours or theirs)
    return feedback, names


def read_loss(matrix: Any) -> Loss:
    """One float among the entries makes them all floats."""
    rows = _entries("loss", matrix, number)
    floats = checks.frozen(np.array(rows, np.float64))
    if any(isinstance(entry, float) for row in rows for entry in row):
        return Loss(tuple(map(tuple, floats.tolist())), floats, is_exact=False)
    given = tuple(tuple(entry.numerator if entry.denominator == 1 else str(entry) for entry in row) for row in rows)
    return Loss(given, floats, is_exact=True)


def read_feedback(matrix: Any, shape: tuple[int, ...]) -> tuple[Plain, tuple[Any, ...], Codes]:
    """The symbols as plain values, the distinct ones (numbers in order, then strings), and each entry's code."""
    rows = _entries("feedback", matrix, _symbol)
    if (len(rows), len(rows[0])) != shape:
        raise ValueError(f"feedback has shape {len(rows), len(rows[0])} and loss has shape {shape}; they must agree")
    alphabet = sorted({entry for row in rows for entry in row}, key=lambda entry: (isinstance(entry, str), entry))
    checks.whole("actions x distinct symbols", len(rows) * len(alphabet), most=MAX_SIGNALS)
    code = {entry: index for index, entry in enumerate(alphabet)}
    codes = np.array([[code[entry] for entry in row] for row in rows], np.int64)
    return tuple(map(tuple, rows)), tuple(alphabet), checks.frozen(codes)
