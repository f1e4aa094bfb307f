"""Games of any number of players, each of whom sees the exact expected payoff of every action."""

from fair_envs.games.full_information import named
from fair_envs.games.full_information.game import FullInformationGame

__all__ = ["FullInformationGame", "named"]
