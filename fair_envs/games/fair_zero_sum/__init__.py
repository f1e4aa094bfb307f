"""Zero-sum games with bandit feedback, in which the row player must give every row a share of play."""

from fair_envs.games.fair_zero_sum import named
from fair_envs.games.fair_zero_sum.game import FairZeroSumGame
from fair_envs.games.fair_zero_sum.solution import FairSolution

__all__ = ["FairSolution", "FairZeroSumGame", "named"]
