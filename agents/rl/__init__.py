"""Reinforcement learning in a seat. Torch is imported only when a model is needed."""

from agents.rl.online import A2C, DQN, PPO, SB3

__all__ = ["A2C", "DQN", "PPO", "SB3"]
