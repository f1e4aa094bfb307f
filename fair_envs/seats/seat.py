"""What a player may know before play."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.seats.floors import Floor, checked_floors, floor_for

MAX_SEATS, MAX_ACTIONS = 10**5, 10**7


class Shape(tuple[int, ...]):
    """Action counts that have been checked, so that the many seats of one game need not each check them again."""

    def __new__(cls, counts: Collection[Any]) -> Shape:
        if isinstance(counts, Shape):
            return counts
        checks.whole("the number of seats", len(counts), most=MAX_SEATS)
        return super().__new__(cls, [checks.whole("each action count", count, most=MAX_ACTIONS) for count in counts])


@dataclass(eq=False)
class Seat:
    """A place at a game. It never holds the payoffs.

    Attributes:
        index: Which seat this is, from 0.
        actions: How many actions it has.
        shape: Every seat's action count.
        horizon: How many rounds will be played, or None if that is unknown.
        rng: The player's own generator.
        alpha: The sum of seat 0's floors. Given alone, it is spread evenly over that seat's actions.
        groups: How many groups a round's context has.
        loss: Under partial monitoring, the loss of each action and outcome.
        symbols: Under partial monitoring, the number of the symbol that each action and outcome shows.
        given_loss: Under partial monitoring, the loss in the user's units, with fractions as strings such as "1/3".
        tolerance: Under partial monitoring, the margin below which the game's geometry counts losses as equal.
        payoff_range: The range that mean rewards and payoffs lie in.
        noise_reach: How far noise can carry a reward beyond that range.
        unit: Under bandit feedback or partial monitoring, how many of the user's units one unit of reward is.
        reveals: The fields that the game offers this seat. None, outside a game, means whatever the agent needs.
        family: The kind of game, such as "fair_zero_sum".
        action_names: A name for each action.
        game: The game itself, for a plain Python opponent that declares itself informed. Otherwise None.
        floors: For each seat, the least probability of each action, or None. `floor_of` reads this or `alpha`.
    """

    index: int = 0
    actions: int = 0
    shape: tuple[int, ...] = ()
    horizon: int | None = None
    rng: np.random.Generator = field(default=None, repr=False)  # type: ignore[assignment]
    alpha: float = 0.0
    groups: int = 0
    loss: Any = None
    symbols: Any = None
    given_loss: Any = field(default=None, repr=False)
    tolerance: float | None = None
    payoff_range: tuple[float, float] = (0.0, 1.0)
    noise_reach: float = 0.0
    unit: float = 1.0
    reveals: frozenset[str] | None = None
    family: str | None = None
    action_names: tuple[str, ...] | None = None
    game: Any = None
    floors: Any = None

    def __post_init__(self) -> None:
        self.index = checks.whole("index", self.index, 0, MAX_SEATS - 1)
        if self.loss is not None:
            self.loss, self.symbols = np.asarray(self.loss), np.asarray(self.symbols)
            self.shape = self.shape or self.loss.shape
        if not self.shape:
            self.shape = (checks.whole("actions", self.actions, most=MAX_ACTIONS),) * (self.index + 1)
        self.shape = Shape(self.shape)
        if self.index >= len(self.shape) or self.actions not in (0, self.shape[self.index]):
            raise ValueError(f"a game of shape {self.shape} has no seat {self.index} with {self.actions} actions")
        self.actions = self.shape[self.index]
        self.horizon = None if self.horizon is None else checks.whole("horizon", self.horizon)
        self.alpha = checks.real("alpha", self.alpha, 0, 1)
        if self.floors is not None:
            self.floors = checked_floors(self.floors, self.shape)
            if self.alpha not in (0, share := self.floor_of(0).share):
                raise ValueError("give alpha or floors, not both: alpha is short for even floors on seat 0")
            self.alpha = share
        self.groups = checks.whole("groups", self.groups or 0, 0, MAX_ACTIONS)

    def floor_of(self, index: int) -> Floor:
        """Any seat's floors: `least` for each action, and their sum, `share`."""
        return floor_for(index, self.shape, self.alpha, self.floors)

    @property
    def floor(self) -> float:
        """The probability that this seat's submitted action is replaced by one drawn from its floors."""
        return self.floor_of(self.index).share

    @property
    def others(self) -> tuple[int, ...]:
        """The other seats' action counts, in order."""
        return self.shape[: self.index] + self.shape[self.index + 1 :]

    @property
    def symbol_count(self) -> int:
        return 0 if self.symbols is None else int(self.symbols.max()) + 1
