"""Two Stable-Baselines3 models learn against each other, each in its own seat."""

from fair_envs import agents, play

result = play("biased_rps", [agents.PPO(), agents.DQN()], rounds=2000, runs=3, seed=0)
print(result)
result.plot("exploitability").figure.savefig("ppo_against_dqn.png")
