"""`PartialMonitoring-v0`: by default the spam game at cost 1/3, with a fifth of the messages spam, for 10,000 rounds.

The learner's loss is hidden unless `reward="true"`. `game="random"` draws an outcome distribution each episode.
"""

from fair_envs.envs.parallel import GameParallelEnv
from fair_envs.envs.single import GameEnv
from fair_envs.envs.vector import GameVectorEnv


class Env(GameEnv):
    family = "partial_monitoring"


class VectorEnv(GameVectorEnv):
    family = Env.family


class ParallelEnv(GameParallelEnv):
    family = Env.family


parallel_env, env = ParallelEnv, ParallelEnv.in_turns
