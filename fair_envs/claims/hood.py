"""HOOD's constant regret in self-play (Abbadi, Laraki and Mertikopoulos, arXiv 2609.04113), at the paper's step."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fair_envs import registry
from fair_envs.claims.trial import BOUND, CONTRAST, Check, Trial, draw_power
from fair_envs.games.game import Game
from fair_envs.games.loading import load_game
from fair_envs.matches.play import play
from fair_envs.results.plots import COLOURS
from fair_envs.results.result import Result
from fair_envs.results.statistics import fitted_exponent

_GAMES = ("tilted_pennies", "tilted_shapley", "tilted_jordan")
_WINDOWS, _POINTS_PER_WINDOW = 15, 100


def hood_plateau(trial: Trial, rounds: int = 10**7, players: Sequence[int] = (3, 4)) -> Iterator[Check]:
    """When every player runs HOOD, regret stops growing, below a bound that does not depend on T."""
    (ax,) = trial.panels(1)
    ax.set(xscale="log", yscale="log", xlabel="round", ylabel="highest regret so far, of any player")
    ax.set_title("Self-play at the paper's step (dotted: the proved bound)")
    games = [*map(load_game, _GAMES), *(load_game("random_general_sum", players=count) for count in players)]
    for game, colour in zip(games, COLOURS, strict=False):
        result = _self_play(game, rounds)
        peak = result.metrics["peak_regret"][0].max(axis=-1)
        ax.plot(result.rounds, peak, color=colour, label=game.name)
        ax.axhline(proved_bound(game), color=colour, **BOUND)
        yield Check(f"{game.name}: highest regret", peak[-1], most=proved_bound(game))
        earlier = peak[result.rounds <= rounds / 10][-1]
        yield Check(f"{game.name}: its rise after round T/10, in percent", 100 * (peak[-1] / earlier - 1), most=1)
    hedge = play(games[0], "hedge", rounds)
    ax.plot(hedge.rounds, hedge.metrics["peak_regret"][0].max(axis=-1), label=f"Hedge on {games[0].name}", **CONTRAST)


def cce_gap(trial: Trial, rounds: int = 10**7, settled: int = 10**5) -> Iterator[Check]:
    """When every player runs HOOD, their empirical play nears a coarse correlated equilibrium at the rate 1/T."""
    (ax,) = trial.panels(1)
    ax.set(xscale="log", yscale="log", xlabel="round T", ylabel="largest CCE gap from round T to 2T")
    ax.set_title(f"Self-play at the paper's step (exponents from round {settled:,} on)")
    # Regret can swing between 0 and its plateau, so the rate is that of the gap's largest value in each window.
    starts = rounds / 2.0 ** np.arange(_WINDOWS, 0, -1)
    windows = np.ceil(np.geomspace(starts, 2 * starts, _POINTS_PER_WINDOW, axis=1)).astype(np.int64)
    is_late = starts >= settled

    def draw_gap(result: Result, label: str | None, **style: Any) -> float:
        gaps = result.values("cce_gap")[0, np.searchsorted(result.rounds, windows)].max(axis=1)
        exponent = fitted_exponent(starts[is_late], list(gaps[is_late])).value
        ax.plot(starts, gaps, label=f"{label}: exponent {exponent:.2f}", marker="o", markersize=3, **style)
        return exponent

    for game, colour in zip(map(load_game, _GAMES), COLOURS, strict=False):
        result = _self_play(game, rounds, checkpoints=windows.ravel(), keep="joint")
        yield Check(f"{game.name}: exponent of the gap", draw_gap(result, game.name, color=colour), -1.1, -0.9)
        # From the joint distribution itself, so that this does not rest on the regret ledger.
        yield Check(f"{game.name}: T x the final gap", rounds * game.cce_gap(result.joint[0]), most=proved_bound(game))
    draw_gap(play(_GAMES[0], "hedge", rounds, checkpoints=windows.ravel()), f"Hedge on {_GAMES[0]}", **CONTRAST)
    draw_power(ax, list(starts[is_late]), 2e4 / starts[is_late][0], -1, "slope -1")


def _self_play(game: Game, rounds: int, **options: Any) -> Result:
    """Without the switch to Hedge, which the guarantee says is never needed."""
    return play(game, registry.agent_class("hood")(switch=False), rounds, **options)


def proved_bound(game: Game) -> float:
    spread = math.log(max(game.shape))
    return 45 * (len(game.shape) + 1) ** 3 * (16 + 4 * spread + spread**2)
