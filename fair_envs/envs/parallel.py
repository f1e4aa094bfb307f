"""The PettingZoo environments."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from fair_envs.envs.adapter import METADATA, Adapter
from fair_envs.envs.episodes import Episodes

ByPlayer = dict[str, Any]
Stepped = tuple[ByPlayer, ByPlayer, ByPlayer, ByPlayer, ByPlayer]


class EverySeat(Adapter, ParallelEnv[str, NDArray[Any], Any]):
    """Episodes with every seat open, as `player_0`, `player_1` and so on. `max_cycles` means `horizon`."""

    def __init__(self, family: Any, copies: int, max_cycles: int | None = None, **arguments: Any) -> None:
        if max_cycles is not None and arguments.setdefault("horizon", max_cycles) != max_cycles:
            raise ValueError(f"max_cycles={max_cycles} and horizon={arguments['horizon']} disagree; give one of them")
        self._attach(Episodes(family, None, copies, **arguments))
        self.metadata = METADATA | {"name": f"{self.game.family}_v0", "is_parallelizable": True}
        self._seats = {f"player_{index}": seat for index, seat in self.episodes.seats.items()}
        self.possible_agents, self._pairs = list(self._seats), list(self._seats.items())
        self.agents: list[str] = []

    def _state_space(self) -> spaces.Box:
        boxes = [seat.observation_space for seat in self._seats.values()]
        low, high = np.concatenate([box.low for box in boxes]), np.concatenate([box.high for box in boxes])
        return spaces.Box(low, high, dtype=self.episodes.family.dtype)

    def _begin(self, seed: Any, options: dict[str, Any] | None) -> None:
        """PettingZoo requires that unknown options be tolerated, and its checkers try one called "options"."""
        options = options or {}
        if ignored := [name for name in options if name not in ("opponent", "options")]:
            warnings.warn(f"reset ignores {ignored}: with every seat open it has no options", stacklevel=3)
        self.episodes.reset(seed, {name: value for name, value in options.items() if name == "opponent"})
        self.agents = list(self._seats)

    def _check_players(self, actions: Mapping[str, Any]) -> None:
        if actions.keys() != self._seats.keys():
            raise ValueError(f"step needs an action for each of {self.agents}, and got them for {[*actions]}")

    def close(self) -> None:
        self.episodes.close()


class GameParallelEnv(EverySeat):
    """Every seat of a repeated game. See Episodes for the arguments."""

    def __init__(self, game: Any = None, *, family: Any = None, **arguments: Any) -> None:
        super().__init__(family or self.family, 1, game=game, **arguments)
        self._nobody, self._info = dict.fromkeys(self._seats, False), self.episodes.info
        self.state_space = self._state_space()

    def observation_space(self, agent: str) -> spaces.Box:
        return self._seats[agent].observation_space

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._seats[agent].action_space

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByPlayer, ByPlayer]:
        self._begin(seed, options)
        observations = {player: seat.observation.copy() for player, seat in self._seats.items()}
        return observations, {player: {} for player in self._seats}

    def step(self, actions: Mapping[str, Any]) -> Stepped:
        if self.agents:
            is_complete = len(actions) == len(self._pairs)
            for player, seat in self._pairs:
                if not (is_complete and player in actions):
                    self._check_players(actions)
                seat.take(actions[player])
        return self.play_round()

    def play_round(self) -> Stepped:
        """The rest of `step`, once every seat holds its action."""
        is_over = self.episodes.advance()
        observations, rewards, infos = {}, {}, {}
        for player, seat in self._pairs:
            observations[player], rewards[player] = seat.observation.copy(), seat.reward[0]
            infos[player] = self._info.copy()
        if not is_over:
            return observations, rewards, self._nobody.copy(), self._nobody.copy(), infos
        self.agents = []
        for info, regret in zip(infos.values(), self.episodes.regrets()[0].tolist(), strict=True):
            # SuperSuit passes this flag on, and Stable-Baselines3 bootstraps only if it is there.
            info |= {"regret": regret, "TimeLimit.truncated": True}
        return observations, rewards, self._nobody.copy(), dict.fromkeys(self._seats, True), infos

    def state(self) -> NDArray[Any]:
        """Every seat's observation, end to end: for a centralised critic, never for a player."""
        return np.concatenate([seat.observation for seat in self._seats.values()])

    @classmethod
    def in_turns(cls, *arguments: Any, **options: Any) -> AECEnv[str, NDArray[Any], Any]:
        """The same game as an AEC environment. Nobody sees an action before the round is complete."""
        return _InTurns(cls(*arguments, **options))


class _InTurns(parallel_to_aec_wrapper[str, NDArray[Any], Any]):
    """PettingZoo's own `step` and order checks allow for seats that come and go, and cost five times the round."""

    env: GameParallelEnv
    agent_selection: str
    truncations: dict[str, bool]

    def __init__(self, env: GameParallelEnv) -> None:
        super().__init__(env)
        self.agents: list[str] = []
        players = env.possible_agents
        following = [*players[1:], None]
        self._turns = {p: (env.episodes.seat(p), after) for p, after in zip(players, following, strict=True)}

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("no episode is under way; call reset()")
        player, first = self.agent_selection, self.possible_agents[0]
        (seat, after), is_over = self._turns[player], self.truncations[player]
        if is_over:
            self._retire(player, action)
        else:
            seat.take(seat.checked(action) if seat.mixed else action)  # refuse it now, not once all seats have moved
        if not (after or is_over):
            self._observations, self.rewards, self.terminations, self.truncations, self.infos = self.env.play_round()
            self._cumulative_rewards = self.rewards.copy()
        elif player == first:
            self.rewards = dict.fromkeys(self.rewards, 0)
        self.agent_selection = after or first

    def _retire(self, player: str, action: Any) -> None:
        """PettingZoo's `_was_dead_step`, without its pass over all seats for each one."""
        if action is not None:
            raise ValueError(f"the episode has ended, so the only valid action of {player} is None")
        del self.agents[0], self.rewards[player], self._cumulative_rewards[player]
        del self.terminations[player], self.truncations[player], self.infos[player]


in_turns = GameParallelEnv.in_turns
