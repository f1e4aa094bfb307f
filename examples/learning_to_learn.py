"""PPO trains on random games, and then meets Fair-UCB on games that it never saw.

The figures in docs/models.md come from a longer training.
"""

from fair_envs import agents, load_game, play, ranking
from fair_envs.agents.rl.training import train

trained = agents.Pretrained(train("FairZeroSum-v0", steps=300_000, horizon=200, seed=0))

unseen = [load_game("random_matrix", seed=seed) for seed in range(30)]
print(ranking([play(unseen, [agent, "informed_hedge"], rounds=200) for agent in (trained, "fair_ucb", "uniform")]))
