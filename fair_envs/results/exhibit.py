"""A finding as tables and as a figure with a row for each name, and the files that hold them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.atomic import replacing
from fair_envs.formats.sheet import guarded
from fair_envs.results.tables import Table
from fair_envs.results.wording import latex

MOST_DRAWN = 40
_TABLES, _FIGURES = (".csv", ".tex", ".md"), (".png", ".pdf", ".svg")


class Exhibit(ABC):
    #: How many axes the figure has, side by side, and each one's width in inches without its names.
    panels: int
    panel_width: float

    @abstractmethod
    def tables(self) -> list[Table]:
        """What is printed."""

    @abstractmethod
    def records(self) -> Any:
        """The numbers in full, as a data frame without an index."""

    @abstractmethod
    def drawn_names(self) -> list[list[str]]:
        """The rows' names in each panel that shows them."""

    @abstractmethod
    def draw(self, axes: Sequence[Any]) -> None:
        """Fill the panels."""

    def title(self) -> str:
        return self.tables()[0].title

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self.tables()))

    def to_html(self) -> str:
        return "".join(table._repr_html_() for table in self.tables())

    def to_latex(self) -> str:
        """Tabulars for the package booktabs. Titles and notes are comments, to make captions from."""
        return "\n".join(
            "".join(f"% {latex(text)}\n" for text in (table.title, *table.notes) if text) + table.to_latex()
            for table in self.tables()
        )

    def to_markdown(self) -> str:
        return "\n".join(map(_markdown, self.tables()))

    def to_csv(self) -> str:
        cells = self.records().map(lambda cell: guarded(cell) if isinstance(cell, str) else cell)
        return cells.to_csv(index=False, lineterminator="\n", float_format="%.15g")

    def plot(self, axes: Any = None) -> Any:
        if axes is None:
            from matplotlib import pyplot as plt

            return self._drawn_on(plt.figure(layout="constrained"))
        if np.shape(axes) != (self.panels,):
            raise ValueError(f"ax must be {self.panels} axes, as from plt.subplots(1, {self.panels})")
        self.draw(axes)
        return axes

    def save(self, path: str | PathLike[str]) -> None:
        """The ending chooses the format. The file is written whole or not at all."""
        ending = Path(path).suffix.lower()
        if ending not in _TABLES + _FIGURES:
            raise ValueError(f"cannot write {path}: its name must end in one of {', '.join(_TABLES + _FIGURES)}")
        with replacing(Path(path).expanduser()) as draft:
            if ending in _FIGURES:
                from matplotlib.figure import Figure

                self._drawn_on(figure := Figure(layout="constrained"))
                figure.savefig(draft, format=ending[1:], dpi=150)
            else:
                text = {".csv": self.to_csv, ".tex": self.to_latex, ".md": self.to_markdown}[ending]()
                # Excel takes a file for UTF-8 only if it has a byte-order mark.
                draft.write_text(text, "utf-8-sig" if ending == ".csv" else "utf-8", newline="\n")

    def _drawn_on(self, figure: Any) -> Any:
        from fair_envs.results.plots import literal

        names = self.drawn_names()
        margins = sum(0.3 + 0.08 * max(map(len, each)) for each in names)
        figure.set_size_inches(margins + self.panels * self.panel_width, 1.6 + 0.28 * max(map(len, names)))
        figure.suptitle(literal(self.title()), fontsize="medium")
        self.draw(axes := figure.subplots(1, self.panels))
        return axes


def name_rows(ax: Any, names: Sequence[str], are_shown: bool = True) -> None:
    """Row i is at height i, counted from the top."""
    from fair_envs.results.plots import literal, tidy

    ax.set_yticks(range(len(names)), [literal(name) * are_shown for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_axisbelow(True)
    tidy(ax)


def _markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*<>|$&~#]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))

    head, *body = ([*map(escaped, row)] for row in (*table.heads, *table._texts()))
    rule = [":--" if column < table.left else "--:" for column in range(len(head))]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
    return "\n\n".join(filter(None, [escaped(table.title), lines, *map(escaped, table.notes)])) + "\n"
