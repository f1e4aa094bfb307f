"""What a family of games provides: a Game, which users hold, and its Rules, which write the round once."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from fair_envs import checks
from fair_envs.engine.memory import Memory, Slot, common, per_run
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.routine import Step
from fair_envs.games.display import game_html
from fair_envs.seats.port import Port
from fair_envs.seats.seat import Seat

_MOST_SEATS_LISTED = 6


@dataclass(frozen=True)
class Request:
    """What a match asks of the rules, which may skip whatever nobody reads.

    Attributes:
        horizon: How many rounds will be played.
        needs: For each seat, the fields of its port that will be read.
        metrics: Those of the game's `optional_metrics` that are wanted.
        varied: Whether the runs play different games, so that each has its own tables.
    """

    horizon: int
    needs: tuple[frozenset[str], ...]
    metrics: frozenset[str] = frozenset()
    varied: bool = False


class Game(ABC):
    """An immutable game. Each constructor argument is kept as an attribute of the same name."""

    family: ClassVar[str]
    #: What `regret` means here.
    regret_name: ClassVar[str]
    #: What ranks agents that each played a copy of themselves.
    self_play_metric: ClassVar[str] = "regret"
    #: Metrics that cost enough to be computed only on request.
    optional_metrics: ClassVar[tuple[str, ...]] = ()
    #: Metrics that mean nothing for a seat that shows only its actions, not its mixed strategy.
    mixed_metrics: ClassVar[tuple[str, ...]] = ()

    name: str | None = None
    #: Each seat's action count.
    shape: tuple[int, ...]
    #: How many of the user's units one unit of the standard range is.
    unit: float = 1.0
    #: Whether the rules themselves respond to a seat's mixed strategy.
    sees_strategies: bool = False
    #: How many rounds the game has data for, if that is limited.
    max_rounds: int | None = None

    @functools.cached_property
    def players(self) -> tuple[str, ...]:
        return checks.labels("players", None, len(self.shape), "player_")

    @functools.cached_property
    def action_names(self) -> tuple[tuple[str, ...], ...]:
        return checks.action_labels(None, self.shape)

    @abstractmethod
    def seat(self, index: int = 0, horizon: int | None = None) -> Seat:
        """What the player in a seat may know."""

    @abstractmethod
    def rules(self, request: Request) -> Rules:
        """The steps of a round."""

    def secrets(self, index: int) -> frozenset[str]:
        """What the rules can give an informed opponent in a seat, beyond the others' actions and strategies."""
        return frozenset()

    def tables(self) -> dict[str, Numbers]:
        """The arrays that the rules read, in which games with the same `structure` differ."""
        return {}

    def structure(self) -> Hashable:
        """Equal for games that differ only in their `tables`. They share a compiled match and every Seat."""
        return id(self)

    def info(self) -> dict[str, Any]:
        """What an environment's `info` says of the game."""
        return {}

    def details(self) -> dict[str, tuple[str, ...]]:
        """The measures whose last axis is not the seats, each with that axis's labels."""
        return {}

    def reference_levels(self) -> dict[str, tuple[str, Any]]:
        """For some of the details, a named level that plots draw across them."""
        return {}

    def draws(self) -> int:
        """How many uniform numbers make a random game of this structure."""
        raise NotImplementedError(f"{type(self).__name__} cannot be drawn at random")

    def drawn(self, uniforms: Numbers) -> Game:
        """The game of this structure that `draws()` uniform numbers give."""
        raise NotImplementedError(f"{type(self).__name__} cannot be drawn at random")

    def drawn_tables(self, uniforms: Numbers) -> dict[str, Numbers]:
        """The tables of the game drawn from each row, stacked. Override this to make many at once."""
        return stacked_tables([self.drawn(row) for row in uniforms])

    @classmethod
    def converted(cls, game: Game) -> Self:
        """`game`, as a game of this family."""
        if not isinstance(game, cls):
            raise ValueError(f"{game} is a {type(game).__name__}, and a {cls.__name__} is needed here")
        return game

    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments, which make this game again."""
        return {name: getattr(self, name) for name in _parameters(type(self))}

    def replace(self, **options: Any) -> Self:
        """This game with some of its constructor's arguments changed."""
        if not options:
            return self
        arguments = self.arguments()
        for name in options:
            checks.one_of("game option", name, arguments)
        return type(self)(**arguments | options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the game to a file that `load_game` reads back. The ending chooses the format."""
        from fair_envs import formats

        formats.write(path, self.family, self.arguments())

    def keep(self, **attributes: Any) -> None:
        """Set attributes, in the constructor."""
        vars(self).update(attributes)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"games are immutable; use game.replace({name}=...) to make a changed one")

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self.arguments()), ()

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Game) or type(other) is not type(self):
            return NotImplemented
        pairs = zip(self.arguments().values(), other.arguments().values(), strict=True)
        return all(np.array_equal(a, b) if np.ndarray in (type(a), type(b)) else a == b for a, b in pairs)

    def __hash__(self) -> int:
        return hash((self.family, self.shape, self.name))

    def __str__(self) -> str:
        size, counts = "x".join(map(str, self.shape)), sorted({min(self.shape), max(self.shape)})
        if len(self.shape) > _MOST_SEATS_LISTED:
            size = f"{len(self.shape):,} players, {' to '.join(map(str, counts))} actions each"
        return f"{checks.headline(self.name or type(self).__name__)} ({', '.join([size, *self._summary()])})"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"

    def _repr_html_(self) -> str:
        return game_html(self)

    def _summary(self) -> list[str]:
        """The options that every printout of a result should name."""
        return []


@functools.cache
def _parameters(kind: type) -> tuple[str, ...]:
    return tuple(checks.parameters(kind))


def stacked_tables(games: Any) -> dict[str, Numbers]:
    tables = [game.tables() for game in games]
    return {name: np.stack([each[name] for each in tables]) for name in tables[0]}


class Rules(ABC):
    """A family's round, as steps over slots.

    A round is: the clock ticks, `opening` sets the context, the seats move, `settling` writes their
    feedback and the ledger, and the seats learn.
    """

    #: Whether the steps work on lanes.
    vectorised = True
    #: Whether the steps read the ports' submitted actions. If not, none are drawn.
    sampled = True

    def __init__(self, game: Any, request: Request) -> None:
        self.game, self.request, self.clock = game, request, common(1)
        self.ports = [Port(game.seat(index, request.horizon), self.clock) for index in range(len(game.shape))]
        self.tables: dict[str, Any] = {
            name: per_run(values) if request.varied else values for name, values in game.tables().items()
        }
        self.opening: list[Step] = []
        self.settling: list[Step] = []
        #: Steps run before the ledger is read, to boil large state down.
        self.summary: list[Step] = []
        #: The slots that `measure` reads.
        self.ledger: dict[str, Slot] = {}

    def table_slot(self, name: str) -> Any:
        """A table as a slot, even if all runs share it, so that a port or the ledger can hold it."""
        if not isinstance(self.tables[name], Slot):
            self.tables[name] = per_run(self.tables[name])
        return self.tables[name]

    def foresight(self, index: int) -> list[Step]:
        """The steps that write a seat's `current_payoffs`, once the others have chosen their strategies."""
        return []

    def prepare(self, memory: Memory, played: int) -> float:
        """Load any data for the rounds after `played`, and give the last round that is now ready."""
        return math.inf

    @abstractmethod
    def measure(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> dict[str, Numbers]:
        """Each metric, in the user's units, shaped (runs, checkpoints, seats), and each of the game's `details`.

        The ledger's arrays are shaped (runs, checkpoints, *slot.shape). `rounds` is at least 1.
        """

    def regret(self, ledger: Mapping[str, Numbers], rounds: Numbers) -> Numbers:
        """That one metric, which ends each of an environment's episodes. Override this if it is quicker alone."""
        return self.measure(ledger, rounds)["regret"]


class Scale(NamedTuple):
    """The map from the standard range to the user's units: offset + unit * x."""

    offset: Any
    unit: Any


def pinned_range(given: Any, least: float, most: float) -> tuple[float, float] | None:
    """A game's `payoff_range` argument, checked against its payoffs, which reach from `least` to `most`."""
    if given is None:
        return None
    if np.shape(given) != (2,):
        raise ValueError(f"payoff_range must be a pair (low, high), not {given!r}")
    low, high = (checks.real("each end of payoff_range", end) for end in given)
    if not (low < high and low <= least and most <= high):
        raise ValueError(f"payoff_range={given!r} must rise and hold every payoff, from {least:g} to {most:g}")
    return low, high


def range_summary(scale: Scale, low: float, high: float) -> list[str]:
    """For a game's printout, the user's range that agents see as [low, high], unless the two are the same."""
    ends = scale.offset + scale.unit * low, scale.offset + scale.unit * high
    return [] if ends == (low, high) else [f"range {ends[0]:g} to {ends[1]:g}"]


def scale_for(least: Any, most: Any, low: float, high: float, pinned: tuple[float, float] | None = None) -> Scale:
    """The map from [low, high] onto the `pinned` range, or else onto that of the payoffs, `least` to `most`.

    Without a pinned range, payoffs that lie in [low, high] are left as they are.
    """
    if pinned:
        least, most = np.full(np.shape(least), pinned[0]), np.full(np.shape(most), pinned[1])
    with np.errstate(over="ignore"):
        span = np.subtract(most, least)
    if not np.isfinite(span).all():
        raise ValueError("the payoffs span more than a float can hold; divide them by a constant")
    fits = (least >= low) & (most <= high) & (pinned is None)
    unit = np.where(fits | (span == 0), 1.0, span / (high - low))
    return Scale(np.where(fits, 0.0, least - low * unit), unit)
