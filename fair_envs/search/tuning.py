"""`tune`: picking an agent's settings on some games and runs, and reporting on others."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from fair_envs import checks
from fair_envs.kit.agent import Agent
from fair_envs.results.statistics import Estimate, clustered, sample_interval
from fair_envs.results.tables import aligned, number, with_interval
from fair_envs.search.conditions import PICKING, REPORTING, Planned, conditions_in, halves, planned_for
from fair_envs.search.halving import Candidate, Trials, halved
from fair_envs.search.space import Settings, candidates_in, default_settings, edges, maker
from fair_envs.storage.cell import clusters

if TYPE_CHECKING:
    import pandas as pd

_USUAL_RUNS = 32  # over all the games of a part
_COLUMNS = ["settings", "stage", "score", "error"]


@dataclass(repr=False)
class Tuning:
    """What `tune` found.

    Attributes:
        settings: The winner's. They are `{}` if nothing beat the defaults.
        agent: The agent with those settings.
        score: Its score on the held-out part, with a 95% interval. The defaults score 1, and less is better.
        held_out: For each shape, opponent and horizon of that part, the metric's mean when `tuned` and at the
            `defaults`, and the score there.
        table: A row for each candidate, the best first: its `settings`, the last `stage` that it played, its
            `score` there, and any `error`. The winner was picked by these scores, so its own flatters it.
        edges: The winner's settings that are the "lowest" or "highest" tried, so that a wider space may do better.
    """

    settings: Settings
    agent: Agent
    score: Estimate
    held_out: "pd.DataFrame"
    table: "pd.DataFrame"
    edges: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        rows = [list(self.held_out)]
        rows += [[*row[:3], *map(number, row[3:])] for row in self.held_out.itertuples(index=False)]
        remarks = "".join(f"\nIts {name} is the {end} tried, so widen the space" for name, end in self.edges.items())
        return (
            f"{self.agent!r} is the best of {len(self.table):,} candidates. "
            f"Held out, it scores {with_interval(self.score)}, where the defaults score 1\n{aligned(rows, left=3)}"
            f"{remarks}"
        )


def tune(
    agent: Any,
    space: Any,
    games: Any,
    opponents: Any = None,
    rounds: float | Iterable[float] | None = None,
    runs: int | None = None,
    seed: int = 0,
    *,
    candidates: int | None = None,
    halving: int = 3,
    held_out: Any = None,
    metric: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Tuning:
    """Find the settings with which an agent does best. Its defaults are always a candidate.

    It picks on a random half of the games and reports on the other half, with other runs. A single game is
    split by runs alone. Self-play is scored by the worst seat.

    Args:
        agent: An agent, its name, its class or any function that makes one; or a dict of a "name" and fixed settings.
        space: For each setting, a list of values or a SciPy distribution. A list of such dicts is their union.
        games, opponents, rounds, metric: As for `compare`.
        runs: For each game. By default enough for 32 in all.
        candidates: How many to draw. By default the whole grid, or 64 if the space has a distribution.
        halving: Each stage keeps the best 1 in this many, and gives them as many times the rounds. Early stages play
            fewer runs, and leave out horizons that they cannot afford. With 1, every candidate plays everything.
        held_out: Games to report on. All of `games` are then used for picking.
        workers, progress: As for `play`.
    """
    make, seed, halving = maker(agent), checks.seed(seed), checks.whole("halving", halving)
    drawing, splitting = np.random.default_rng(seed).spawn(2)
    usual = default_settings(agent)
    tried, defaults = candidates_in(space, candidates, drawing, usual), make()
    rounds = list(rounds) if isinstance(rounds, Iterator) else rounds
    parts = [
        planned_for(defaults, part, opponents, rounds, metric, seed) for part in (games, held_out) if part is not None
    ]
    picked_on, reported_on = parts if len(parts) == 2 else halves(parts[0], splitting)
    if runs is None:
        runs = math.ceil(_USUAL_RUNS / len({cell.game.title for cell, _ in picked_on}))
    runs = checks.whole("runs", runs, most=10**6)
    standing = halved(make, tried, Trials(conditions_in(picked_on), runs, PICKING, workers), halving, progress)
    found = _reported(standing, defaults, reported_on, Trials(conditions_in(reported_on), runs, REPORTING, workers))
    found.edges = edges(found.settings, tried, usual)
    return found


def _reported(standing: list[Candidate], defaults: Agent, planned: Planned, trials: Trials) -> Tuning:
    import pandas as pd

    best, rows = standing[0], []
    winner = best.agent if best.settings else defaults
    by_game, by_run = defaultdict(list), []
    for condition, count in trials.counts(1).items():
        scores = trials.scores(winner, defaults, condition, count)
        by_run.append(scores)
        for index, game in enumerate(condition.games):
            by_game[id(game)].append(scores[index :: len(condition.games)].mean())
        game, cell = condition.games[0], condition.cell
        rows.append(
            {"shape": "x".join(map(str, game.shape)), "opponent": cell.opponent.title, "metric": cell.metric}
            | {"horizon": cell.horizon, "games": len(condition.games)}
            | {"tuned": trials.finals(winner, condition, count).mean()}
            | {"defaults": trials.finals(defaults, condition, count).mean(), "score": scores.mean()}
        )
    cells = {id(recipe.game.things[0]): cell for cell, recipe in planned}
    means = clustered(np.array([*map(np.mean, by_game.values())]), clusters([cells[game] for game in by_game]))
    score = sample_interval(means if len(means) > 1 else np.mean(by_run, axis=0))
    table = pd.DataFrame([(c.settings, c.stage, c.score, c.error) for c in standing], columns=_COLUMNS)
    return Tuning(best.settings, winner, score, pd.DataFrame(rows), table)
