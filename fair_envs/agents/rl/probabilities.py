"""The mixed strategy behind a model's action. Call these inside `one_thread()`."""

from typing import Any

import numpy as np
import torch

from fair_envs.kit import Numbers, Observation


def behind(policy: Any, actions: Any) -> Numbers:
    """The distributions from which a policy has just drawn `actions`. One that builds none is deterministic."""
    if not hasattr(policy, "action_dist"):
        return (np.arange(policy.action_space.n) == np.reshape(actions, (-1, 1))).astype(np.float64)
    return policy.action_dist.distribution.probs.detach().numpy().astype(np.float64)


def epsilon_greedy(policy: Any, rows: Observation, epsilon: float) -> Numbers:
    """What a Q-network plays for each row when it explores with probability `epsilon`."""
    strategies = np.full((len(rows), policy.action_space.n), epsilon / policy.action_space.n)
    if epsilon < 1:
        strategies[np.arange(len(rows)), policy._predict(torch.from_numpy(rows)).numpy()] += 1 - epsilon
    return strategies


def while_learning(model: Any, observation: Observation) -> Numbers:
    """What a Q-learning model plays inside `learn()`."""
    epsilon = 1.0 if model.num_timesteps < model.learning_starts else model.exploration_rate
    return epsilon_greedy(model.policy, observation[None], epsilon)[0]
