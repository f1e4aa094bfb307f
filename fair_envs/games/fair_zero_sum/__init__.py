"""Zero-sum games with bandit feedback, in which the row player must give every row a share of play."""

from fair_envs.games.fair_zero_sum import named
from fair_envs.games.fair_zero_sum.game import FairZeroSumGame
from fair_envs.games.fair_zero_sum.solution import FairSolution
from fair_envs.games.family import Family, add_family

__all__ = ["FairSolution", "FairZeroSumGame", "named"]

add_family(Family(FairZeroSumGame, "biased_rps", "informed_hedge", "random_matrix"))
