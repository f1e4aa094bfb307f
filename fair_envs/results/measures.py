"""A match's numbers, which its printout and its plots read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent, Bound
from fair_envs.results.metrics import OVER_SEATS, over_seats
from fair_envs.results.oracle import ORACLE, is_oracle
from fair_envs.results.wording import described, numbered_apart
from fair_envs.seats.naming import label
from fair_envs.seats.seat import Seat

#: More seats or labels than this are summed up, not listed.
MOST_LISTED = 8


class Origins(NamedTuple):
    """Where in an environment each run of a recording was played."""

    copy: NDArray[np.int64]
    episode: NDArray[np.int64] | None  # None if a run joins all its copy's episodes
    earlier: NDArray[np.int64]  # the rounds that its copy had played before it
    num_envs: int


@dataclass(eq=False, repr=False)
class Measures:
    """The fields of a `Result`, which describes them."""

    games: Sequence[Game]
    agents: Sequence[Agent]
    rounds: NDArray[np.int64]
    metrics: dict[str, Numbers]
    details: dict[str, Numbers]
    strategies: list[Numbers]
    seed: int | None = None
    first_run: int | Sequence[int] = 0
    trace: Any = None
    learners: Any = None
    joint: Any = None
    origins: Origins | None = None

    @property
    def game(self) -> Game:
        """The first run's game."""
        return self.games[0]

    @property
    def distinct_games(self) -> list[Game]:
        return list({id(game): game for game in self.games}.values())

    @property
    def description(self) -> str:
        """The game as it prints itself; or if the runs played several, what they share."""
        return described([str(game) for game in self.distinct_games])

    @property
    def regret(self) -> Numbers:
        """Cumulative regret in the family's own sense, shaped (runs, checkpoints, seats)."""
        return self.metrics["regret"]

    @property
    def names(self) -> list[str]:
        """A label for each seat's player. A learner that is paid the hidden loss is called an oracle."""
        labels = {key: label(agent) for key, agent in {id(agent): agent for agent in self.agents}.items()}
        first, *others = numbered_apart((labels[id(agent)] for agent in self.agents), map(type, self.agents))
        return [first + ORACLE * is_oracle(self.game, self.agents[0]), *others]

    @property
    def is_self_play(self) -> bool:
        """Whether there are several seats, and one agent has them all."""
        return len(self.agents) > 1 and len({name.removesuffix(ORACLE) for name in self.names}) == 1

    def player(self, seat: int | str) -> str:
        """The name of a seat's player, or for "worst", "mean" and "best", of all the players."""
        if isinstance(seat, str):
            return self.names[0] if self.is_self_play else ", ".join(dict.fromkeys(self.names))
        return self.names[self._seats(seat)[0]]

    def _seats(self, seat: int | str) -> Sequence[int]:
        if isinstance(seat, str):
            checks.one_of("seat", seat, OVER_SEATS)
            return range(len(self.agents))
        return [checks.whole("seat", seat, 0, len(self.agents) - 1)]

    def values(self, metric: str = "regret", seat: int | str = 0) -> Numbers:
        """One seat's metric, shaped (runs, checkpoints). The seat may be each run's "worst", "mean" or "best"."""
        values = self.metrics[checks.one_of("metric", metric, self.metrics)]
        return over_seats(values, metric, seat) if isinstance(seat, str) else values[:, :, self._seats(seat)[0]]

    def why_missing(self, metric: str) -> str:
        """What to do about a metric that a recording lacks in some seat, or nothing if that is not the case."""
        if self.origins and metric in self.game.mixed_metrics and np.isnan(self.metrics.get(metric, 0)).any():
            remedy = 'make the environment with actions="mixed", or seat the model in play'
            return f"{metric} needs the mixed strategy, which discrete actions hide: {remedy}"
        return ""

    def bound(self, metric: str = "regret", seat: int | str = 0) -> Bound | None:
        """The seat's proved bound on `metric`, in the user's units, if its conditions hold in every run's game.

        For "worst", "mean" and "best" it is the largest of the seats' bounds, and so holds for each of them.
        """
        found = _largest(self.bounds_in(self.distinct_games, seat))
        return found if found and metric in found.metrics else None

    def bounds_in(self, games: Iterable[Game], seat: int | str) -> Iterator[Bound | None]:
        """The seat's proved bound in each of these games, whatever metrics it is on."""
        rounds, seats, places = self.rounds.astype(float), self._seats(seat), dict[Any, Seat]()

        def bound_of(game: Game, index: int) -> Bound | None:
            if (key := (game.structure(), index)) not in places:
                places[key] = game.seat(index, int(self.rounds[-1]))
            others = [*self.agents[:index], *self.agents[index + 1 :]]
            bound = self.agents[index].bound(game, places[key], others, rounds)
            return bound and Bound(game.unit * bound.values, *bound[1:])

        return (_largest(bound_of(game, index) for index in seats) for game in games)


def _largest(bounds: Iterable[Bound | None]) -> Bound | None:
    """The bound that holds wherever one of these does, or None if one is missing."""
    found = None
    for bound in bounds:
        if bound is None:
            return None
        if found is not None:
            shared = tuple(name for name in found.metrics if name in bound.metrics)
            bound = Bound(np.maximum(found.values, bound.values), shared, found.in_expectation or bound.in_expectation)
        found = bound
    return found


def holding_for(bound: Bound | None, seat: int | str) -> Bound | None:
    """The bound, if it holds for what is shown: one on each seat's mean does not hold for each run's worst seat."""
    return None if bound and bound.in_expectation and seat == OVER_SEATS[0] else bound
