"""`FullInformation-v0`: by default the tilted Jordan game, against Optimistic Hedge, for 1,000 rounds."""

from fair_envs.envs.parallel import GameParallelEnv
from fair_envs.envs.single import GameEnv
from fair_envs.envs.vector import GameVectorEnv


class Env(GameEnv):
    family = "full_information"


class VectorEnv(GameVectorEnv):
    family = Env.family


class ParallelEnv(GameParallelEnv):
    family = Env.family


parallel_env, env = ParallelEnv, ParallelEnv.in_turns
