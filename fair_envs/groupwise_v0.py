"""`GroupwiseExperts-v0`: by default four overlapping groups, one of them rare, for 10,000 rounds."""

from typing import Any

import numpy as np

from fair_envs.engine.admission import CannotPlayError
from fair_envs.envs.episodes import Adapter
from fair_envs.envs.family import Family
from fair_envs.envs.single import GameEnv
from fair_envs.envs.vector import GameVectorEnv
from fair_envs.games.groupwise import GroupwiseGame


class Groupwise(Family):
    game_type = GroupwiseGame
    default_game = "overlapping_groups"
    random_game = "random_groups"
    dtype = np.float64


class _GroupwiseAdapter(Adapter):
    family = Groupwise()

    def __init__(self, *positional: Any, **arguments: Any) -> None:
        super().__init__(*positional, **arguments)
        if self.game.adversary and not self.interface().mixed:
            raise CannotPlayError(f"the adversary of {self.game} would see a discrete action; use actions='mixed'")


class Env(_GroupwiseAdapter, GameEnv):
    """The learner's seat. An observation holds the last round's feedback and the coming round's groups."""


class VectorEnv(_GroupwiseAdapter, GameVectorEnv):
    """Many copies of Env in one compiled step."""
