"""`FairZeroSum-v0`: by default biased rock-paper-scissors at alpha 0.3, against InformedHedge, for 10,000 rounds."""

from fair_envs.engine.game import Game
from fair_envs.envs.family import Family
from fair_envs.envs.parallel import GameParallelEnv
from fair_envs.envs.single import GameEnv
from fair_envs.envs.vector import GameVectorEnv
from fair_envs.games.fair_zero_sum import FairZeroSumGame
from fair_envs.opponents.informed import InformedHedge


class FairZeroSum(Family):
    game_type = FairZeroSumGame
    default_game = "biased_rps"
    random_game = "random_matrix"

    def opponent(self, game: Game) -> InformedHedge:
        return InformedHedge()


class Env(GameEnv):
    family = FairZeroSum()


class VectorEnv(GameVectorEnv):
    family = Env.family


class ParallelEnv(GameParallelEnv):
    family = Env.family


parallel_env, env = ParallelEnv, ParallelEnv.in_turns
