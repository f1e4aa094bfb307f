"""Each partial-monitoring learner's regret against the worst i.i.d. opponent on a grid, as a Markdown table.

The grid has the two pure outcomes, and the distributions 1, 2, 4, ..., 32 over sqrt(T) either side of each boundary
between cells. The worst is chosen on one seed and measured on another, so choosing does not inflate it.
"""

import argparse

import numpy as np

import agents
from fair_envs import load_game, play
from fair_envs.opponents import Fixed

SEARCH_SEED, REPORT_SEED = 1, 2
SPAM = {cost: load_game("spam", cost=cost) for cost in ("1/3", "1/2", "0.7")}
APPLE = load_game("apple_tasting")
ROWS = [
    *((agents.NeighborhoodWatch2(), game) for game in (SPAM["1/3"], SPAM["1/2"], APPLE)),
    (agents.NeighborhoodWatch2(beta=0), SPAM["1/2"]),
    (agents.NeighborhoodWatch2(redistribute=False), SPAM["1/2"]),
    *((agents.RelExp3(), game) for game in (SPAM["1/3"], APPLE)),
    *((agents.ForcedExploration("uniform"), game) for game in (SPAM["0.7"], SPAM["1/3"], SPAM["1/2"], APPLE)),
    (agents.ForcedExploration(), SPAM["0.7"]),
]


def grid(game, rounds):
    """The second outcome's probability, for each opponent in a game with two outcomes."""
    verdict, offsets = game.classify(), 2.0 ** np.arange(6) / np.sqrt(rounds)
    boundaries = [float(verdict.cells.boundary(pair)[1]) for pair in verdict.cells.neighborhoods]
    return np.unique(np.append(np.add.outer(boundaries, [*offsets, *-offsets]), [0, 1]).clip(0, 1))


def regrets(agent, game, chance, rounds, runs, seed):
    opponent = Fixed([1 - chance, chance])
    return play(game, [agent, opponent], rounds, runs, seed, checkpoints=[rounds], workers=1).regret[:, -1, 0]


def worst_regrets(agent, game, rounds, search_runs, runs):
    def mean_regret(chance):
        return regrets(agent, game, chance, rounds, search_runs, SEARCH_SEED).mean()

    return regrets(agent, game, max(grid(game, rounds), key=mean_regret), rounds, runs, REPORT_SEED)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=float, nargs="+", default=[1e3, 1e4, 1e5, 1e6])
    horizons = parser.parse_args().rounds
    print("| Agent | Game |", *(f"{rounds:,.0f} |" for rounds in horizons), "Exponent |")
    print("|---" * (3 + len(horizons)) + "|")
    for agent, game in ROWS:
        sizes = [(16, 64) if rounds >= 1e6 else (64, 256) for rounds in horizons]
        found = [worst_regrets(agent, game, rounds, *size) for rounds, size in zip(horizons, sizes, strict=True)]
        cells = [f"{each.mean():,.0f} ± {each.std(ddof=1) / np.sqrt(len(each)):,.0f}" for each in found]
        logs = np.log(horizons), np.log([each.mean() for each in found])
        exponent = f"{np.polyfit(*logs, 1)[0]:.2f}" if len(horizons) > 1 else ""
        print(f"| `{agent!r}` | {game.name} |", *(f"{cell} |" for cell in [*cells, exponent]), flush=True)


if __name__ == "__main__":
    main()
