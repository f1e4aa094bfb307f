"""Many copies of a PettingZoo parallel environment in one compiled step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from fair_envs.envs.adapter import CopiesAdapter
from fair_envs.envs.parallel import ByPlayer, EverySeat, Stepped
from fair_envs.envs.registration import family_behind
from fair_envs.envs.vector import autoreset_named, info_of_copies


def make_parallel_vec(env_id: str, copies: int = 1, **arguments: Any) -> GameParallelVectorEnv:
    """`copies` of `pettingzoo.make("parallel", env_id, **arguments)`: PettingZoo's dicts, each value an array.

    Copy i of `reset(seed=s)` plays as that environment does after `reset(seed=s + i)`. The seats may be unequal.
    """
    return GameParallelVectorEnv(family_behind(env_id), copies, **arguments)


class GameParallelVectorEnv(CopiesAdapter, EverySeat):
    """Made by `make_parallel_vec`. The copies end together, and `autoreset_mode` is as in Gymnasium.

    By default the last round empties `agents`, and a further step is spent on the reset and ignores its actions.
    Under SAME_STEP the last round resets at once, and each seat's info holds `final_obs` and `final_info`.
    """

    def __init__(
        self, family: str, copies: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **arguments: Any
    ) -> None:
        super().__init__(family, copies, **arguments)
        self.num_envs, self.autoreset_mode = self.episodes.copies, autoreset_named(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._info, self._resets_next = info_of_copies(self.episodes), False
        self._batched: dict[Any, spaces.Space[Any]] = {}
        self.single_state_space = self._state_space()

    def single_observation_space(self, agent: str) -> spaces.Box:
        return self._seats[agent].observation_space

    def single_action_space(self, agent: str) -> spaces.Space[Any]:
        return self._seats[agent].action_space

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._batch(self.single_observation_space(agent), (agent, "observation"))

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._batch(self.single_action_space(agent), (agent, "action"))

    @property
    def state_space(self) -> spaces.Space[Any]:
        return self._batch(self.single_state_space, "state")

    def _batch(self, space: spaces.Space[Any], key: Any) -> spaces.Space[Any]:
        """Made on first use, since a batched space is several times the size of its observations."""
        if key not in self._batched:
            self._batched[key] = batch_space(space, self.num_envs)
        return self._batched[key]

    def reset(self, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[ByPlayer, ByPlayer]:
        self._begin(seed, options)
        self._resets_next = False
        return self._observations(), {player: {} for player in self._seats}

    def step(self, actions: Mapping[str, Any]) -> Stepped:
        if self._resets_next:
            observations, infos = self.reset()
            return observations, self._zeros(float), self._zeros(bool), self._zeros(bool), infos
        if self.agents:
            self._check_players(actions)
            for player, seat in self._pairs:
                seat.take_all(actions[player])
        is_over, observations = self.episodes.advance(), self._observations()
        rewards = {player: seat.all_rewards.copy() for player, seat in self._pairs}
        infos = {player: self._info.copy() for player in self._seats}
        if not is_over:
            return observations, rewards, self._zeros(bool), self._zeros(bool), infos
        for info, regrets in zip(infos.values(), self.episodes.regrets().T.copy(), strict=True):
            info["regret"] = regrets
        self.agents, self._resets_next = [], self.autoreset_mode == AutoresetMode.NEXT_STEP
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            infos = {player: {"final_obs": observations[player], "final_info": info} for player, info in infos.items()}
            observations = self.reset()[0]
        return observations, rewards, self._zeros(bool), {each: np.ones(self.num_envs, bool) for each in infos}, infos

    def _observations(self) -> ByPlayer:
        return {player: seat.all_observations.copy() for player, seat in self._pairs}

    def _zeros(self, dtype: type) -> ByPlayer:
        return {player: np.zeros(self.num_envs, dtype) for player in self._seats}

    def state(self) -> NDArray[Any]:
        """For each copy, every seat's observation end to end: for a centralised critic, never for a player."""
        return np.hstack([seat.all_observations for seat in self._seats.values()])
