"""`FullInformation-v0`: by default the tilted Jordan game, against Optimistic Hedge, for 1,000 rounds."""

import numpy as np

from fair_envs.engine.game import Game
from fair_envs.envs.family import Family
from fair_envs.envs.parallel import GameParallelEnv
from fair_envs.envs.single import GameEnv
from fair_envs.envs.vector import GameVectorEnv
from fair_envs.games.full_information import FullInformationGame
from fair_envs.opponents.optimistic_hedge import OptimisticHedge


class FullInformation(Family):
    game_type = FullInformationGame
    default_game = "tilted_jordan"
    random_game = "random_general_sum"
    horizon = 1_000
    actions = "mixed"
    dtype = np.float64

    def opponent(self, game: Game) -> OptimisticHedge:
        return OptimisticHedge()


class Env(GameEnv):
    family = FullInformation()


class VectorEnv(GameVectorEnv):
    family = Env.family


class ParallelEnv(GameParallelEnv):
    family = Env.family


parallel_env, env = ParallelEnv, ParallelEnv.in_turns
