"""Prediction with expert advice, where the learner must match the best expert on every group of rounds at once."""

import numpy as np

from fair_envs.games.family import Family, add_family
from fair_envs.games.groupwise import named
from fair_envs.games.groupwise.game import GroupwiseGame
from fair_envs.games.groupwise.stream import RoundStream

__all__ = ["GroupwiseGame", "RoundStream", "named"]

add_family(Family(GroupwiseGame, "overlapping_groups", None, "random_groups", dtype=np.float64))
