"""Stable-Baselines3's PPO on the Gymnasium environment, with its regret recorded as it trains."""

import gymnasium as gym
from stable_baselines3 import PPO

from fair_envs import RecordRegret, agents

env = RecordRegret(gym.make("FairZeroSum-v0", horizon=4096))

# The library's defaults suit long tasks with state. These are the ones found for this family and horizon.
settings = agents.PPO().settings_for(env.unwrapped.game.seat(0, 4096))
PPO("MlpPolicy", env, seed=0, **settings).learn(4096)
print(env.result())
