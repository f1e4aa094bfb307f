"""Reinforcement learning in a seat. Torch is imported only when one of the library's models is needed."""

from fair_envs.agents.rl import training as training
from fair_envs.agents.rl.a2c import A2C
from fair_envs.agents.rl.dqn import DQN
from fair_envs.agents.rl.from_function import FromFunction
from fair_envs.agents.rl.library import SB3
from fair_envs.agents.rl.magnet_ppo import MagnetPPO
from fair_envs.agents.rl.ppo import PPO
from fair_envs.agents.rl.pretrained import Pretrained

__all__ = ["A2C", "DQN", "PPO", "SB3", "FromFunction", "MagnetPPO", "Pretrained"]
