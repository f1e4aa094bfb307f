"""`worst_case`: a search for the game in which an agent does worst.

SciPy's differential evolution moves a population through the numbers that make a random game, and each generation
is one call of `play`. Scores are noisy and the highest are the luckiest, so the last generation plays off on new
runs, and the winner is measured on others again. It is the worst game found, not a proved maximum.
"""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.game import Game
from fair_envs.results.statistics import Estimate, sample_interval
from fair_envs.results.tables import number, with_interval
from fair_envs.search.conditions import PICKING, REPORTING, conditions_in, planned_for
from fair_envs.search.space import maker

_PLAY_OFF = (4, 4), (1, 16)  # each stage keeps so many games, after so many times `runs`
_FRESH_EVERY = 5  # generations, after which the survivors are scored again, so that none lives on its luck
_OVERHANG = 0.25  # points reach past the payoffs' range and are clipped, since bad games often lie at its ends
_RANDOM_GAMES = 100
_FOR_RANDOM, _FOR_FIND = 4, 64  # how many times `runs` measure each random game, and the find
_MOST_NUMBERS = 10**7


@dataclass(repr=False)
class WorstCase:
    """What `worst_case` found, measured on runs that the search never played.

    Attributes:
        game: The worst game.
        estimate: The metric's mean in it, with a 95% interval.
        random: The metric's mean in each of 100 random games of that shape.
        worse_than: The share of those in which the agent does better.
        measure: The metric's name.
    """

    game: Game
    estimate: Estimate
    random: Numbers
    worse_than: float
    measure: str

    @property
    def regret(self) -> float:
        """The estimate's value: the mean regret, unless another metric was searched."""
        return float(self.estimate.value)

    def __repr__(self) -> str:
        others = f"{len(self.random)} random games, whose median is {number(float(np.median(self.random)))}"
        found = f"{self.game}: {self.measure} {with_interval(self.estimate)}"
        doubt = ". More runs or generations may find a worse one" * (self.worse_than < 1)
        return f"{found}, worse than {self.worse_than:.0%} of {others}{doubt}"


def worst_case(
    agent: Any,
    opponent: Any = None,
    like: Any = "biased_rps",
    rounds: float = 10_000,
    runs: int = 32,
    seed: int = 0,
    *,
    population: int = 48,
    generations: int = 30,
    metric: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> WorstCase:
    """Search the games shaped like `like` for the one where the agent, in seat 0, has the most regret.

    Payoffs vary over the standard range; all else, such as the floor and the noise, stays as in `like`.

    Args:
        agent, opponent, like, metric: One agent, opponent (or "self"), game and metric, as `compare` takes them.
        runs: For each game in each generation. One run often varies as much as the games do, so with few the
            search follows luck.
        population, generations: The search plays their product of games.
        workers, progress: As for `play`.
    """
    from scipy.optimize import differential_evolution

    player, seed, runs = maker(agent)(), checks.seed(seed), checks.whole("runs", runs, most=10**4)
    population, generations = checks.whole("population", population, 5, 10**4), checks.whole("generations", generations)
    planned = planned_for(player, like, opponent, rounds, metric, seed)
    if len(planned) != 1:
        raise ValueError(f"worst_case takes one game, one opponent and one horizon, but these make {len(planned)}")
    (condition,) = conditions_in(planned)
    (template,), rng = condition.games, np.random.default_rng(seed)
    try:
        draws = template.draws()
    except NotImplementedError as error:
        raise ValueError(f"worst_case has no games like {template} to search: {error}") from None
    checks.whole("the population's payoffs", draws * max(population, _RANDOM_GAMES), most=_MOST_NUMBERS)
    picking = itertools.count(PICKING, 2**32)

    def losses(points: Numbers, runs: int, first_run: int) -> Numbers:
        """The loss in the game of each point, shaped (points, runs)."""
        games = [game for game in map(template.drawn, points.clip(0, 1)) for _ in range(runs)]
        return condition.sign * condition.finals(player, games, first_run, workers).reshape(-1, runs)

    with tqdm(total=generations, leave=False, disable=None if progress is None else not progress) as bar:

        def generation(columns: Numbers) -> Numbers:
            bar.update()
            return -losses(columns.T, runs, next(picking)).mean(axis=1)

        how = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 0, "rng": rng}
        points, bounds = rng.random((population, draws)), [(-_OVERHANG, 1 + _OVERHANG)] * draws
        for done in range(0, generations, _FRESH_EVERY):
            steps = min(_FRESH_EVERY, generations - done) - 1
            points = differential_evolution(generation, bounds, maxiter=steps, init=points, **how).population
    for kept, times in _PLAY_OFF:
        points = points[np.argsort(-losses(points, times * runs, next(picking)).mean(axis=1))[:kept]]
    found = losses(points, _FOR_FIND * runs, REPORTING)[0]
    random = losses(rng.random((_RANDOM_GAMES, draws)), _FOR_RANDOM * runs, REPORTING + 2**32).mean(axis=1)
    game = template.drawn(points[0].clip(0, 1))
    if "name" in game.arguments():
        game = game.replace(name=f"worst for {condition.cell.agent.title}")
    estimate, worse_than = sample_interval(condition.sign * found), float(np.mean(random < found.mean()))
    return WorstCase(game, estimate, condition.sign * random, worse_than, condition.cell.measure)
