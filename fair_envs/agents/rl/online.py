"""Stable-Baselines3's algorithms as agents that learn in their seats.

A run is one episode of `learn()`. The model sees the environments' observation, draws its own action, and is
paid that action's payoff in the standard range. Regret is charged on the probabilities behind the draw.
Nothing is proved about it.
"""

import functools
import inspect
import json
from importlib import resources
from typing import Any, ClassVar, Self

import numpy as np

from fair_envs.agents.rl import algorithms
from fair_envs.kit import (
    OBSERVATION_KINDS,
    Agent,
    Feedback,
    Numbers,
    Seat,
    checks,
    layout,
    observation_space,
    require_sb3,
    revealed,
    size_of,
)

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

    needs = ("t", "action", "observation")
    draws_own_action = True

    def __init__(self, cls: type | str, observation: str = "feedback", **settings: Any) -> None:
        require_sb3(f"agents.{type(self).__name__}")
        self.cls, self.settings = cls, settings
        self.observation = checks.one_of("kind of observation:", observation, OBSERVATION_KINDS)
        if settings or not isinstance(self, _Tuned):  # listing the agents must not import torch
            algorithms.check_settings(algorithms.resolved(cls), settings)

    def settings_for(self, seat: Seat) -> dict[str, Any]:
        """The arguments that the algorithm gets in this seat."""
        return dict(self.settings)

    def refusal(self, seat: Seat) -> str | None:
        return "it learns from a reward, and this seat is shown none" if revealed(seat).isdisjoint(_PAYING) else None

    def needs_in(self, seat: Seat) -> tuple[str, ...]:
        return *self.needs, next(name for name in _PAYING if name in revealed(seat))

    def start(self, seat: Seat) -> None:
        from fair_envs.agents.rl.seating import seated

        if reason := self.refusal(seat):
            raise ValueError(f"{self!r} cannot take this seat: {reason}")
        algorithm, settings = algorithms.resolved(self.cls), self.settings_for(seat)
        has_schedule = any(callable(settings.get(name)) for name in ("learning_rate", "clip_range", "clip_range_vf"))
        if seat.horizon is None and (has_schedule or "exploration_fraction" in inspect.signature(algorithm).parameters):
            raise ValueError(f"{self!r} follows a schedule over the horizon, so its Seat needs one")
        self._seat, self._paid_by = seat, self.needs_in(seat)[-1]
        self._reward: float | None = None  # the last round's, until the model has learnt from it
        seed = int(np.random.default_rng(seat.rng).integers(2**32))
        self._driver = seated(algorithm, settings, seat, observation_space(seat, self.observation), seed)
        self.model = self._driver.model

    def strategy(self, context: Numbers) -> Numbers:
        observation = context.astype(np.float32)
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
        if feedback.t == self._seat.horizon:
            self._driver.learn(reward, feedback.observation.astype(np.float32), True)
        else:
            self._reward = reward

    def finish(self) -> None:
        if "_driver" in vars(self):
            self._driver.close()


@functools.cache
def _tuned_settings() -> dict[str, dict[str, dict[str, Any]]]:
    return json.loads(resources.files("fair_envs.agents.rl").joinpath("tuned.json").read_text())["settings"]


class _Tuned(SB3):
    library_name: ClassVar[str]
    state_version = 2

    def __init__(self, *, tuned: bool = True, observation: str = "feedback", **settings: Any) -> None:
        self.tuned = checks.flag("tuned", tuned)
        super().__init__(self.library_name, observation, **settings)

    def settings_for(self, seat: Seat) -> dict[str, Any]:
        if not self.tuned:
            return dict(self.settings)
        by_family = _tuned_settings()[self.library_name]
        return by_family.get(seat.family or "", by_family["fair_zero_sum"]) | self.settings

    def saved_state(self) -> dict[str, Any]:
        state = {"reward": self._reward, "driver": self._driver.saved_state()}
        return state | {"settings": self.settings_for(self._seat)}

    def restore_state(self, saved: dict[str, Any]) -> None:
        if saved["settings"] != self.settings_for(self._seat):  # the defaults have changed since
            self.tuned, self.settings = False, saved["settings"]
            self.start(self._seat)
        self._driver.restore_state(saved["driver"])
        self._reward, self._action = saved["reward"], saved["driver"]["action"]

    def migrated(self, saved: dict[str, Any], version: int, seat: Seat) -> tuple[Self, dict[str, Any]]:
        """Version 1 kept the observation in `view`: the number of rounds played, and from entry 4 the vector."""
        parts, played = layout(seat, self.observation), saved["view"][0]
        vector = saved["view"][4 : 4 + size_of(parts)]
        kept = {"observed.vector": vector, "clock": [0], "random": np.zeros(4), "strategy": np.zeros(seat.actions)}
        if "counts" in parts:
            visits = np.round(played * vector[parts["counts"]])
            sums = vector[parts["means"]].reshape(len(visits), -1) * np.maximum(visits, 1)[:, None]
            kept |= {"observed.visits": visits, "observed.sums": sums.ravel()}
        if seat.groups:
            kept |= {"groups": vector[parts["groups"]], "active": np.zeros(seat.groups + 1)}
        return self, saved | kept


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
