"""Each partial-monitoring learner's regret against the worst opponent of three kinds, in six games.

The worst of a kind is found on some runs and measured on others, so the search's luck stays out of the result.
"""

import argparse

import numpy as np
import pandas as pd

from fair_envs import CannotPlayError, load_game, play
from fair_envs.opponents import Fixed, NearBoundary, Switching
from fair_envs.results.statistics import half_width

GAMES = [
    *(load_game("spam", cost=cost) for cost in ("1/3", "1/2", "0.7")),
    *map(load_game, ("apple_tasting", "label_efficient", "dynamic_pricing")),
]
HEAVY_TAILED = ["ids", "cbp", "rand_cbp", "tspm"]  # a few runs hold much of their regret, so the search needs more
AGENTS = ["exo", "neighborhood_watch2", "rel_exp3", "forced_exploration", *HEAVY_TAILED]
_SHIFTS = (0.1, 0.8), (0.8, 0.1), (0.2, 0.9, 0.9), (0.9, 0.2, 0.2)  # the second outcome's chance in each phase


def opponents(game):
    outcomes, verdict = game.shape[1], game.classify()
    zipf = 1 / np.arange(1, outcomes + 1) ** 2
    zipf /= zipf.sum()
    if outcomes == 2:
        pairs, offsets = verdict.neighbors, (1, 2, 4, 8, 16) if verdict.kind == "easy" else (0.5, 1, 2, 4)
        phases = [[(1 - chance, chance) for chance in chances] for chances in _SHIFTS]
    else:
        pairs, offsets = [(0, 2), (1, 2), (0, 4)], (1, 4)
        phases = [[zipf, zipf[::-1], zipf[::-1]], [zipf[::-1], zipf, zipf], np.eye(outcomes)]
    near = [NearBoundary(offset, side=side, pair=pair) for pair in pairs for offset in offsets for side in (0, 1)]
    return {
        "Zipf or its reverse": [Fixed(zipf), Fixed(zipf[::-1])],
        "i.i.d., near a boundary or constant": [*near, *map(Fixed, np.eye(outcomes))],
        "switching": [Switching(each) for each in phases],
    }


def worst(game, agent, rivals, rounds, runs):
    """The final value of each metric in each run, against the rival that did most harm on other runs."""

    def finals(rival, count, first):
        result = play(game, [agent, rival], rounds, count, checkpoints=[], first_run=first, progress=False)
        return {metric: result.values(metric)[:, -1] for metric in result.metrics}

    tries = -(-runs // (2 if agent in HEAVY_TAILED else 8))
    return finals(max(rivals, key=lambda rival: finals(rival, tries, runs)["regret"].mean()), runs, 0)


def measured(agents, rounds, runs):
    for game in GAMES:
        for agent in agents:
            for kind, rivals in opponents(game).items():
                try:
                    found = worst(game, agent, rivals, rounds, runs)
                except CannotPlayError:
                    break
                means = {name: found[name].mean() for name in ("regret", "certificate") if name in found}
                yield {"game": game.name, "agent": agent, "opponent": kind, **means, "±": half_width(found["regret"])}


def draw(table, rounds, path):
    from matplotlib.figure import Figure

    from fair_envs.results.plots import COLOURS

    figure, names = Figure((10, 6), layout="constrained"), list(table["agent"].unique())
    panels = figure.subplots(2, 3, sharex=True, sharey=True).flat
    for ax, (game, rows) in zip(panels, table.groupby("game", sort=False), strict=True):
        for k, (kind, part) in enumerate(rows.groupby("opponent", sort=False)):
            places, style = part["agent"].map(names.index) + (k - 1) / 5, {"fmt": "os^"[k], "color": COLOURS[k]}
            ax.errorbar(
                part["regret"].clip(lower=1), places, xerr=part["±"] * (part["regret"] > 1), label=kind, **style
            )
        ax.set(title=game, xscale="log", xlim=(0.8, rounds), ylim=(len(names) - 0.5, -0.5))
        ax.set_yticks(range(len(names)), names)
        ax.grid(alpha=0.3)
    figure.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel(f"regret after {rounds:,.0f} rounds; anything lower than 1 is drawn at 1", fontsize="medium")
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", nargs="+", default=AGENTS)
    parser.add_argument("--rounds", type=float, default=1e4)
    parser.add_argument("--runs", type=int, default=96)
    parser.add_argument("--plot", metavar="FILE")
    options = parser.parse_args()
    table = pd.DataFrame(measured(options.agents, options.rounds, options.runs))
    print(table.to_string(index=False, float_format="{:,.0f}".format, na_rep=""))
    if options.plot:
        draw(table, options.rounds, options.plot)


if __name__ == "__main__":
    main()
