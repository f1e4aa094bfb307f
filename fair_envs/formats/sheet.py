"""Delimited text as people and spreadsheets save it: rows of cells, and the numbers in them."""

import contextlib
import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.formats.text import Numbers, excerpt, number

FILL_GAPS = "To fill every gap with a number, pass it as missing="
_DELIMITERS, _SAMPLED_ROWS = "\t;, ", 200
_THOUSANDS = re.compile(r"(?<![0-9])[1-9][0-9]{0,2}([.,])[0-9]{3}(?![0-9eE])")
_GAP = re.compile(r"|nan|<?n/?a>?|null|#[a-z/0]+[!?]|#n/a|[-?\u2010-\u2015\u2212]+", re.IGNORECASE)
# A spreadsheet would run these as formulas, and lose the spaces, unless an apostrophe comes first.
_FORMULA = r"'*(?:[=+\-@\s]|\Z)"


class Row(NamedTuple):
    line: int  # of the file, on which the row starts
    cells: list[str]  # without surrounding spaces, and without the empty cells at the end
    padded: bool = False  # whether it had such empty cells

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def error(self, column: int, problem: str) -> ValueError:
        cell = excerpt(self.at(column)) if self.at(column) else "empty"
        return ValueError(f"row {self.line}, column {column + 1} is {cell}{problem}")


def value_of(cell: str) -> float | None:
    """The number in a cell, with either decimal mark."""
    return number(cell.replace(",", "."))


def is_number(cell: str) -> bool:
    return value_of(cell) is not None


def is_gap(cell: str) -> bool:
    """Whether a cell is empty, or stands for a missing number."""
    return bool(_GAP.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Whether a cell could be a name: it is neither a number nor what stands for a missing one."""
    return not (is_number(cell) or is_gap(cell) or cell.lower().lstrip("+-") in ("inf", "infinity"))


def label(cell: str) -> str:
    """The name in a cell, undoing `guarded`."""
    return unicodedata.normalize("NFC", re.sub(f"^'(?={_FORMULA})", "", cell))


def guarded(name: str) -> str:
    """A name as a cell that spreadsheets take for text."""
    return re.sub(f"^(?={_FORMULA})", "'", name)


def _filler(name: str, given: float | str | None) -> float | None:
    value = value_of(given) if isinstance(given, str) and is_number(given) else given
    return None if value is None else checks.real(name, value)


class Fillers:
    """What fills gaps: `missing` and `constant_sum`, given as numbers or spelled as cells are."""

    def __init__(self, missing: float | str | None = None, constant_sum: float | str | None = None) -> None:
        self._given = {"missing": missing, "constant_sum": constant_sum}
        self.missing, self.constant_sum = (_filler(name, given) for name, given in self._given.items())
        self.are_percentages = False

    def among_percentages(self) -> None:
        self.are_percentages = True
        for name, given in self._given.items():
            if abs(value := getattr(self, name) or 0) > 1 and not str(given).endswith("%"):
                raise ValueError(f"among percentages, {name}={value:g} is {100 * value:g}%; write {name}='{value:g}%'")


class Sheet:
    """The rows of a delimited text that are not blank. `head` holds the first few."""

    def __init__(self, text: str, delimiter: str | None, decimal: str | None, fillers: Fillers) -> None:
        if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
            raise ValueError(f"delimiter must be one character, not {delimiter!r}")
        self.decimal = checks.one_of("decimal mark", decimal, (None, ".", ","))
        self.fillers = fillers
        self._data, self._marks = text.encode(), set[str]()
        # csv.Sniffer takes the comma in 0,5;0,25 for the delimiter, so take the first that finds most rows' numbers.
        counts = {each: self._numeric_rows(each) for each in _DELIMITERS}
        self.delimiter = delimiter or next((each for each in counts if 2 * counts[each] > max(counts.values())), ",")
        self.head = list(islice(self.rows(), _SAMPLED_ROWS))
        if not self.head:
            raise ValueError("it is empty")

    def rows(self, delimiter: str = "") -> Iterator[Row]:
        reader, line = csv.reader(self._lines(), delimiter=delimiter or self.delimiter, skipinitialspace=True), 1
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
        cells, shape = [row.at(column) for row in rows for column in columns], (len(rows), len(columns))
        self._marks |= {m for m in ".," if any(m in c and is_number(c) and not _THOUSANDS.search(c) for c in cells)}
        self._mark = mark = self.decimal or "".join(self._marks) or ("," if self.delimiter == ";" else ".")
        if len(mark) == 1 and re.fullmatch(f"[-+0-9eE{mark}]*", "".join(cells)):
            with contextlib.suppress(ValueError):
                return np.asarray_chkfinite([float(cell.replace(",", ".")) for cell in cells]).reshape(shape)
        if any(cell.endswith("%") and is_number(cell) for cell in cells):
            self.fillers.among_percentages()
        values = {c: value_of(c) for c in set(cells) if not (found := _THOUSANDS.search(c)) or found[1] == mark}
        return np.array([*map(values.get, cells)], float).reshape(shape)

    def filled(self, values: Numbers, rows: Sequence[Row], columns: Sequence[int], advice: str = "") -> Numbers:
        """Put `missing` in the gaps among `numbers`. Any other NaN is an error, with `advice` if it may be a label."""
        for index, place in np.argwhere(np.isnan(values)).tolist():
            row, column = rows[index], columns[place]
            cell, problem = row.at(column), ", and a finite number is needed"
            if is_number(cell):
                problem = f". If its mark is the decimal mark, pass decimal={'.,'[',' in cell]!r}; if not, remove it"
            elif is_number(re.sub(r"[.,'\s](?=[0-9]{3})", "", cell)):
                problem = "; write numbers without thousands separators"
            elif is_gap(cell):
                problem += f". {FILL_GAPS}"
            if self.fillers.missing is None or not is_gap(cell):
                raise row.error(column, problem + advice * (column == 0 or (index == 0 and is_word(cell))))
        return np.nan_to_num(values, nan=self.fillers.missing or 0)

    def plain_table(self, sample: list[Row], columns: list[int], readers: dict[int, Any]) -> Numbers | None:
        """The quick way from `sample` to the end, if `columns` are full of plain decimals and no reader gives None."""
        from pyarrow import csv as arrow

        self.numbers(sample, columns)  # to learn the decimal mark
        (body := io.BytesIO(self._data)).seek(len("".join(islice(self._lines(), sample[0].line - 1)).encode()))
        types = {str(index): "string" if index in readers else "double" for index in range(len(columns) + len(readers))}
        with contextlib.suppress(ValueError):
            layout = arrow.ParseOptions(delimiter=self.delimiter, newlines_in_values=True)
            options = arrow.ConvertOptions(column_types=types, decimal_point=self._mark)
            parts = arrow.read_csv(body, arrow.ReadOptions(column_names=[*types]), layout, options).columns
            for index, read in readers.items():
                coded = parts[index].combine_chunks().dictionary_encode()
                parts[index] = np.array([*map(read, coded.dictionary.to_pylist())], float)[np.asarray(coded.indices)]
            return np.asarray_chkfinite(parts).T
        return None

    def _lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self._data), "utf-8", newline="")  # StringIO takes four bytes a character

    def _numeric_rows(self, delimiter: str) -> int:
        with contextlib.suppress(ValueError):
            sample = [row.cells for row in islice(self.rows(delimiter), _SAMPLED_ROWS)]
            # A tab after each comma is only spacing.
            return sum(any(map(is_number, cells[1:])) and not cells[0].endswith((",", ";")) for cells in sample)
        return 0
