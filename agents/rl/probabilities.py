"""The mixed strategy behind a model's action. Call these inside `one_thread()`."""

from typing import Any

import numpy as np
import torch

from agents.rl.view import Observation
from fair_envs.engine.numerics import Numbers


def log_probabilities(policy: Any, observation: Observation) -> torch.Tensor:
    """The library's own actor-critic policy, bit for bit, without the Categorical that takes most of its time."""
    features = policy.pi_features_extractor(torch.from_numpy(observation[None]))
    logits = policy.action_net(policy.mlp_extractor.forward_actor(features))
    return logits - logits.logsumexp(-1, keepdim=True)


def behind(policy: Any, action: int) -> Numbers:
    """The distribution from which a policy has just drawn `action`. One that builds none is deterministic."""
    if not hasattr(policy, "action_dist"):
        return np.eye(1, policy.action_space.n, action)[0]
    return policy.action_dist.distribution.probs[0].numpy().astype(np.float64)


def epsilon_greedy(policy: Any, observation: Observation, epsilon: float) -> Numbers:
    """What a Q-network plays when it explores with probability `epsilon`."""
    strategy = np.full(policy.action_space.n, epsilon / policy.action_space.n)
    if epsilon < 1:
        strategy[int(policy._predict(torch.from_numpy(observation[None])))] += 1 - epsilon
    return strategy


def is_warming_up(model: Any) -> bool:
    return model.num_timesteps < model.learning_starts


def while_learning(model: Any, observation: Observation) -> Numbers:
    """What a Q-learning model plays inside `learn()`."""
    return epsilon_greedy(model.policy, observation, 1.0 if is_warming_up(model) else model.exploration_rate)
