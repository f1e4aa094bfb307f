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


def epsilon_greedy(greedy: Any, actions: int, epsilon: float) -> Numbers:
    """For each of the `greedy` actions, the strategy that explores with probability `epsilon` and else plays it."""
    strategies = np.full((len(greedy), actions), epsilon / actions)
    strategies[np.arange(len(greedy)), greedy] += 1 - epsilon
    return strategies


def of_q_network(policy: Any, rows: Observation, epsilon: float) -> Numbers:
    """What a Q-network plays for each row. One that only explores is not asked, as in the library."""
    greedy = policy._predict(torch.from_numpy(rows)).numpy() if epsilon < 1 else np.zeros(len(rows), int)
    return epsilon_greedy(greedy, policy.action_space.n, epsilon)


def while_learning(model: Any, observation: Observation) -> Numbers:
    """What a Q-learning model plays inside `learn()`."""
    epsilon = 1.0 if model.num_timesteps < model.learning_starts else model.exploration_rate
    return of_q_network(model.policy, observation[None], epsilon)[0]
