"""The benchmark's one score for each agent in each family.

A run scores log(max(regret, 1)) / log(horizon): 0 for constant regret, 1/2 for the horizon's square root, and about 1
for no learning. An agent's score is the mean over the family's tasks and games. It does not depend on who else plays,
and no task can outweigh the rest, as negative regret earns nothing more.
"""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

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
    regrets = [np.array([selection.curve(cell).finals for cell in own]) for own in whole]
    samples = [np.log(np.maximum(regret, 1)).mean(axis=0) / math.log(horizon) for regret in regrets]
    found = standings(samples, SCORE)
    entrants = [
        Entrant(cell.agent.title, found[at], "{:,} x {:,}".format(*samples[at].shape), feedback_words(selection, cell))
        for at in best_first(found, SCORE)
        for cell in whole[at][:1]
    ]
    return Overall(cells[0].family, horizon, tasks, entrants, [name for name in done if len(done[name]) < tasks])
