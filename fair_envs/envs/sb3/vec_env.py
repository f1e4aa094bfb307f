"""Episodes behind Stable-Baselines3's VecEnv."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from fair_envs.engine.numerics import Numbers
from fair_envs.envs.episodes import Adapter, Episodes
from fair_envs.seats.observation import seat_marks, with_seat_marks
from fair_envs.seats.policy import Interface

Infos = list[dict[str, Any]]


class _Entry(Adapter):
    """One seat of one copy: what `get_attr` and `env_method` reach."""

    def __init__(self, episodes: Episodes, copy: int, seat: int) -> None:
        self.episodes, self.render_mode, self._copy, self._seat = episodes, episodes.render_mode, copy, seat

    @property
    def game(self) -> Any:
        return self.episodes.match.games[self._copy]

    def interface(self, seat: int | str | None = None) -> Interface:
        return super().interface(self._seat if seat is None else seat)

    def metrics(self) -> dict[str, Numbers]:
        return {name: values[self._copy] for name, values in self.episodes.now()[0].items()}

    def render(self) -> Any:
        return self._frame(self._copy)


class GameVecEnv(VecEnv):
    """Made by `make_vec_env` and `make_self_play_env`. The copies end together and reset within that step.

    The last step's infos hold `TimeLimit.truncated`, `terminal_observation`, `regret`, and Monitor's `episode`.
    """

    def __init__(self, family: str, seats: Sequence[int] | None, copies: int, arguments: dict[str, Any]) -> None:
        self.episodes = episodes = Episodes(family, seats, copies, **arguments)
        self._seats = list(episodes.seats.values())
        first, count = self._seats[0], len(self._seats)
        space = first.observation_space
        self._marks = seat_marks(count) if seats is None else np.zeros((1, 0), np.float32)
        if seats is None:
            if count < 2 or any((seat.layout, seat.count) != (first.layout, first.count) for seat in self._seats):
                raise ValueError(
                    "one policy can share only two or more seats with the same actions and feedback, which "
                    f"{first.interface.game} lacks; seat a model in each with play(game, agents.PPO())"
                )
            space = with_seat_marks(space, count)
        self._entries = [_Entry(episodes, copy, seat) for copy in range(episodes.copies) for seat in episodes.seats]
        self._returns, self._began = np.zeros(len(self._entries)), time.time()
        super().__init__(len(self._entries), space, first.action_space)

    def reset(self) -> NDArray[Any]:
        self.episodes.reset(self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = 0
        return self._observations()

    def step_async(self, actions: Any) -> None:
        if len(actions) != self.num_envs:
            raise ValueError(f"step needs {self.num_envs} actions, one for each entry, and got {len(actions)}")
        for index, seat in enumerate(self._seats):
            seat.take_all(actions[index :: len(self._seats)])

    def step_wait(self) -> tuple[NDArray[Any], NDArray[np.float32], NDArray[np.bool_], Infos]:
        is_over, observations = self.episodes.advance(), self._observations()
        rewards = np.concatenate([seat.rewards.array[: self.episodes.copies] for seat in self._seats], axis=1).ravel()
        self._returns += rewards
        if is_over:
            infos, observations = self._final_infos(observations), self.reset()
        else:
            infos = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        return observations, rewards.astype(np.float32), np.full(self.num_envs, is_over), infos

    def _observations(self) -> NDArray[Any]:
        copies, size = self.episodes.copies, self._seats[0].observations.array.shape[1]
        out = np.empty((copies, len(self._seats), size + self._marks.shape[1]), self.episodes.family.dtype)
        for index, seat in enumerate(self._seats):
            out[:, index, :size] = seat.observations.array[:copies]
        out[:, :, size:] = self._marks
        return out.reshape(self.num_envs, -1)

    def _final_infos(self, observations: NDArray[Any]) -> Infos:
        episodes = self.episodes
        shared = {"TimeLimit.truncated": True, **episodes.match.rules.game.info()}
        regrets = self.metrics()["regret"][:, list(episodes.seats)].ravel().tolist()
        timing = {"l": episodes.horizon, "t": time.time() - self._began}
        return [
            {"terminal_observation": observation, "regret": regret, "episode": {"r": total, **timing}, **shared}
            for observation, regret, total in zip(observations, regrets, self._returns.tolist(), strict=True)
        ]

    def metrics(self) -> dict[str, Numbers]:
        """Each measure of the episodes so far, shaped (copies, seats)."""
        return self.episodes.now()[0]

    def close(self) -> None:
        self.episodes.close()

    def _chosen(self, indices: VecEnvIndices) -> list[_Entry]:
        return [self._entries[index] for index in self._get_indices(indices)] if indices is not None else self._entries

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(entry, attr_name) for entry in self._chosen(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"cannot set {attr_name!r}: the copies are one compiled match, so make a new environment")

    def env_method(self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **options: Any) -> list[Any]:
        return [method(*arguments, **options) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """The library asks this to learn whether infos hold Monitor's `episode`, which they do."""
        return [wrapper_class is Monitor] * len(self._chosen(indices))

    def get_images(self) -> list[Any]:
        return self.env_method("render")
