"""Stable-Baselines3's own `learn()` in a seat: the reference for the compiled agents, and the way to any other setting.

A run is one episode. The model sees the environments' observation, draws its own action, and is paid that action's
payoff in the standard range. Regret is charged on the probabilities behind the draw. Nothing is proved about it.
"""

from typing import Any

import numpy as np

from fair_envs.agents.rl import algorithms
from fair_envs.kit import OBSERVATION_KINDS, Agent, Feedback, Numbers, Seat, checks, require_sb3, revealed

#: What pays the model, by preference. Under full information `reward` adds the noise of the others' draws.
_PAYING = ("payoffs", "reward", "earned")
NO_HORIZON = "it follows a schedule over the horizon, so its Seat needs one"


class Reinforced(Agent):
    """An agent that learns from the observation, and from the pay for the action that it drew itself."""

    needs = ("t", "action", "observation")
    draws_own_action = True

    def refusal(self, seat: Seat) -> str | None:
        return "it learns from a reward, and this seat is shown none" if revealed(seat).isdisjoint(_PAYING) else None

    def needs_in(self, seat: Seat) -> tuple[str, ...]:
        return *self.needs, paid_by(seat)


def paid_by(seat: Seat) -> str:
    return next(name for name in _PAYING if name in revealed(seat))


class SB3(Reinforced):
    """Any Stable-Baselines3 algorithm for discrete actions, such as `SB3(sb3_contrib.RecurrentPPO, n_steps=64)`.

    Once started, as in `play(..., keep="learners")`, it has the library's own object as `model`.

    Args:
        cls: The algorithm's class, its name in Stable-Baselines3, or "module:Class".
        observation: "feedback", or "statistics" to add running counts and means.
        **settings: Arguments of `cls`. `policy` defaults to its multilayer perceptron.
    """

    def __init__(self, cls: type | str, observation: str = "feedback", **settings: Any) -> None:
        require_sb3(f"agents.{type(self).__name__}")
        self.cls, self.settings = cls, settings
        self.observation = checks.one_of("kind of observation:", observation, OBSERVATION_KINDS)
        algorithms.check_settings(algorithms.resolved(cls), settings)

    def settings_for(self, seat: Seat) -> dict[str, Any]:
        """The arguments that the algorithm gets in this seat."""
        return dict(self.settings)

    def start(self, seat: Seat) -> None:
        from fair_envs.agents.rl.seating import seated

        if reason := self.refusal(seat):
            raise ValueError(f"{self!r} cannot take this seat: {reason}")
        algorithm, settings = algorithms.resolved(self.cls), self.settings_for(seat)
        has_schedule = any(callable(settings.get(name)) for name in ("learning_rate", "clip_range", "clip_range_vf"))
        if seat.horizon is None and (has_schedule or "exploration_fraction" in checks.parameters(algorithm)):
            raise ValueError(f"{self!r} cannot take this seat: {NO_HORIZON}")
        self.seat, self._paid_by = seat, paid_by(seat)
        self._reward: float | None = None  # the last round's, until the model has learnt from it
        seed = int(np.random.default_rng(seat.rng).integers(2**32))
        self._driver = seated(algorithm, settings, seat, self.observation, seed)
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
        reward = checks.real(self._paid_by, reward) / (self.seat.unit if self._paid_by == "earned" else 1.0)
        if feedback.t == self.seat.horizon:
            self._driver.learn(reward, feedback.observation.astype(np.float32), True)
        else:
            self._reward = reward

    def finish(self) -> None:
        if "_driver" in vars(self):
            self._driver.close()

    def saved_state(self) -> dict[str, Any]:
        return {"reward": self._reward, "driver": self._driver.saved_state()}

    def restore_state(self, saved: dict[str, Any]) -> None:
        self._driver.restore_state(saved["driver"])
        self._reward, self._action = saved["reward"], saved["driver"]["action"]
