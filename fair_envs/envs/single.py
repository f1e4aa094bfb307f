"""The Gymnasium environment."""

import inspect
from typing import Any

import gymnasium
from numpy.typing import NDArray

from fair_envs.envs.adapter import METADATA, Adapter, gymnasium_seeds
from fair_envs.envs.episodes import Episodes


class GameEnv(Adapter, gymnasium.Env[NDArray[Any], Any]):
    """One seat of a repeated game, `seat`, against opponents in the others. See Episodes for the other arguments.

    An episode is `horizon` rounds. It ends by truncation, and its last `info` holds the seat's `regret`.
    """

    metadata = METADATA

    def __init__(self, game: Any = None, *, seat: int = 0, family: Any = None, **arguments: Any) -> None:
        arguments.setdefault("max_episode_steps", _time_limit_of(self))
        self._attach(Episodes(family or self.family, [seat], 1, game, **arguments))
        self._seat, self._info = self.episodes.seat(None), self.episodes.info
        self.observation_space, self.action_space = self._seat.observation_space, self._seat.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        own, seed = gymnasium_seeds(self, seed)
        self.episodes.reset(seed, options)
        super().reset(seed=own)
        return self._seat.observation.copy(), self._members()

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        seat = self._seat
        seat.take(action)
        is_over = self.episodes.advance()
        info = self._final_info() if is_over else self._info.copy()
        return seat.observation.copy(), seat.reward[0], False, is_over, info

    def _members(self) -> dict[str, Any]:
        return {key: drawn[0] if drawn.ndim > 1 else drawn.item() for key, drawn in self.episodes.members().items()}

    def _final_info(self) -> dict[str, Any]:
        regret = self.episodes.regrets().item(0, self._seat.interface.seat.index)
        return {"regret": regret, **self._members(), **self._info}

    def close(self) -> None:
        self.episodes.close()


def _time_limit_of(env: GameEnv) -> int | None:
    """The `max_episode_steps` of the call of `gymnasium.make` that is constructing `env`, if one is.

    Gymnasium gives it only to a TimeLimit wrapper, which would end an episode without the environment's knowledge.
    """
    frame: Any = inspect.currentframe()
    frame = frame.f_back
    while frame.f_code.co_name == "__init__" and frame.f_locals.get("self") is env:
        frame = frame.f_back
    if frame.f_code is not gymnasium.make.__code__:
        return None
    return frame.f_locals["max_episode_steps"] or frame.f_locals["env_spec"].max_episode_steps
