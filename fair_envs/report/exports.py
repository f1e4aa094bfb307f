"""The scorecard as grids of agents by games, and as CSV and LaTeX in which users' names stay text."""

from collections import defaultdict
from collections.abc import Callable
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple

from fair_envs.report.scorecard import Score
from fair_envs.results.statistics import NOTHING, Estimate
from fair_envs.results.tables import Entry, Table
from fair_envs.storage.cell import Cell

if TYPE_CHECKING:
    import pandas as pd

_LATEX_COLUMNS = 3
#: So that `scorecard.tex` compiles in a document without booktabs too.
PLAIN_RULES = "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom")) + "\n"


class Grid(NamedTuple):
    """A cell to head each column, and each agent's score in each column, or None where it was not entered."""

    heads: list[Cell]
    rows: dict[str, list[Score | None]]


def grids(columns: list[list[Score]], width: int) -> list[Grid]:
    """A grid for each family, cut every `width` columns."""
    families = defaultdict(list)
    for column in columns:
        families[column[0].cell.family].append(column)
    return [_grid(alike[at : at + width]) for alike in families.values() for at in range(0, len(alike), width)]


def _grid(columns: list[list[Score]]) -> Grid:
    rows: dict[str, list[Score | None]] = defaultdict(lambda: [None] * len(columns))
    for index, column in enumerate(columns):
        for score in column:
            rows[score.cell.agent.title][index] = score
    return Grid([column[0].cell for column in columns], dict(rows))


def as_csv(frame: "pd.DataFrame") -> str:
    """A spreadsheet would run text that begins like a formula, so such text gets a leading apostrophe."""

    def inert(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value

    return frame.astype(object).map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def as_latex(columns: list[list[Score]], exponent: Callable[[Cell, str], Estimate] | None = None) -> str:
    """Tabulars for booktabs. The best of each column is bold, and any exponents follow a contest's last column."""
    last = {column[0].cell.contest: column[0].cell for column in columns}
    exponents: dict[Any, dict[str, Estimate]] = defaultdict(dict)
    for cell, *_ in (score for column in columns for score in column):
        if exponent and cell.agent.title not in exponents[cell.contest]:
            exponents[cell.contest][cell.agent.title] = exponent(cell, cell.agent.title)
    growing = {contest for contest, found in exponents.items() if not all(isnan(each.value) for each in found.values())}
    width = _LATEX_COLUMNS
    if growing:  # a contest's horizons stay together if they fit, and its exponents take room
        width = min(_LATEX_COLUMNS + 1, max(2, len(columns) // len(last)))
    tables = []
    for heads, rows in grids(columns, width):
        titles, body = [], [list[Entry]([agent]) for agent in rows]
        for index, head in enumerate(heads):
            setting = [head.game.title, head.range_note, head.against, head.measure]
            titles.append([*setting, f"{head.horizon:,} rounds"])
            for line, row in zip(body, rows.values(), strict=True):
                line.append(_entry(row[index]))
            if head.contest in growing and head is last[head.contest]:
                titles.append([*setting, "exponent"])
                for line, agent in zip(body, rows, strict=True):
                    line.append(exponents[head.contest].get(agent, NOTHING))
        lines = [["", *line] for line in zip(*titles, strict=True) if any(line)]
        lines[-1][0] = "Agent"
        tables.append(Table(lines, body).to_latex())
    return "% Means with 95% intervals. Ranks are superscripts, and = marks a tie.\n" + "\n".join(tables)


def _entry(score: Score | None) -> Entry:
    return "" if score is None else score.standing if score.cell.status == "done" else score.cell.status
