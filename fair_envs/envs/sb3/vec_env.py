"""Episodes behind Stable-Baselines3's VecEnv."""

import dataclasses
import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvWrapper

from fair_envs.engine.numerics import Numbers
from fair_envs.envs.adapter import METADATA, Adapter, CopiesAdapter
from fair_envs.envs.episodes import Episodes
from fair_envs.envs.recording import Recording
from fair_envs.envs.registration import family_behind
from fair_envs.seats.observation import seat_marks, with_seat_marks
from fair_envs.seats.policy import Interface

Infos = list[dict[str, Any]]


class _Entry(Adapter):
    """One seat of one copy: what `get_attr` and `env_method` reach."""

    metadata = METADATA

    def __init__(self, env: GameVecEnv, copy: int, seat: int) -> None:
        self.episodes, self.render_mode, self._copy, self._seat = env.episodes, env.render_mode, copy, seat
        self.spec, self.observation_space, self.action_space = env.spec, env.observation_space, env.action_space

    @property
    def game(self) -> Any:
        return self.episodes.match.games[self._copy]

    def interface(self, seat: int | str | None = None) -> Interface:
        return super().interface(self._seat if seat is None else seat)

    def metrics(self) -> dict[str, Numbers]:
        return self._measures(self._copy)

    def render(self) -> Any:
        return self._frames([self._copy])[0]


class GameVecEnv(VecEnv, CopiesAdapter):
    """Made by `make_vec_env` and `make_self_play_env`. The copies end together and reset within that step.

    The last step's infos hold `TimeLimit.truncated`, `terminal_observation`, `regret`, and Monitor's `episode`.
    """

    def __init__(self, env_id: str, seats: Sequence[int] | None, copies: int, arguments: dict[str, Any]) -> None:
        self._attach(episodes := Episodes(family_behind(env_id), seats, copies, **arguments))
        known = gymnasium.registry.get(env_id)
        own = arguments | ({"seat": seats[0]} if seats else {})
        self.spec = known and dataclasses.replace(known, kwargs=known.kwargs | own)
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
        self.observation_space, self.action_space = space, first.action_space
        self._entries = [_Entry(self, copy, seat) for copy in range(episodes.copies) for seat in episodes.seats]
        self._returns, self._began = np.zeros(len(self._entries)), time.time()
        self._info = {"TimeLimit.truncated": False, **episodes.info}
        super().__init__(len(self._entries), space, first.action_space)

    def reset(self) -> NDArray[Any]:
        """Begin anew, with what `seed` and `set_options` were last given. An automatic reset leaves those waiting."""
        if any(options != self._options[0] for options in self._options):
            raise ValueError("the copies are one match, so they share their options; for several opponents use Mixture")
        observations = self._begin(self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def _begin(self, seed: int | None = None, options: dict[str, Any] | None = None) -> NDArray[Any]:
        self.episodes.reset(seed, options)
        self._returns[:], self.reset_infos = 0, self._members()
        return self._observations()

    def _members(self) -> Infos:
        drawn = self.episodes.members().get("member")
        if drawn is None:
            return [{} for _ in range(self.num_envs)]
        return [{"member": member} for member in (drawn if drawn.ndim > 1 else drawn.tolist())]

    def step_async(self, actions: Any) -> None:
        if len(actions) != self.num_envs:
            raise ValueError(f"step needs {self.num_envs} actions, one for each entry, and got {len(actions)}")
        for index, seat in enumerate(self._seats):
            seat.take_all(actions[index :: len(self._seats)])

    def step_wait(self) -> tuple[NDArray[Any], NDArray[np.float32], NDArray[np.bool_], Infos]:
        is_over, observations = self.episodes.advance(), self._observations()
        rewards = np.concatenate([seat.all_rewards[:, None] for seat in self._seats], axis=1).ravel()
        self._returns += rewards
        if is_over:
            infos, observations = self._final_infos(observations), self._begin()
        else:
            infos = [self._info.copy() for _ in range(self.num_envs)]
        return observations, rewards.astype(np.float32), np.full(self.num_envs, is_over), infos

    def _observations(self) -> NDArray[Any]:
        copies, size = self.episodes.copies, self._seats[0].observations.array.shape[1]
        out = np.empty((copies, len(self._seats), size + self._marks.shape[1]), self.episodes.family.dtype)
        for index, seat in enumerate(self._seats):
            out[:, index, :size] = seat.all_observations
        out[:, :, size:] = self._marks
        return out.reshape(self.num_envs, -1)

    def _final_infos(self, observations: NDArray[Any]) -> Infos:
        episodes = self.episodes
        regrets = episodes.regrets()[:, list(episodes.seats)].ravel().tolist()
        infos, timing = self._members(), {"l": episodes.horizon, "t": time.time() - self._began}
        for info, observation, regret, total in zip(infos, observations, regrets, self._returns.tolist(), strict=True):
            info |= {**episodes.info, "TimeLimit.truncated": True, "terminal_observation": observation}
            info |= {"regret": regret, "episode": {"r": total, **timing}}
        return infos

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


class VecRecordRegret(Recording, VecEnvWrapper):
    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        return self.venv.step_wait()
