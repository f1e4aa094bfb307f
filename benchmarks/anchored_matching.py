"""A fair zero-sum learner's regret as a share of the best other learner's, over 30 random games, as a Markdown table.

In each game, seat and matchup the ratio is max(R, F) / max(best, F), for mean regrets over 16 runs and
F = 0.1 sqrt(T), so negative regret earns no credit. A cell is the geometric mean, with the worst game in brackets.
AnchoredMatching's constants were chosen on games with seeds under 2,000.
"""

import argparse

import numpy as np

from fair_envs import FairZeroSumGame, play
from fair_envs.opponents import BestResponse, Fixed, InformedHedge, Switching

SHAPES = [(2, 2), (3, 3), (4, 4), (5, 5), (6, 6), (8, 8), (10, 10), (3, 8), (7, 4), (9, 6)]
OLDER = ["fair_etc", "fair_ucb", "exp3_ix", "tsallis_inf"]
AGENTS = ["anchored_matching", *OLDER]
MATCHUPS = {
    "`InformedHedge`": "regret",
    "`BestResponse`": "regret",
    "`Fixed`": "external_regret",
    "`Switching`": "external_regret",
    "self-play": "exploitability",
}


def opponents(seed, actions):
    rng = np.random.default_rng([seed, 1])
    scripts = Fixed(rng.dirichlet(np.ones(actions))), Switching(rng.dirichlet(np.full(actions, 0.5), 4))
    return [InformedHedge(), BestResponse(), *scripts]


def regrets(agent, seed, shape, rounds):
    """Mean final regrets, shaped (seats, matchups)."""
    game = FairZeroSumGame(np.random.default_rng(seed).uniform(size=shape))

    def played(players):
        return play(game, players, rounds, 16, seed=0, checkpoints=[], progress=False)

    found, self_play = [], played(agent)
    for seat in range(2):
        results = [*(played([agent, rival][:: 1 - 2 * seat]) for rival in opponents(seed, shape[1 - seat])), self_play]
        found.append([r.values(metric, seat).mean() for r, metric in zip(results, MATCHUPS.values(), strict=True)])
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=float, default=1e5)
    parser.add_argument("--first-seed", type=int, default=3000)
    options = parser.parse_args()
    games = [(options.first_seed + k, SHAPES[k // 3]) for k in range(3 * len(SHAPES))]
    found = np.array([[regrets(agent, *game, options.rounds) for game in games] for agent in AGENTS])
    floored = np.maximum(found, 0.1 * np.sqrt(options.rounds))
    ratios = floored / floored[1:].min(axis=0)
    print("| Agent | Seat |", *(f"{name} |" for name in MATCHUPS), "All |")
    print("|---" * (3 + len(MATCHUPS)) + "|")
    for agent, own in zip(AGENTS, ratios, strict=True):
        for title, part in (("row", own[:, :1]), ("column", own[:, 1:]), ("both", own)):
            cells = [*np.moveaxis(part, -1, 0), part]
            print(f"| {agent} | {title} |", *(f"{np.exp(np.log(c).mean()):.2f} ({c.max():.2f}) |" for c in cells))


if __name__ == "__main__":
    main()
