"""The native Gymnasium vector environment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.envs.episodes import Adapter, Episodes
from fair_envs.envs.single import METADATA

Info = dict[str, Any]


class GameVectorEnv(Adapter, VectorEnv[Any, Any, Any]):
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
        self.episodes = Episodes(family or self.family, [seat], num_envs, game, **arguments)
        self._seat, self.render_mode = self.episodes.seat(None), self.episodes.render_mode
        self.num_envs, self._resets_next = self.episodes.copies, False
        modes = {key: mode for mode in AutoresetMode for key in (mode.value, mode)}
        self.autoreset_mode = modes[checks.one_of("autoreset_mode", autoreset_mode, modes)]
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._seat.observation_space, self._seat.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def games(self) -> Sequence[Any]:
        """Each copy's game."""
        return self.episodes.match.games

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[NDArray[Any], Info]:
        if not np.all((options or {}).get("reset_mask", True)):
            raise ValueError("the copies share a clock and reset together; for a partial mask use sync mode")
        super().reset(seed=seed if isinstance(seed, int) else None)
        self.episodes.reset(seed)
        self._resets_next = False
        return self._observations(), {}

    def step(self, actions: Any) -> tuple[NDArray[Any], Numbers, NDArray[np.bool_], NDArray[np.bool_], Info]:
        count = self.num_envs
        if self._resets_next:  # Gymnasium spends this step on the reset, so it is no round
            return self.reset()[0], np.zeros(count), np.zeros(count, bool), np.zeros(count, bool), {}
        self._seat.take_all(actions)
        is_over = self.episodes.advance()
        observations, rewards = self._observations(), self._seat.rewards.array[:count, 0].copy()
        if not is_over:
            return observations, rewards, np.zeros(count, bool), np.zeros(count, bool), {}
        info = self._final_info()
        self._resets_next = self.autoreset_mode == AutoresetMode.NEXT_STEP
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            info = self._masked({"final_obs": np.fromiter(observations, object, count), "final_info": info})
            observations = self.reset()[0]
        return observations, rewards, np.zeros(count, bool), np.ones(count, bool), info

    def _observations(self) -> NDArray[Any]:
        return self._seat.observations.array[: self.num_envs].copy()

    def _masked(self, info: Info) -> Info:
        return info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def _final_info(self) -> Info:
        shared = self.episodes.match.rules.game.info()
        info = {key: np.full(self.num_envs, value, object) for key, value in shared.items()}
        return self._masked({"regret": self.metrics()["regret"][:, self._seat.interface.seat.index].copy(), **info})

    def metrics(self) -> dict[str, Numbers]:
        """Each measure of the episodes so far, shaped (copies, seats)."""
        return self.episodes.now()[0]

    def render(self) -> Any:
        return self.render_mode and tuple(map(self._frame, range(self.num_envs)))

    def close_extras(self, **options: Any) -> None:
        self.episodes.close()
