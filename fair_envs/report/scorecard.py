"""Each cell's final score, with its standing among the agents that faced the same test."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fair_envs.report.selection import SeatChoice, Selection
from fair_envs.results import standings
from fair_envs.results.metrics import declared
from fair_envs.results.standings import Standing
from fair_envs.results.statistics import NOTHING, Estimate
from fair_envs.results.tables import Entrant, Entry, Table, ranking_table
from fair_envs.storage.cell import Cell

if TYPE_CHECKING:
    import pandas as pd


class Score(NamedTuple):
    """The cell's `metric` and `measure` are those that were scored. A pooled cell has several `games`."""

    cell: Cell
    standing: Standing
    games: int
    bound: float = math.nan
    rounds_per_second: float = math.nan

    @property
    def sample(self) -> str:
        """The number of runs, as games x runs if pooled."""
        return f"{self.games:,} x " * (self.games > 1) + f"{self.cell.runs:,}"


def _test(cell: Cell) -> tuple[Any, ...]:
    return cell.contest, cell.horizon


def scores(selection: Selection, metric: str | None = None, seat: SeatChoice = None) -> list[Score]:
    """A score for each cell, in their order."""
    wanted, tests = {_test(cell) for cell in selection.cells}, defaultdict(list)
    for cell in selection.rivals or selection.cells:
        if _test(cell) in wanted:
            tests[_test(cell)].append(cell)
    found = {
        (test, score.cell.agent.title): score
        for test, cells in tests.items()
        for score in _scored(selection, cells, metric or cells[0].metric, seat)
    }
    return [found[_test(cell), cell.agent.title] for cell in selection.cells]


def _scored(selection: Selection, cells: list[Cell], metric: str, seat: SeatChoice) -> Iterator[Score]:
    curves = [selection.curve(cell, metric, seat) if cell.status == "done" else None for cell in cells]
    samples = [curve.independent.finals if curve else np.full((1, 1), np.nan) for curve in curves]
    ranked = standings.standings(samples, metric, [not cell.agent.is_oracle for cell in cells])
    for cell, curve, sample, standing in zip(cells, curves, samples, ranked, strict=True):
        named = cell._replace(metric=metric, measure=selection.measure(cell, metric, seat))
        if curve is None:
            yield Score(named, standing, len(selection.members(cell)))
            continue
        if len(sample) < curve.games and np.isfinite(sample).all():  # the runs' own spread, and not the clusters'
            standing = standings.with_spread(standing, curve.finals, declared(metric))
        bound = math.nan if curve.bound is None else float(curve.bound.values[-1])
        yield Score(named, standing, curve.games, bound, cell.horizon * len(curve.values) / curve.seconds)


def headline(cells: Sequence[Cell]) -> list[list[int]]:
    """The indices of the cells of each game and opponent, at each horizon that is some agent's longest there."""
    longest: dict[Any, int] = defaultdict(int)
    for cell in cells:
        longest[cell.contest, cell.agent.title] = max(cell.horizon, longest[cell.contest, cell.agent.title])
    found: dict[Any, list[int]] = {(contest, top): [] for (contest, _), top in longest.items()}
    for index, cell in enumerate(cells):
        found.get(_test(cell), []).append(index)
    return list(found.values())


def _every_test(cells: Sequence[Cell]) -> list[list[int]]:
    found: dict[Any, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, cell in enumerate(cells):
        found[cell.contest][cell.horizon].append(index)
    return [by_horizon[horizon] for by_horizon in found.values() for horizon in sorted(by_horizon)]


def growth(selection: Selection, seat: SeatChoice = None) -> Callable[[Cell, str], Estimate]:
    """What gives the exponent of the agent with a title, in a scored cell's contest and metric."""
    series = {(cells[0].contest, cells[0].agent.title): cells for cells in selection.series()}

    def exponent(cell: Cell, agent: str) -> Estimate:
        cells = series.get((cell.contest, agent), []) if declared(cell.metric).is_power else []
        return selection.fit(cells, cell.metric, seat) if len(cells) > 1 else NOTHING

    return exponent


def columns(
    selection: Selection, metric: str | None = None, seat: SeatChoice = None, each_horizon: bool = False
) -> Iterator[list[Score]]:
    """The scores of the headline, or of each horizon, a column at a time."""
    rivals = defaultdict(list)
    for cell in selection.rivals or selection.cells:
        rivals[_test(cell)].append(cell)
    for indices in (_every_test if each_horizon else headline)(selection.cells):
        cells = [selection.cells[index] for index in indices]
        yield scores(selection.among(cells, rivals[_test(cells[0])]), metric, seat)


def best_first(column: Sequence[Score]) -> list[Score]:
    """By mean, with each oracle straight after its agent."""
    order = standings.best_first([score.standing for score in column], column[0].cell.metric)
    places = {column[index].cell.agent.title: place for place, index in enumerate(order)}
    return sorted(column, key=lambda score: places.get(score.cell.agent.plain_title, math.inf))


def feedback_words(selection: Selection, cell: Cell) -> dict[str, str]:
    """In the benchmark, a column that says what the agent learns from."""
    feedback = selection.benchmark.get("feedback")
    return {"feedback": feedback[cell.family].get(cell.agent.plain_title, "")} if feedback else {}


def rankings(selection: Selection) -> Iterator[Table]:
    """Each game and opponent's ranking, with the growth exponents if there are several horizons."""
    exponent = growth(selection)
    for column in columns(selection):
        entrants = []
        for score in best_first(column):
            cell = score.cell
            figures: dict[str, Entry] = {
                "exponent": exponent(cell, cell.agent.title).rounded(2),
                "proved bound": score.bound,
            }
            words, status = feedback_words(selection, cell), "" if cell.status == "done" else cell.status
            entrants.append(Entrant(cell.agent.title, score.standing, score.sample, words, figures, status))
        cell = column[0].cell
        game = "" if cell.description in cell.setting else f": {cell.description}"
        reasons = [f"{c.agent.title} cannot play: {c.reason}" for c, *_ in column if c.status == "unsupported"]
        title = f"{cell.setting}, {cell.horizon:,} rounds{game}"
        yield ranking_table(entrants, cell.measure, cell.metric, title, reasons)


def frame_of(selection: Selection, found: Sequence[Score]) -> "pd.DataFrame":
    import pandas as pd

    rows = [
        selection.identity(cell)
        | {"games": games, "runs": cell.runs, "metric": cell.metric, "measure": cell.measure}
        | dict(zip(("mean", "low", "high"), standing.estimate, strict=True))
        | {"median": standing.median, "tail": standing.tail, "rank": standing.rank, "tied": standing.tied}
        | {"bound": bound, "rounds_per_second": speed}
        | {"status": cell.status, "reason": cell.reason, "description": cell.description}
        for cell, standing, games, bound, speed in found
    ]
    return pd.DataFrame(rows).astype({"rank": "Int64"})
