"""The native Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.envs.adapter import METADATA, CopiesAdapter, gymnasium_seeds
from fair_envs.envs.episodes import Episodes

Info = dict[str, Any]


def autoreset_named(mode: AutoresetMode | str) -> AutoresetMode:
    modes = {key: each for each in AutoresetMode for key in (each.value, each)}
    return modes[checks.one_of("autoreset_mode", mode, modes)]


def info_of_copies(episodes: Episodes) -> Info:
    """What every step says of the game, as arrays. They are read-only, so that steps can share them."""
    return {key: checks.frozen(np.full(episodes.copies, value, object)) for key, value in episodes.info.items()}


class GameVectorEnv(CopiesAdapter, VectorEnv[Any, Any, Any]):
    """`num_envs` copies of GameEnv in one compiled step, with the trajectories of `vectorization_mode="sync"`.

    The copies share a horizon, so they end, and are reset, together.
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        game: Any = None,
        *,
        seat: int = 0,
        family: Any = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        self._attach(Episodes(family or self.family, [seat], num_envs, game, **arguments))
        self._seat, self.num_envs, self._resets_next = self.episodes.seat(None), self.episodes.copies, False
        self.autoreset_mode = autoreset_named(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._seat.observation_space, self._seat.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._info = {key: checks.frozen(each) for key, each in self._masked(info_of_copies(self.episodes)).items()}
        # TorchRL, which needs same-step resets, fails on words outside `final_info`.
        self._earlier_info = {} if self.autoreset_mode == AutoresetMode.SAME_STEP else self._info

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[NDArray[Any], Info]:
        options = dict(options or {})
        if not np.all(options.pop("reset_mask", True)):
            raise ValueError("the copies share a clock and reset together; for a partial mask use sync mode")
        own, seed = gymnasium_seeds(self, seed)
        self.episodes.reset(seed, options)
        super().reset(seed=own)
        self._resets_next = False
        return self._seat.all_observations.copy(), self._masked(self.episodes.members())

    def step(self, actions: Any) -> tuple[NDArray[Any], Numbers, NDArray[np.bool_], NDArray[np.bool_], Info]:
        count, seat = self.num_envs, self._seat
        if self._resets_next:  # Gymnasium spends this step on the reset, so it is no round
            observations, info = self.reset()
            return observations, np.zeros(count), np.zeros(count, bool), np.zeros(count, bool), info
        seat.take_all(actions)
        is_over = self.episodes.advance()
        observations, rewards = seat.all_observations.copy(), seat.all_rewards.copy()
        if not is_over:
            return observations, rewards, np.zeros(count, bool), np.zeros(count, bool), self._earlier_info.copy()
        regrets = self.episodes.regrets()[:, seat.interface.seat.index].copy()
        info = self._masked({"regret": regrets, **self.episodes.members()}) | self._info
        self._resets_next = self.autoreset_mode == AutoresetMode.NEXT_STEP
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            final = self._masked({"final_obs": np.fromiter(observations, object, count), "final_info": info})
            observations, info = self.reset()
            info |= final
        return observations, rewards, np.zeros(count, bool), np.ones(count, bool), info

    def _masked(self, info: Info) -> Info:
        return info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def close_extras(self, **options: Any) -> None:
        self.episodes.close()
