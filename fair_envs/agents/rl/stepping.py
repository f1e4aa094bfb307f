"""PPO, A2C and DQN, moved one round at a time.

These do what `learn()` does, in its order and with its random numbers, so they reach the same weights. With no
thread involved, a model can be copied or pickled between any two rounds.
"""

from typing import Any

import numpy as np
import torch

from fair_envs.agents.rl import probabilities, saving
from fair_envs.agents.rl.isolation import Isolation, one_thread
from fair_envs.kit import Numbers, Observation


class Stepper:
    """Moves a model. `act` and `learn` alternate, and `learn` gets the observation that follows the action."""

    def __init__(self, model: Any, rounds: int, isolation: Isolation) -> None:
        self.model, self._isolation, self._action = model, isolation, 0
        model._setup_learn(rounds)
        model.policy.set_training_mode(False)

    def close(self) -> None:
        """There is nothing to release, so the model can play on."""

    def saved_state(self) -> dict[str, Any]:
        return {"model": saving.saved(self.model), "generators": self._isolation.__getstate__(), "action": self._action}

    def restore_state(self, saved: dict[str, Any]) -> None:
        saving.restore(self.model, saved["model"])
        self._isolation.__setstate__(saved["generators"])
        self._action = saved["action"]

    def _note_progress(self) -> None:
        """Schedules stay at their last value if the model plays on past its horizon."""
        total = self.model._total_timesteps
        self.model._update_current_progress_remaining(min(self.model.num_timesteps, total), total)

    def _train(self, **arguments: int) -> None:
        with self._isolation.turn():
            self.model.train(**arguments)
        self.model.policy.set_training_mode(False)


class OnPolicyStepper(Stepper):
    def __init__(self, model: Any, rounds: int, isolation: Isolation) -> None:
        super().__init__(model, rounds, isolation)
        # The weights stand still during a rollout, and bandit feedback gives few different observations.
        self._outputs: dict[bytes, tuple[torch.Tensor, ...]] = {}

    def _evaluated(self, observation: Observation) -> tuple[torch.Tensor, ...]:
        """The actions' probabilities, their logarithms, and the observation's value."""
        key, policy = observation.tobytes(), self.model.policy
        if key not in self._outputs:
            with one_thread():
                logarithms = probabilities.log_probabilities(policy, observation)
                value = policy.predict_values(torch.from_numpy(observation[None]))
                self._outputs[key] = logarithms.softmax(-1), logarithms, value
        return self._outputs[key]

    def act(self, observation: Observation) -> tuple[int, Numbers]:
        self.model._last_obs, strategy = observation[None], self._evaluated(observation)[0]
        self._action = int(torch.multinomial(strategy, 1, True, generator=self._isolation.torch))
        return self._action, strategy.numpy()[0].astype(np.float64)

    def learn(self, reward: float, observation: Observation, is_last: bool) -> None:
        model, buffer = self.model, self.model.rollout_buffer
        rewards, dones = np.array([reward], np.float32), np.array([is_last])
        model.num_timesteps += 1
        if is_last:  # the horizon truncates, so the value of what would follow is added
            rewards[0] += float(model.gamma * self._evaluated(observation)[2])
        _, logarithms, value = self._evaluated(model._last_obs[0])
        action, logarithm = np.array([self._action]), logarithms[:, self._action]
        buffer.add(model._last_obs, action, rewards, model._last_episode_starts, value, logarithm)
        model._last_episode_starts = dones
        if buffer.full:
            buffer.compute_returns_and_advantage(self._evaluated(observation)[2], dones)
            self._note_progress()
            self._train()
            model.policy.action_dist.distribution = None  # it holds training's graph, which cannot be copied
            self._outputs.clear()
            buffer.reset()


class DQNStepper(Stepper):
    def act(self, observation: Observation) -> tuple[int, Numbers]:
        model = self.model
        with one_thread():
            model._last_obs, strategy = observation[None], probabilities.while_learning(model, observation)
        explores = probabilities.is_warming_up(model) or self._isolation.numpy.rand() < model.exploration_rate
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
            self._train(batch_size=model.batch_size, gradient_steps=steps)
