"""Delimited text as people and spreadsheets save it: rows of cells, and the numbers in them."""

import contextlib
import csv
import functools
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.formats.text import Numbers, number, shown

_DELIMITERS, _SAMPLED_ROWS = "\t;, ", 200
_LIKE_THOUSANDS = re.compile(r"(?<![0-9])[1-9][0-9]{0,2}([.,])[0-9]{3}(?![0-9eE])")
_GAP = re.compile(r"|nan|<?n/?a>?|null|#[a-z/0]+[!?]|#n/a|[-?\u2010-\u2015\u2212]+", re.IGNORECASE)
# A spreadsheet would run these as formulas, and lose the spaces, unless an apostrophe comes first.
_FORMULA = r"'*(?:[=+\-@\s]|\Z)"
_lines = functools.partial(io.TextIOWrapper, encoding="utf-8", newline="")  # StringIO takes four bytes a character


class Row(NamedTuple):
    line: int  # of the file, on which the row starts
    cells: list[str]  # without surrounding spaces, and without the empty cells at the end
    padded: bool = False  # whether it had such empty cells

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def error(self, column: int, problem: str) -> ValueError:
        cell = shown(self.at(column)) if self.at(column) else "empty"
        return ValueError(f"row {self.line}, column {column + 1} is {cell}{problem}")


def value_of(cell: str) -> float | None:
    """The number in a cell, with either decimal mark."""
    return number(cell.replace(",", "."))


def is_number(cell: str) -> bool:
    return value_of(cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell could be a name: it is neither a number nor what stands for a missing one."""
    return not (is_number(cell) or _GAP.fullmatch(cell) or cell.lower().lstrip("+-") in ("inf", "infinity"))


def label(cell: str) -> str:
    """The name in a cell, undoing `guarded`."""
    return unicodedata.normalize("NFC", re.sub(f"^'(?={_FORMULA})", "", cell))


def guarded(name: str) -> str:
    """A name as a cell that spreadsheets take for text."""
    return re.sub(f"^(?={_FORMULA})", "'", name)


class Sheet:
    """The rows of a delimited text that are not blank. `head` holds the first few, and `missing` fills gaps."""

    def __init__(self, text: str, delimiter: str | None, decimal: str | None, missing: float | None) -> None:
        if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
            raise ValueError(f"delimiter must be one character, not {delimiter!r}")
        self.decimal = checks.one_of("decimal mark", decimal, (None, ".", ","))
        self.missing = None if missing is None else checks.real("missing", missing)
        self._data, self._marks = text.encode(), set[str]()
        # csv.Sniffer takes the comma in 0,5;0,25 for the delimiter, so take the first that finds most rows' numbers.
        counts = {each: self._numeric_rows(each) for each in _DELIMITERS}
        self.delimiter = delimiter or next((each for each in counts if 2 * counts[each] > max(counts.values())), ",")
        self.head = list(itertools.islice(self.rows(), _SAMPLED_ROWS))
        if not self.head:
            raise ValueError("it is empty")

    def rows(self, delimiter: str = "") -> Iterator[Row]:
        lines, line = _lines(io.BytesIO(self._data)), 1
        reader = csv.reader(lines, delimiter=delimiter or self.delimiter, skipinitialspace=True)
        try:
            for fields in reader:
                cells = list(map(str.strip, fields))
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield Row(line, cells, len(cells) < len(fields))
                line = reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"row {line} cannot be read; is a quote left open? ({error})") from None

    def numbers(self, rows: Sequence[Row], columns: Sequence[int]) -> Numbers:
        """NaN stands for other cells, and for those such as 1,234 whose mark may separate thousands."""
        cells = {row.at(column) for row in rows for column in columns}
        suspects = {cell: found[1] for cell in cells if (found := _LIKE_THOUSANDS.search(cell))}
        self._marks |= {m for m in ".," if any(m in c and c not in suspects and is_number(c) for c in cells)}
        self._mark = self.decimal or "".join(self._marks) or ("," if self.delimiter == ";" else ".")
        values = {cell: value_of(cell) for cell in cells if suspects.get(cell, self._mark) == self._mark}
        return np.array([[values.get(row.at(column)) for column in columns] for row in rows], float)

    def filled(self, values: Numbers, rows: Sequence[Row], columns: Sequence[int], advice: str = "") -> Numbers:
        """Put `missing` in the gaps among `numbers`. Any other NaN is an error, with `advice` if it may be a label."""
        for index, place in np.argwhere(np.isnan(values)).tolist():
            row, column = rows[index], columns[place]
            cell, problem = row.at(column), ", and a finite number is needed"
            if is_number(cell):
                mark = repr("," if "," in cell else ".")
                problem = f". If {mark} is the decimal mark, pass decimal={mark}; if not, remove it"
            elif is_number(re.sub(r"[.,'\s](?=[0-9]{3})", "", cell)):
                problem = "; write numbers without thousands separators"
            elif _GAP.fullmatch(cell):
                problem += ". To fill every gap with a number, pass it as missing="
            if self.missing is None or not _GAP.fullmatch(cell):
                raise row.error(column, problem + advice * (column == 0 or (index == 0 and is_word(cell))))
        return np.nan_to_num(values, nan=self.missing or 0)

    def plain_table(self, sample: list[Row], columns: list[int], readers: dict[int, Any]) -> Numbers:
        """The quick way from `sample` to the end, if `columns` are full of plain decimals. If not, it is empty."""
        self.numbers(sample, columns)  # to learn the decimal mark
        data = self._data.translate(bytes.maketrans(b".,", b",.")) if self._mark == "," else self._data
        layout: Any = {"delimiter": self.delimiter.strip(" ") or None, "quotechar": '"', "comments": None, "ndmin": 2}
        with contextlib.suppress(ValueError, TypeError):
            return np.loadtxt(_lines(io.BytesIO(data)), converters=readers, skiprows=sample[0].line - 1, **layout)
        return np.zeros((0, 0))

    def _numeric_rows(self, delimiter: str) -> int:
        with contextlib.suppress(ValueError):
            sample = [row.cells for row in itertools.islice(self.rows(delimiter), _SAMPLED_ROWS)]
            # A tab after each comma is only spacing.
            return sum(any(map(is_number, cells[1:])) and not cells[0].endswith((",", ";")) for cells in sample)
        return 0
