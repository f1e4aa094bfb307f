"""Partial monitoring's four classes, and the step that degenerate games need.

Source: notes on Lattimore and Szepesvári, "Cleaning up the neighborhood" (arXiv 1805.09247). A minimax rate is about
the best learner and the worst adversary. We measure one learner against the worst of a grid of i.i.d. adversaries.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fair_envs import registry
from fair_envs.claims.trial import ONE_HALF, TWO_THIRDS, Check, Trial, draw_growth, draw_power
from fair_envs.engine.numerics import Numbers
from fair_envs.games.loading import load_game
from fair_envs.games.partial_monitoring import PartialMonitoringGame
from fair_envs.matches.play import play
from fair_envs.opponents.scripted import Fixed
from fair_envs.results.plots import COLOURS
from fair_envs.results.statistics import Estimate

_SEARCH_RUNS = 16
_HORIZONS = 1e3, 1e4, 1e5, 1e6


def four_classes(trial: Trial, horizons: Sequence[float] = _HORIZONS, runs: int = 64) -> Iterator[Check]:
    """Regret is 0 in a trivial game, and grows like T^(1/2) in an easy, T^(2/3) in a hard and T in a hopeless one."""
    (ax,) = trial.panels(1)
    ax.set(title="Against the worst i.i.d. adversary found for each horizon", xlabel="horizon T", ylabel="regret")
    costs = {"trivial": 0, "easy": 1 / 3, "hard": 0.7}
    games = {kind: load_game("spam", cost=cost) for kind, cost in costs.items()} | {"hopeless": load_game("hopeless")}
    yield Check("games in another class than stated", sum(games[k].classify().kind != k for k in games), 0, 0)

    def draw(kind: str, learner: str, regrets: list[Numbers]) -> Estimate:
        game = f"spam at cost {costs[kind]:.2g}" if kind in costs else "pennies without feedback"
        return draw_growth(ax, horizons, regrets, f"{kind} ({game}, {learner})", color=COLOURS[list(games).index(kind)])

    def worst(kind: str, learner: str) -> list[Numbers]:
        return [worst_regrets(games[kind], learner, horizon, runs, trial.seed) for horizon in horizons]

    least = np.array([_least_blind_regret(games["hopeless"], horizon) for horizon in horizons])
    draw("hopeless", "the best fixed strategy", list(least[:, None]))
    yield Check("hopeless: least regret / T", (least / np.array(horizons)).min(), least=0.5 - 1e-9)

    exponent = draw("hard", "ForcedExploration", worst("hard", "forced_exploration"))
    yield Check("hard: exponent in T", exponent, *TWO_THIRDS)

    exponent = draw("easy", "NeighborhoodWatch2", worst("easy", "neighborhood_watch2"))
    yield Check("easy: exponent in T", exponent, *ONE_HALF)

    regrets = worst("trivial", "neighborhood_watch2")
    draw("trivial", "NeighborhoodWatch2", regrets)
    yield Check("trivial: largest regret", np.max(regrets), most=0)


def redistribute(trial: Trial, horizons: Sequence[float] = _HORIZONS, runs: int = 64) -> Iterator[Check]:
    """In an easy game with a degenerate action, NeighborhoodWatch2 needs REDISTRIBUTE to keep its T^(1/2) rate."""
    (ax,) = trial.panels(1)
    ax.set(title="Spam at cost 1/2, against the worst i.i.d. adversary found", xlabel="horizon T", ylabel="regret")
    game, learner = load_game("spam", cost="1/2"), registry.agent_class("neighborhood_watch2")

    regrets = [worst_regrets(game, learner(), horizon, runs, trial.seed) for horizon in horizons]
    exponent = draw_growth(ax, horizons, regrets, "with REDISTRIBUTE", color=COLOURS[0])
    yield Check("with it: exponent in T", exponent, *ONE_HALF)

    regrets = [worst_regrets(game, learner(redistribute=False), horizon, runs, trial.seed) for horizon in horizons]
    exponent = draw_growth(ax, horizons, regrets, "without it", color=COLOURS[1])
    yield Check("without it: exponent in T", exponent, least=2 / 3)
    draw_power(ax, horizons, 80, 1 / 2, "slope 1/2")


def regrets_at(
    game: PartialMonitoringGame, learner: Any, chance: float, horizon: float, runs: int, seed: int, first_run: int = 0
) -> Numbers:
    """Each run's regret when the second of two outcomes has that chance."""
    players = [learner, Fixed([1 - chance, chance])]
    return play(game, players, horizon, runs, seed, checkpoints=[], first_run=first_run).values()[:, -1]


def _least_blind_regret(game: PartialMonitoringGame, horizon: float) -> float:
    """Without feedback a learner's mean strategy cannot depend on the outcomes, so fixed strategies stand for all."""
    learners = [Fixed([share, 1 - share]) for share in np.linspace(0, 1, 5)]
    return min(max(regrets_at(game, each, outcome, horizon, 1, 0)[0] for outcome in (0, 1)) for each in learners)


def worst_regrets(
    game: PartialMonitoringGame, learner: Any, horizon: float, runs: int, seed: int, farthest: float = math.inf
) -> Numbers:
    """The regrets against the i.i.d. adversary that did most harm in a search on other runs. There are two outcomes.

    One step from a boundary between cells would not do: at 4 / sqrt(T) even uniform play has the exponent 1/2. So
    the steps double from 1 / sqrt(T) to `farthest` times that, and the pure outcomes are tried too. Fresh runs keep
    the search's luck out of the result.
    """
    cells, root = game.classify().cells, math.sqrt(horizon)
    boundaries = [float(cells.boundary(pair)[1]) for pair in cells.neighborhoods]
    steps = 2.0 ** np.arange(math.log2(min(root, farthest)) + 1) / root
    chances = np.unique(np.append(np.add.outer(boundaries, [*steps, *-steps]), [0, 1]).clip(0, 1))
    harms = [regrets_at(game, learner, each, horizon, _SEARCH_RUNS, seed, first_run=runs).mean() for each in chances]
    return regrets_at(game, learner, chances[np.argmax(harms)], horizon, runs, seed)
