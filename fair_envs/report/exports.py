"""The scorecard as grids of agents by games, and as CSV and LaTeX in which users' names stay text."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any, NamedTuple

from fair_envs.report.scorecard import Score
from fair_envs.results.tables import interval, number
from fair_envs.storage.cell import Cell

if TYPE_CHECKING:
    import pandas as pd

_LATEX_COLUMNS = 3
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*-`'"}  # braces stop optional arguments and ligatures
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "\n": " ", "\r": " "}
)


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


def as_latex(columns: list[list[Score]]) -> str:
    """Tabulars that need no package. The best of each column is bold."""
    lines = ["% Means with 95% bootstrap intervals. Ranks are superscripts, and = marks a tie."]
    for heads, rows in grids(columns, _LATEX_COLUMNS):
        lines += [rf"\begin{{tabular}}{{l{'r' * len(heads)}}}", r"\hline"]
        headings = zip(*([h.game.title, h.against, f"{h.measure}, {h.horizon:,} rounds"] for h in heads), strict=True)
        lines += [_row(["", *map(_escaped, heading)]) for heading in headings if any(heading)]
        lines += [r"\hline", *(_row([_escaped(agent), *map(_entry, row)]) for agent, row in rows.items())]
        lines += [r"\hline", r"\end{tabular}", ""]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return text.translate(_LATEX)


def _row(entries: list[str]) -> str:
    return " & ".join(entries) + r" \\"


def _entry(score: Score | None) -> str:
    if score is None or score.cell.status != "done":
        return "" if score is None else score.cell.status
    mean, span = (text.replace("-", "$-$") for text in (number(score.estimate.value), interval(score.estimate)))
    mean = rf"\textbf{{{mean}}}" if score.rank == 1 else mean
    return (
        mean + (rf"\textsuperscript{{{score.place}}}" if score.place else "") + (span and rf" {{\scriptsize {span}}}")
    )
