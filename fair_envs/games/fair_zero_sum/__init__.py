"""Zero-sum games with bandit feedback, in which every action must be given the share of play that is its floor."""

from fair_envs.games.fair_zero_sum import named
from fair_envs.games.fair_zero_sum.game import FairZeroSumGame
from fair_envs.games.fair_zero_sum.solution import FairSolution
from fair_envs.games.family import Family, add_family

__all__ = ["FairSolution", "FairZeroSumGame", "named"]

add_family(Family(FairZeroSumGame, "biased_rps", "informed_hedge", "random_matrix"))
