"""PPO and DQN learn against each other, each in its own seat."""

from fair_envs import agents, play

result = play("biased_rps", [agents.PPO(), agents.DQN()], rounds=10_000, runs=256, seed=0)
print(result)
result.plot("exploitability").figure.savefig("ppo_against_dqn.png")
