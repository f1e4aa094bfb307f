"""The Gymnasium environment."""

from typing import Any

import gymnasium
from numpy.typing import NDArray

from fair_envs.envs.episodes import RENDER_MODES, Adapter, Episodes

METADATA = {"render_modes": list(RENDER_MODES), "render_fps": 10}


class GameEnv(Adapter, gymnasium.Env[NDArray[Any], Any]):
    """One seat of a repeated game, `seat`, against opponents in the others. See Episodes for the other arguments.

    An episode is `horizon` rounds. It ends by truncation, and its last `info` holds the seat's `regret`.
    """

    metadata = METADATA

    def __init__(self, game: Any = None, *, seat: int = 0, family: Any = None, **arguments: Any) -> None:
        self.episodes = Episodes(family or self.family, [seat], 1, game, **arguments)
        self._seat, self.render_mode = self.episodes.seat(None), self.episodes.render_mode
        self.observation_space, self.action_space = self._seat.observation_space, self._seat.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None and self.episodes.seeds is None:
            seed = int(self.np_random.integers(2**63))
        self.episodes.reset(seed)
        return self._seat.observation.copy(), {}

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        seat = self._seat
        seat.take(action)
        is_over = self.episodes.advance()
        info = self._final_info() if is_over else {}
        return seat.observation.copy(), seat.reward[0], False, is_over, info

    def _final_info(self) -> dict[str, Any]:
        regret = self.metrics()["regret"][self._seat.interface.seat.index]
        return {"regret": float(regret), **self.episodes.match.rules.game.info()}

    def close(self) -> None:
        self.episodes.close()
