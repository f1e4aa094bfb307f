"""`FairZeroSum-v0`: by default biased rock-paper-scissors at alpha 0.3, against InformedHedge, for 10,000 rounds."""

from fair_envs.envs.parallel import GameParallelEnv
from fair_envs.envs.single import GameEnv
from fair_envs.envs.vector import GameVectorEnv


class Env(GameEnv):
    family = "fair_zero_sum"


class VectorEnv(GameVectorEnv):
    family = Env.family


class ParallelEnv(GameParallelEnv):
    family = Env.family


parallel_env, env = ParallelEnv, ParallelEnv.in_turns
