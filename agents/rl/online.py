"""Stable-Baselines3's algorithms as agents that learn in their seats.

A run is one episode of `learn()`. The model sees the environments' observation, draws its own action, and is
paid that action's payoff in the standard range. Regret is charged on the probabilities behind the draw.
Nothing is proved about it.
"""

import functools
import inspect
import json
from importlib import resources
from typing import Any, ClassVar

import numpy as np

from agents.rl import algorithms
from agents.rl.view import View, with_fields
from fair_envs import checks
from fair_envs.engine.agent import Agent
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.observation import KINDS
from fair_envs.engine.seat import Feedback, Seat
from fair_envs.envs.sb3 import require_sb3

TUNED_FORMAT = 1
#: What pays the model, by preference. Under full information `reward` adds the noise of the others' draws.
_PAYING = ("payoffs", "reward", "earned")


class SB3(Agent):
    """Any Stable-Baselines3 algorithm for discrete actions, such as `SB3(sb3_contrib.RecurrentPPO, n_steps=64)`.

    Once started, as in `play(..., keep="learners")`, it has the library's own object as `model`.

    Args:
        cls: The algorithm's class, its name in Stable-Baselines3, or "module:Class".
        observation: "feedback", or "statistics" to add running counts and means.
        **settings: Arguments of `cls`. `policy` defaults to its multilayer perceptron.
    """

    needs = ("t", "action")
    draws_own_action = True

    def __init__(self, cls: type | str, observation: str = "feedback", **settings: Any) -> None:
        require_sb3(f"agents.{type(self).__name__}")
        self.cls, self.settings = cls, settings
        self.observation = checks.one_of("kind of observation:", observation, KINDS)
        if settings or not isinstance(self, _Tuned):  # listing the agents must not import torch
            algorithms.check_settings(algorithms.resolved(cls), settings)

    def settings_for(self, seat: Seat) -> dict[str, Any]:
        """The arguments that the algorithm gets in this seat."""
        return dict(self.settings)

    def refusal(self, seat: Seat) -> str | None:
        if not any(name in (with_fields(seat).reveals or ()) for name in _PAYING):
            return "it learns from a reward, and this seat is shown none"
        return None

    def start(self, seat: Seat) -> None:
        from agents.rl.seating import seated

        if reason := self.refusal(seat):
            raise ValueError(f"{self!r} cannot take this seat: {reason}")
        algorithm, settings = algorithms.resolved(self.cls), self.settings_for(seat)
        has_schedule = any(callable(settings.get(name)) for name in ("learning_rate", "clip_range", "clip_range_vf"))
        if seat.horizon is None and (has_schedule or "exploration_fraction" in inspect.signature(algorithm).parameters):
            raise ValueError(f"{self!r} follows a schedule over the horizon, so its Seat needs one")
        self._seat, self._view = with_fields(seat), View(seat, self.observation)
        self._paid_by = next(name for name in _PAYING if name in (self._seat.reveals or ()))
        self._reward: float | None = None  # the last round's, until the model has learnt from it
        seed = int(np.random.default_rng(seat.rng).integers(2**32))
        self._driver = seated(algorithm, settings, seat, self._view.space, seed)
        self.model = self._driver.model

    def strategy(self, context: Any = None) -> Numbers:
        self._view.announce(context)
        observation = self._view.observation()
        if self._reward is not None:  # a transition ends with the next context, so learning waits for it
            self._driver.learn(self._reward, observation, False)
            self._reward = None
        self._action, strategy = self._driver.act(observation)
        return strategy / strategy.sum()

    def own_action(self) -> int:
        return self._action

    def update(self, feedback: Feedback) -> None:
        paid = getattr(feedback, self._paid_by)
        reward = paid[self._action] if self._paid_by == "payoffs" else paid
        reward = checks.real(self._paid_by, reward) / (self._seat.unit if self._paid_by == "earned" else 1.0)
        self._view.record(feedback)
        if feedback.t == self._seat.horizon:
            self._driver.learn(reward, self._view.observation(), True)
        else:
            self._reward = reward

    def finish(self) -> None:
        if "_driver" in vars(self):
            self._driver.close()


@functools.cache
def _tuned_settings() -> dict[str, dict[str, dict[str, Any]]]:
    return json.loads(resources.files("agents.rl").joinpath("tuned.json").read_text())["settings"]


class _Tuned(SB3):
    library_name: ClassVar[str]

    def __init__(self, *, tuned: bool = True, observation: str = "feedback", **settings: Any) -> None:
        self.tuned = checks.flag("tuned", tuned)
        super().__init__(self.library_name, observation, **settings)

    def settings_for(self, seat: Seat) -> dict[str, Any]:
        if not self.tuned:
            return dict(self.settings)
        by_family = _tuned_settings()[self.library_name]
        return by_family.get(seat.family or "", by_family["fair_zero_sum"]) | self.settings

    def saved_state(self) -> dict[str, Any]:
        state = {"view": self._view.numbers.copy(), "reward": self._reward, "driver": self._driver.saved_state()}
        return state | {"settings": self.settings_for(self._seat)}

    def restore_state(self, saved: dict[str, Any]) -> None:
        if saved["settings"] != self.settings_for(self._seat):
            raise ValueError(f"it was saved with the settings {saved['settings']}, and the defaults have since changed")
        self._driver.restore_state(saved["driver"])
        self._view.numbers[:], self._reward = saved["view"], saved["reward"]


class PPO(_Tuned):
    """Proximal policy optimisation (Schulman et al., 2017), as Stable-Baselines3 has it.

    Args:
        tuned: Whether to start from the settings found for the game's family, or from the library's defaults.
        observation: "feedback", or "statistics" to add running counts and means.
        **settings: Arguments of `stable_baselines3.PPO`, which override either.
    """

    library_name = "PPO"


class A2C(_Tuned):
    """Advantage actor-critic (Mnih et al., 2016), as Stable-Baselines3 has it. It takes arguments as PPO does."""

    library_name = "A2C"


class DQN(_Tuned):
    """Deep Q-learning (Mnih et al., 2015), as Stable-Baselines3 has it. It takes arguments as PPO does.

    Its strategy is uniform while it warms up, and epsilon-greedy afterwards.
    """

    library_name = "DQN"
