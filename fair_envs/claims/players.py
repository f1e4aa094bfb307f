"""How regret in self-play depends on the number of players."""

from collections.abc import Iterator, Sequence

import numpy as np

from fair_envs import registry
from fair_envs.claims.hood import proved_bound
from fair_envs.claims.trial import BOUND, Check, Trial
from fair_envs.games.loading import load_game
from fair_envs.matches.play import play
from fair_envs.results.plots import COLOURS
from fair_envs.results.statistics import fitted_exponent

_PAPER = "HOOD, paper's step"
_AGENTS: dict[str, tuple[str, dict[str, float]]] = {
    _PAPER: ("hood", {"switch": False}),
    "HOOD, step 0.5": ("hood", {"eta": 0.5, "switch": False}),
    "ECHO": ("echo", {}),
    "Optimistic Hedge": ("optimistic_hedge", {}),
}


def many_players(
    trial: Trial, players: Sequence[int] = (2, 3, 5, 10, 20, 50, 100), rounds: int = 10**5
) -> Iterator[Check]:
    """With N players, HOOD keeps its bound of order N^3, and at practical steps peak regret grows no faster than N."""
    series = {
        "polymatrix": [load_game("random_polymatrix", players=n, seed=trial.seed) for n in players],
        "Cournot": [load_game("cournot", players=n, actions=3, demand=n + 2) for n in players],
    }
    for ax, (kind, games) in zip(trial.panels(2), series.items(), strict=True):
        ax.set(xscale="log", yscale="log", xlabel="players N", ylabel=f"highest regret in {rounds:,} rounds")
        ax.set_title(f"{kind}, payoffs in [-1, 1] (hollow: still rising)")
        ax.set_xticks(players, map(str, players))
        ax.set_xticks([], minor=True)
        bounds = np.array([*map(proved_bound, games)])
        ax.plot(players, bounds, color=COLOURS[0], label="bound, paper's step", **BOUND)
        for (label, (name, settings)), colour in zip(_AGENTS.items(), COLOURS, strict=False):
            agent = registry.agent_class(name)(**settings)
            results = [play(game, agent, rounds, checkpoints=[rounds // 10]) for game in games]
            earlier, peaks = np.array([r.metrics["peak_regret"][0].max(axis=1) / r.game.unit for r in results]).T
            ax.plot(players, peaks, color=colour, label=label)
            fills = np.where(peaks < 1.01 * earlier, colour, "white")
            ax.scatter(players, peaks, s=16, facecolors=fills, edgecolors=colour, zorder=3)
            if label == _PAPER:
                yield Check(f"{kind}, {label}: largest peak / bound", (peaks / bounds).max(), most=1)
            else:
                yield Check(f"{kind}, {label}: exponent in N", fitted_exponent(players, list(peaks)).value, most=1)
