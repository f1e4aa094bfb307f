"""Prediction with expert advice, where the learner must match the best expert on every group of rounds at once."""

from fair_envs.games.groupwise import named
from fair_envs.games.groupwise.game import GroupwiseGame
from fair_envs.games.groupwise.stream import RoundStream

__all__ = ["GroupwiseGame", "RoundStream", "named"]
