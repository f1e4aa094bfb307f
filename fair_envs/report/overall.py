"""The benchmark's one score for each agent in each family.

A task scores log(1 + R) / log(horizon), with R the mean regret over its games: about 0 for constant regret, 1/2 for the
horizon's square root, and 1 for no learning. An agent's score is the mean over the family's tasks, and does not depend
on who else plays. Negative regret counts as 0, so that it cannot pay for failures. The logarithm is of the mean, since
a mean of logarithms would reward a gambler for the games in which it guesses right.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.report.scorecard import feedback_words
from fair_envs.report.selection import Selection
from fair_envs.results.standings import best_first, standings
from fair_envs.results.tables import Entrant, Table, ranking_table
from fair_envs.storage.cell import Cell

SCORE = "benchmark_score"


class Overall(NamedTuple):
    """A family's agents, best first. Those that cannot play all of its tasks are `left_out`."""

    family: str
    horizon: int
    tasks: int
    entrants: list[Entrant]
    left_out: list[str]

    @property
    def table(self) -> Table:
        title = f"{family_name(self.family)} overall: {self.tasks} tasks, {self.horizon:,} rounds"
        notes = [f"Without a score, for want of a task: {', '.join(self.left_out)}"] * bool(self.left_out)
        return ranking_table(self.entrants, "score", SCORE, title, notes)


def family_name(family: str) -> str:
    return family.replace("_", " ").replace("zero sum", "zero-sum").capitalize()


def overall(selection: Selection) -> list[Overall]:
    """Each family's scores, given the benchmark's pooled cells. Any other experiment has none."""
    cells = selection.rivals or selection.cells
    horizon, families = max(cell.horizon for cell in cells), defaultdict(list)
    for cell in cells if selection.benchmark and horizon > 1 else ():
        if cell.horizon == horizon:
            families[cell.family].append(cell)
    return [found for cells in families.values() if (found := _family(selection, cells)).entrants]


def _family(selection: Selection, cells: list[Cell]) -> Overall:
    tasks, horizon = len({cell.contest for cell in cells}), cells[0].horizon
    done: dict[str, list[Cell]] = {cell.agent.title: [] for cell in cells}
    for cell in cells:
        done[cell.agent.title] += [cell] * (cell.status == "done")
    whole = [own for own in done.values() if len(own) == tasks]
    samples = [np.mean([_linearised(selection.curve(c).finals, horizon) for c in own], axis=0) for own in whole]
    found = [standing._replace(median=math.nan, tail=math.nan) for standing in standings(samples, SCORE)]
    entrants = [
        Entrant(cell.agent.title, found[at], "{:,} x {:,}".format(*samples[at].shape), feedback_words(selection, cell))
        for at in best_first(found, SCORE)
        for cell in whole[at][:1]
    ]
    return Overall(cells[0].family, horizon, tasks, entrants, [name for name in done if len(done[name]) < tasks])


def _linearised(regrets: Numbers, horizon: int) -> Numbers:
    """A value for each run, whose mean is the task's score and whose spread is its uncertainty (the delta method)."""
    shifted = 1 + np.maximum(regrets, 0)
    return (np.log(shifted.mean()) + shifted / shifted.mean() - 1) / math.log(horizon)
