"""Games of any number of players, each of whom sees the exact expected payoff of every action."""

import numpy as np

from fair_envs.games.family import Family, add_family
from fair_envs.games.full_information import named
from fair_envs.games.full_information.game import FullInformationGame

__all__ = ["FullInformationGame", "named"]

add_family(
    Family(
        FullInformationGame,
        "tilted_jordan",
        "optimistic_hedge",
        "random_general_sum",
        horizon=1_000,
        actions="mixed",
        dtype=np.float64,
    )
)
