"""Games of any number of players, each of whom sees the exact expected payoff of every action."""

import numpy as np

from fair_envs.games.family import Family, add_family
from fair_envs.games.full_information import named
from fair_envs.games.full_information.aggregative import AggregativeGame
from fair_envs.games.full_information.auction import AuctionGame
from fair_envs.games.full_information.congestion import CongestionGame
from fair_envs.games.full_information.game import FullInformationGame
from fair_envs.games.full_information.polymatrix import PolymatrixGame

__all__ = ["AggregativeGame", "AuctionGame", "CongestionGame", "FullInformationGame", "PolymatrixGame", "named"]

add_family(
    Family(
        FullInformationGame,
        "tilted_jordan",
        "optimistic_hedge",
        "random_general_sum",
        horizon=1_000,
        actions="mixed",
        dtype=np.float64,
        kinds={each.kind: each for each in (PolymatrixGame, CongestionGame, AggregativeGame, AuctionGame)},
    )
)
