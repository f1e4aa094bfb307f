"""The mixed strategy behind a model's action."""

from typing import Any

import numpy as np
import torch

from agents.rl.view import Observation
from fair_envs.engine.numerics import Numbers


def last_sampled(policy: Any) -> Numbers:
    """The distribution that an actor-critic policy has just built."""
    return policy.action_dist.distribution.probs[0].numpy().astype(np.float64)


def epsilon_greedy(policy: Any, observation: Observation, epsilon: float) -> Numbers:
    """What a Q-network plays when it explores with probability `epsilon`."""
    strategy = np.full(policy.action_space.n, epsilon / policy.action_space.n)
    if epsilon < 1:
        with torch.no_grad():
            strategy[int(policy._predict(torch.from_numpy(observation[None])))] += 1 - epsilon
    return strategy


def is_warming_up(model: Any) -> bool:
    return model.num_timesteps < model.learning_starts


def while_learning(model: Any, observation: Observation) -> Numbers:
    """What a Q-learning model plays inside `learn()`."""
    return epsilon_greedy(model.policy, observation, 1.0 if is_warming_up(model) else model.exploration_rate)
