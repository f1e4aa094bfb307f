"""Reinforcement learning in a seat. Torch is imported only when a model is needed."""

from agents.rl import search as search
from agents.rl import training as training
from agents.rl.from_function import FromFunction
from agents.rl.online import A2C, DQN, PPO, SB3
from agents.rl.pretrained import Pretrained

__all__ = ["A2C", "DQN", "PPO", "SB3", "FromFunction", "Pretrained"]
