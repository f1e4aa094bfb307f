"""PPO, A2C and DQN, moved one round at a time.

These make the calls that `learn()` makes, in its order, so they reach the same weights. With no thread
involved, a model can be copied or pickled between any two rounds.
"""

from typing import Any

import numpy as np
import torch

from agents.rl import probabilities
from agents.rl.view import Observation
from fair_envs.engine.numerics import Numbers


class Stepper:
    """Moves a model. `act` and `learn` alternate, and `learn` gets the observation that follows the action."""

    def __init__(self, model: Any, rounds: int) -> None:
        self.model = model
        model._setup_learn(rounds)
        model.policy.set_training_mode(False)

    def close(self) -> None:
        """There is nothing to release, so the model can play on."""

    def _note_progress(self) -> None:
        """Schedules stay at their last value if the model plays on past its horizon."""
        total = self.model._total_timesteps
        self.model._update_current_progress_remaining(min(self.model.num_timesteps, total), total)


class OnPolicyStepper(Stepper):
    def act(self, observation: Observation) -> tuple[int, Numbers]:
        self.model._last_obs = observation[None]
        with torch.no_grad():
            self._sampled = self.model.policy(torch.from_numpy(self.model._last_obs))
        return int(self._sampled[0]), probabilities.last_sampled(self.model.policy)

    def learn(self, reward: float, observation: Observation, is_last: bool) -> None:
        model, buffer, (action, value, log_probability) = self.model, self.model.rollout_buffer, self._sampled
        rewards, dones = np.array([reward], np.float32), np.array([is_last])
        model.num_timesteps += 1
        if is_last:  # the horizon truncates, so the value of what would follow is added
            rewards[0] += float(model.gamma * self._value(observation))
        buffer.add(model._last_obs, action.numpy(), rewards, model._last_episode_starts, value, log_probability)
        model._last_episode_starts = dones
        if buffer.full:
            buffer.compute_returns_and_advantage(self._value(observation), dones)
            self._note_progress()
            model.train()
            model.policy.set_training_mode(False)
            model.policy.action_dist.distribution = None  # it holds training's graph, which cannot be copied
            buffer.reset()

    def _value(self, observation: Observation) -> torch.Tensor:
        with torch.no_grad():
            return self.model.policy.predict_values(torch.from_numpy(observation[None]))


class DQNStepper(Stepper):
    def act(self, observation: Observation) -> tuple[int, Numbers]:
        model = self.model
        model._last_obs, strategy = observation[None], probabilities.while_learning(model, observation)
        explores = probabilities.is_warming_up(model) or np.random.rand() < model.exploration_rate  # noqa: NPY002
        self._action = int(model.action_space.sample() if explores else strategy.argmax())
        return self._action, strategy

    def learn(self, reward: float, observation: Observation, is_last: bool) -> None:
        model, period = self.model, self.model.train_freq.frequency
        model.num_timesteps += 1
        outcome = np.array([reward], np.float32), np.array([is_last]), [{"TimeLimit.truncated": is_last}]
        model.replay_buffer.add(model._last_obs, observation[None], np.array([self._action]), *outcome)
        self._note_progress()
        model._on_step()
        steps = model.gradient_steps if model.gradient_steps >= 0 else period
        if model.num_timesteps % period == 0 and model.num_timesteps > model.learning_starts and steps:
            model.train(batch_size=model.batch_size, gradient_steps=steps)
            model.policy.set_training_mode(False)
