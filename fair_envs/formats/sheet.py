"""Delimited text as people and spreadsheets save it: rows of cells, and the numbers in them."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.formats.text import number, shown

_DELIMITERS = "\t;, "
_SAMPLED_ROWS = 200
_LIKE_THOUSANDS = re.compile(r"(?<![0-9])[1-9][0-9]{0,2}([.,])[0-9]{3}(?![0-9eE])")
_MISSING = re.compile(r"[+-]?(nan|inf|infinity)|n/?a|null|#[a-z/0]+[!?]|#n/a|[-?]+", re.IGNORECASE)
# A spreadsheet would run these as formulas, and lose the spaces, unless an apostrophe comes first.
_FORMULA = r"'*(?:[=+\-@\s]|\Z)"


class Row(NamedTuple):
    #: The line of the file on which the row starts.
    line: int
    #: Without surrounding spaces, and without the empty cells at the end.
    cells: list[str]
    #: Whether it had such empty cells.
    padded: bool = False


def value_of(cell: str) -> float | None:
    """The number in a cell, with either decimal mark."""
    return number(cell.replace(",", "."))


def is_number(cell: str) -> bool:
    return value_of(cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell could be a name: it is neither a number nor what stands for a missing one."""
    return bool(cell) and not is_number(cell) and not _MISSING.fullmatch(cell)


def label(cell: str) -> str:
    """The name in a cell, undoing `guarded`."""
    return unicodedata.normalize("NFC", re.sub(f"^'(?={_FORMULA})", "", cell))


def guarded(name: str) -> str:
    """A name as a cell that spreadsheets take for text."""
    return re.sub(f"^(?={_FORMULA})", "'", name)


def joined(rows: Iterable[Iterable[str | float]], delimiter: str) -> str:
    """Rows as delimited text. Names are quoted, so that nothing in them passes for a delimiter."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def cell_error(row: Row, column: int, problem: str) -> ValueError:
    """Rows and columns count from 1, as in an editor or a spreadsheet."""
    return ValueError(f"row {row.line}, column {column + 1} {problem}")


class Block:
    """The cells in some columns of some rows. Each distinct text is converted once."""

    def __init__(self, rows: Sequence[Row], columns: Sequence[int]) -> None:
        self._rows, self._columns = rows, columns
        last = max(columns)
        for row in rows:
            if len(row.cells) <= last:
                problem = f"is empty: the row ends with {shown(row.cells[-1])}, and the table reaches column {last + 1}"
                raise cell_error(row, len(row.cells), problem)
        self._cells = [row.cells[column] for row in rows for column in columns]
        self.texts = list(dict.fromkeys(self._cells))

    def array(self, values: Mapping[str, float | None], problem: Callable[[str], str]) -> NDArray[np.float64]:
        """Each cell's value. The first that has None is an error, which `problem` words."""
        for text in self.texts:
            if values[text] is None:
                row, column = divmod(self._cells.index(text), len(self._columns))
                raise cell_error(self._rows[row], self._columns[column], problem(text))
        return np.fromiter(map(values.__getitem__, self._cells), float).reshape(len(self._rows), -1)


class Sheet:
    """The rows of a delimited text that are not blank."""

    def __init__(self, text: str, delimiter: str | None = None, decimal: str | None = None) -> None:
        self.decimal = checks.one_of("decimal mark", decimal, (None, ".", ","))
        if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
            raise ValueError(f"delimiter must be one character, not {delimiter!r}")
        stream = io.StringIO(text, newline="")
        self.delimiter = delimiter or _delimiter_of(stream)
        self.rows = list(_rows(stream, self.delimiter))
        if not self.rows:
            raise ValueError("it is empty")

    def numbers(self, rows: Sequence[Row], columns: Sequence[int], advice: str = "") -> NDArray[np.float64]:
        """The numbers in these columns. `advice` follows an error about a cell that may belong to labels."""
        block = Block(rows, columns)
        values = {text: value_of(text) for text in block.texts}
        doubtful = self._doubtful([text for text, value in values.items() if value is not None])

        def problem(text: str) -> str:
            if text in doubtful:
                mark = repr("," if "," in text else ".")
                return f"is {shown(text)}. If {mark} is the decimal mark, pass decimal={mark}; if not, remove it"
            if is_number(re.sub(r"[.,'\s](?=[0-9]{3})", "", text)):
                return f"is {shown(text)}; write numbers without thousands separators"
            on_edge = text == rows[0].cells[0] or (is_word(text) and text in rows[0].cells)
            return f"is {shown(text) if text else 'empty'}, and a finite number is needed{advice * on_edge}"

        return block.array(values | dict.fromkeys(doubtful), problem)

    def _doubtful(self, cells: list[str]) -> set[str]:
        """Those such as 1,234 whose mark may separate thousands, going by the other cells or else the delimiter."""
        suspects = {cell: found[1] for cell in cells if (found := _LIKE_THOUSANDS.search(cell))}
        if not suspects:
            return set()
        marks = {mark for mark in ".," if any(mark in cell and cell not in suspects for cell in cells)}
        trusted = self.decimal or "".join(marks) or ("," if self.delimiter == ";" else ".")
        return {cell for cell, mark in suspects.items() if mark != trusted}


def _rows(stream: io.StringIO, delimiter: str) -> Iterator[Row]:
    stream.seek(0)
    reader, line = csv.reader(stream, delimiter=delimiter, skipinitialspace=True), 1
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


def _delimiter_of(stream: io.StringIO) -> str:
    """The first delimiter that finds numbers in most of the rows where any does.

    `csv.Sniffer` takes the comma in 0,5;0,25 for the delimiter, so the numbers decide.
    """
    counts = {each: _numeric_rows(stream, each) for each in _DELIMITERS}
    return next((each for each, count in counts.items() if 2 * count > max(counts.values())), ",")


def _numeric_rows(stream: io.StringIO, delimiter: str) -> int:
    try:
        sample = [row.cells for row in itertools.islice(_rows(stream, delimiter), _SAMPLED_ROWS)]
    except ValueError:
        return 0
    # A tab after each comma is only spacing.
    return sum(any(map(is_number, cells[1:])) and not cells[0].endswith((",", ";")) for cells in sample)
