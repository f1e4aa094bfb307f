"""Reinforcement learning in a seat. Torch is imported only when a model is needed."""

from fair_envs.agents.rl import search as search
from fair_envs.agents.rl import training as training
from fair_envs.agents.rl.from_function import FromFunction
from fair_envs.agents.rl.online import A2C, DQN, PPO, SB3
from fair_envs.agents.rl.pretrained import Pretrained

__all__ = ["A2C", "DQN", "PPO", "SB3", "FromFunction", "Pretrained"]
