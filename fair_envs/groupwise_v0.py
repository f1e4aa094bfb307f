"""`GroupwiseExperts-v0`: by default four overlapping groups, one of them rare, for 10,000 rounds."""

from fair_envs.envs.single import GameEnv
from fair_envs.envs.vector import GameVectorEnv


class Env(GameEnv):
    family = "groupwise"


class VectorEnv(GameVectorEnv):
    family = Env.family
