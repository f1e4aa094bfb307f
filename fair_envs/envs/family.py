"""What differs between the families' environments: their defaults, and how arguments become a game."""

from os import PathLike
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fair_envs.engine.game import Game
from fair_envs.games.loading import load_game


class Choice(NamedTuple):
    """An environment's game, who fills the other seats unless the user says, and whether each episode redraws it."""

    game: Game
    opponent: Any
    redraws: bool = False
    #: If the choice rests on its own opponent facing seat 0, the error to give for any other seating.
    conflict: str = ""


class Family:
    game_type: ClassVar[Any]
    default_game: ClassVar[str]
    #: The named game whose structure `game="random"` redraws each episode.
    random_game: ClassVar[str]
    horizon: ClassVar[int] = 10_000
    actions: ClassVar[str] = "discrete"
    dtype: ClassVar[Any] = np.float32

    def opponent(self, game: Game) -> Any:
        """Who fills the other seats by default."""
        return None

    def choose(self, game: Any, options: dict[str, Any]) -> Choice:
        """Read the `game` argument and the game's own options."""
        if "rounds" in options:
            raise ValueError("an environment takes its number of rounds as horizon=, not rounds=")
        is_random = isinstance(game, str) and game == "random"
        chosen = self.load(self.random_game if is_random else self.default_game if game is None else game, options)
        return Choice(chosen, self.opponent(chosen), is_random)

    def load(self, game: Any, options: dict[str, Any]) -> Game:
        if isinstance(game, str | PathLike | Game):
            return load_game(game, family=self.game_type.family, **options)
        return self.game_type(game, **options)

    def final_info(self, game: Game) -> dict[str, Any]:
        """What an episode's last `info` says besides the regret."""
        return {}
