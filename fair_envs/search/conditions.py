"""What a search scores an agent on: games of one shape, against one opponent, at one horizon."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.experiments.plan import Recipe, plan_call, seated
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent
from fair_envs.matches.play import play
from fair_envs.results.metrics import declared, ranked_seat
from fair_envs.seats.admission import CannotPlayError
from fair_envs.storage.cell import Cell, clusters

#: Where a search's run numbers begin. They are so high that no `play` or `compare` with its seed repeats them.
PICKING, REPORTING = 2**60, 2**61

Planned = list[tuple[Cell, Recipe]]


@dataclass(frozen=True, eq=False)
class Condition:
    """Games that `play` takes together. `cell` and `recipe` are the first game's."""

    games: Sequence[Game]
    cell: Cell
    recipe: Recipe

    @property
    def sign(self) -> int:
        """What turns the metric into a loss."""
        return declared(self.cell.metric).sign

    def finals(self, agent: Agent, games: Sequence[Game], first_run: int, workers: int | None) -> Numbers:
        """The metric after one run in each of `games`: seat 0's, or in self-play the worst seat's."""
        recipe = self.recipe
        result = play(
            list(games),
            seated(games[0], agent, recipe.opponent.things),
            recipe.horizon,
            seed=recipe.seed,
            checkpoints=(),
            metrics=recipe.metrics,
            workers=workers,
            progress=False,
            first_run=first_run,
        )
        return result.values(self.cell.metric, ranked_seat(self.cell.metric, not recipe.opponent.things))[:, -1]


def planned_for(agent: Agent, games: Any, opponents: Any, rounds: Any, metric: str | None, seed: int) -> Planned:
    """The cells that `compare` would play for these arguments, all of which the agent must be able to play."""
    sweep = {"games": games, "agents": agent, "opponents": opponents}
    _, planned = plan_call(sweep, {"rounds": rounds, "metric": metric, "seed": seed}, twins=False)
    for cell, _ in planned:
        if cell.status != "done":
            raise CannotPlayError(f"{cell}: {cell.reason}")
        if not declared(cell.metric).sign:
            raise ValueError(
                f"a search needs to know whether more {cell.metric} is better; see results.metrics.declare"
            )
    return planned


def form(game: Game) -> tuple[Any, ...]:
    return game.family, game.shape, game.seat().groups


def conditions_in(planned: Planned) -> list[Condition]:
    alike: dict[Any, Planned] = defaultdict(list)
    for cell, recipe in planned:
        alike[form(recipe.game.things[0]), cell.opponent.title, cell.horizon].append((cell, recipe))
    return [Condition([recipe.game.things[0] for _, recipe in cells], *cells[0]) for cells in alike.values()]


def halves(planned: Planned, rng: np.random.Generator) -> tuple[Planned, Planned]:
    """The cells of a random half of each shape's games, and of the rest. A lone game is in both.

    Games that share a swept `seed` stay together, since they may share their payoffs.
    """
    gathered: dict[Hashable, Planned] = defaultdict(list)
    for cluster, pair in zip(clusters([cell for cell, _ in planned]), planned, strict=True):
        gathered[cluster].append(pair)
    groups = list(gathered.values())
    groups = [groups[index] for index in rng.permutation(len(groups))]
    groups.sort(key=lambda group: form(group[0][1].game.things[0]))
    first, second = ([pair for group in groups[start::2] for pair in group] for start in (0, 1))
    return first, second or first
