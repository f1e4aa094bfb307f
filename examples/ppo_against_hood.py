"""PPO plays two HOOD learners in a three-player game, on the same feedback and the same number of rounds."""

from fair_envs import agents, play, ranking

others = [agents.HOOD(), agents.HOOD()]
rivals = [agents.PPO(), agents.HOOD(), "uniform"]
print(ranking([play("tilted_jordan", [rival, *others], rounds=10_000, runs=256, seed=0) for rival in rivals]))
