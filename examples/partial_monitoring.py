"""The price of a label moves the spam game through three classes, and the best possible rate moves with it."""

import numpy as np

from fair_envs import agents, load_game, play
from fair_envs.opponents import Fixed

HORIZONS = (300, 3_000, 30_000)


def worst_regret(game, rounds):
    """A single opponent says little about a rate, so take the worst of several on the way to the boundary."""
    chances = [0, *(0.5 - offset / np.sqrt(rounds) for offset in (2, 8))]
    results = [play(game, [agents.minimax_agent(game), Fixed([1 - p, p])], rounds, runs=16) for p in chances]
    return max(result.regret[:, -1, 0].mean() for result in results)


print(load_game("spam", cost="0.7").explain(), end="\n\n")
print(f"{'cost':6}{'class':9}{'agent':8}", *(f"{rounds:>9,}" for rounds in HORIZONS), " growth")
for cost in ("0", "1/3", "1/2", "0.7"):
    game = load_game("spam", cost=cost)
    regrets = [worst_regret(game, rounds) for rounds in HORIZONS]
    growth = f"T^{np.polyfit(np.log(HORIZONS), np.log(regrets), 1)[0]:.2f}" if min(regrets) > 0 else "none"
    row = f"{cost:6}{game.classify().kind:9}{agents.minimax_agent(game)!r:8}"
    print(row, *(f"{regret:9,.0f}" for regret in regrets), f" {growth}")
