"""Each cell's final score, with its interval and its rank among the agents that faced the same test."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fair_envs.results import statistics
from fair_envs.results.statistics import Estimate
from fair_envs.results.tables import aligned, number, with_interval
from fair_envs.storage.cell import Cell

if TYPE_CHECKING:
    from fair_envs.experiments.comparison import Comparison

HIGHER_IS_BETTER = ("welfare", "mean_payoff", "floor_margin")
NOTHING = Estimate(math.nan, math.nan, math.nan)


class Score(NamedTuple):
    """`rank` counts from 1, and is None for an oracle, a single run and a cell without numbers."""

    cell: Cell
    estimate: Estimate = NOTHING
    bound: float = math.nan
    rounds_per_second: float = math.nan
    rank: int | None = None
    tied: bool = False

    @property
    def place(self) -> str:
        return "" if self.rank is None else f"{self.rank}{'=' * self.tied}"

    @property
    def text(self) -> str:
        return with_interval(self.estimate) if self.cell.status == "done" else self.cell.status


def scores(comparison: "Comparison", metric: str | None = None) -> list[Score]:
    """A score for each cell, in their order."""
    found, finals = [], {}
    rivals = defaultdict(list)
    for index, cell in enumerate(comparison.cells):
        if metric not in (None, cell.metric):
            cell = cell._replace(metric=metric, measure=str(metric).replace("_", " "))
        if cell.status != "done":
            found.append(Score(cell))
            continue
        curve = comparison.curve(cell, cell.metric)
        final, bound = curve.values[:, -1], math.nan if curve.bound is None else float(curve.bound.values[-1])
        speed = cell.horizon * cell.runs / curve.seconds
        found.append(Score(cell, Estimate(*map(float, statistics.mean_interval(final))), bound, speed))
        if not cell.agent.is_oracle and cell.runs > 1 and np.isfinite(final).all():
            finals[index] = -final if cell.metric in HIGHER_IS_BETTER else final.copy()
            rivals[cell.contest, cell.horizon].append(index)
    for indices in rivals.values():
        ranks = statistics.ranks([finals[index] for index in indices])
        for index, rank in zip(indices, ranks, strict=True):
            found[index] = found[index]._replace(rank=rank, tied=ranks.count(rank) > 1)
    return found


def headline(found: Sequence[Score]) -> list[list[Score]]:
    """The scores of each game and opponent, at each horizon that is some agent's longest there."""
    longest: dict[tuple[tuple[str, str], str], int] = defaultdict(int)
    for cell, *_ in found:
        longest[cell.contest, cell.agent.title] = max(cell.horizon, longest[cell.contest, cell.agent.title])
    columns: dict[tuple[tuple[str, str], int], list[Score]] = {(key[0], top): [] for key, top in longest.items()}
    for score in found:
        columns.get((score.cell.contest, score.cell.horizon), []).append(score)
    return list(columns.values())


def best_first(column: Sequence[Score]) -> list[Score]:
    """By mean, with each oracle straight after its agent."""
    sign = -1 if column[0].cell.metric in HIGHER_IS_BETTER else 1
    scored = [score for score in column if not score.cell.agent.is_oracle and math.isfinite(score.estimate.value)]
    order = {score.cell.agent.title: sign * score.estimate.value for score in scored}
    return sorted(column, key=lambda score: order.get(score.cell.agent.plain_title, math.inf))


def as_text(column: Sequence[Score]) -> str:
    """One game and opponent's ranking."""
    cell = column[0].cell
    rows = [["rank", "agent", f"{cell.measure} [95% interval]", "runs", "proved bound"]]
    for score in best_first(column):
        rows.append([score.place, score.cell.agent.title, score.text, f"{score.cell.runs:,}", number(score.bound)])
    game = "" if cell.description in cell.setting else f": {cell.description}"
    reasons = [f"\n{s.cell.agent.title} cannot play: {s.cell.reason}" for s in column if s.cell.status == "unsupported"]
    return f"{cell.setting}, {cell.horizon:,} rounds{game}\n{aligned(rows, left=2)}{''.join(reasons)}"
