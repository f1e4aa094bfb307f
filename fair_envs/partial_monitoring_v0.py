"""`PartialMonitoring-v0`: by default the spam game at cost 1/3, with a fifth of the messages spam, for 10,000 rounds.

The learner's loss is hidden unless `reward="true"`. `game="random"` draws an outcome distribution each episode.
"""

from os import PathLike
from typing import Any

from fair_envs.engine.game import Game
from fair_envs.envs.family import Choice, Family
from fair_envs.envs.parallel import GameParallelEnv
from fair_envs.envs.single import GameEnv
from fair_envs.envs.vector import GameVectorEnv
from fair_envs.games.partial_monitoring import PartialMonitoringGame
from fair_envs.opponents.adversaries import RandomFixed, Zipf

_NOT_RANDOM = (
    "under partial monitoring game='random' draws the adversary's outcome distribution, "
    "so the adversary cannot be an `opponent` of yours or an open seat; name a game instead"
)


class PartialMonitoring(Family):
    game_type = PartialMonitoringGame
    default_game = random_game = "spam"

    def opponent(self, game: Game) -> Zipf:
        return Zipf()

    def choose(self, game: Any, options: dict[str, Any]) -> Choice:
        choice = super().choose(game, options)
        # The learner must know the matrices, so it is the adversary that is drawn.
        return Choice(choice.game, RandomFixed(), conflict=_NOT_RANDOM) if choice.redraws else choice

    def load(self, game: Any, options: dict[str, Any]) -> Game:
        if not isinstance(game, str | PathLike | Game) and "feedback" not in options:
            raise ValueError("a loss matrix is half a game: pass feedback=... too, or a PartialMonitoringGame")
        return super().load(game, options)

    def final_info(self, game: Any) -> dict[str, Any]:
        return {"reward_mode": game.reward}


class Env(GameEnv):
    family = PartialMonitoring()


class VectorEnv(GameVectorEnv):
    family = Env.family


class ParallelEnv(GameParallelEnv):
    family = Env.family


parallel_env, env = ParallelEnv, ParallelEnv.in_turns
