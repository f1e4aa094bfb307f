"""One PPO policy learns both seats at once.

Zero-sum returns average to the same number whatever the policy does, so it is scored by exploitability: what a
best response to each of its strategies would gain, which is 0 only at an equilibrium.
"""

from stable_baselines3 import PPO

from fair_envs import agents, make_self_play_env, play

env = make_self_play_env("FairZeroSum-v0", 32, game="vertex", horizon=100)
model = PPO("MlpPolicy", env, gamma=0, n_steps=16, batch_size=256, n_epochs=4, seed=0)

for _ in range(5):
    result = play("vertex", agents.Pretrained(model), rounds=200)
    row, column = result.metrics["exploitability"][0, -1] / 200
    print(f"after {model.num_timesteps:6,} steps, exploitability per round: row {row:.3f}, column {column:.3f}")
    model.learn(8192, reset_num_timesteps=False)
