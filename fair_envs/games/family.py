"""Families of games: one record each, from which files, experiments and environments take their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.games.game import Game
from fair_envs.seats.observation import DTYPES


@dataclass(frozen=True)
class Family:
    """What `fair_envs.register_family` is told of a Game class.

    Attributes:
        game_type: The class. Its `family` is the record's name.
        default_game: An environment's game unless it is given one: a name, or a game.
        opponent: Who fills the other seats by default: a registered name, or an agent.
        random_game: The named game whose structure `game="random"` redraws each episode.
        random_opponent: If `game="random"` is to keep the game and draw the opponent, who plays then.
        horizon, actions, dtype: An environment's rounds, kind of actions, and observations' type.
        kinds: Subclasses with other arguments, by the names that a JSON file gives as its "kind".
    """

    game_type: type[Game]
    default_game: Any = None
    opponent: Any = "uniform"
    random_game: str | None = None
    random_opponent: str | None = None
    horizon: int = 10_000
    actions: str = "discrete"
    dtype: Any = np.float32
    kinds: Mapping[str, type[Game]] = field(default_factory=dict, compare=False)

    @property
    def name(self) -> str:
        return self.game_type.family

    def made_from(self, table: Any, options: dict[str, Any]) -> Game:
        """The game with this table as its constructor's first argument."""
        _, *others = checks.parameters(self.game_type).values()
        for parameter in others:
            if parameter.default is parameter.empty and parameter.name not in options:
                kind = self.game_type.__name__
                raise ValueError(f"that table is only part of a game: pass {parameter.name}=... too, or a {kind}")
        kind_: Any = self.game_type
        return kind_(table, **options)


FAMILIES: dict[str, Family] = {}


def add_family(family: Family) -> Family:
    """Keep the record. It may replace one for a class of the same name, as a notebook's cell does when run again."""
    earlier = FAMILIES.get(family.name, family).game_type
    if (earlier.__module__, earlier.__qualname__) != (family.game_type.__module__, family.game_type.__qualname__):
        raise ValueError(f"the family {family.name!r} is already registered, for {earlier.__name__}")
    FAMILIES[family.name], DTYPES[family.name] = family, family.dtype
    return family


def family_named(name: str) -> Family:
    return FAMILIES[checks.one_of("family", name, FAMILIES)]


def family_of(game: Game) -> Family:
    """The game's record, or the defaults if its class has none."""
    return FAMILIES.get(game.family) or Family(type(game), game)
