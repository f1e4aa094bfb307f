"""The match behind every environment: some copies of an episode, in step, with some seats left open."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.routine import Routine
from fair_envs.envs.choice import choose
from fair_envs.envs.open_seat import InvalidActionError, OpenSeat
from fair_envs.games.family import Family, family_named
from fair_envs.kit.agent import Agent, as_agent
from fair_envs.matches.match import Match, Round, check_seating, looks_ahead
from fair_envs.seats import observation as observing
from fair_envs.seats.admission import CannotPlayError
from fair_envs.seats.policy import Interface

RENDER_MODES = ("ansi", "rgb_array")
MAX_COPIES = 2**20


class Episodes:
    """Episodes of a family's game. The keyword arguments are those of every environment.

    Episode k after `reset(seed)` draws the same numbers as run k of `play(..., seed=seed)`.

    Args:
        family: The family's record, or its name.
        seats: The seats that the caller plays, or None for all.
        copies: How many episodes run side by side.
        game: A game, its name, its file, its payoffs, or "random" for a fresh game each episode.
        horizon: Rounds in an episode.
        opponent: Who fills the other seats: an agent, an opponent or a name, or a list with one for each.
        actions: "discrete", or "mixed" for a Box whose positive part, normalised, is the strategy.
        observation: "feedback", or "statistics" to add running counts and means.
        metrics: Any of the game's `optional_metrics`.
        render_mode: "ansi", "rgb_array" or None.
        **options: The game's own options, such as `alpha`.
    """

    def __init__(
        self,
        family: Family | str,
        seats: Sequence[int] | None,
        copies: int = 1,
        /,
        game: Any = None,
        *,
        horizon: float | None = None,
        opponent: Any = None,
        actions: str | None = None,
        observation: str | None = None,
        metrics: str | Iterable[str] = (),
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        family = family_named(family) if isinstance(family, str) else family
        self.family, self.copies = family, checks.whole("the number of copies", copies, most=MAX_COPIES)
        self.render_mode = checks.one_of("render_mode", render_mode, [*RENDER_MODES, None])
        game, default_opponent, redraws, conflict = choose(family, game, options)
        if conflict and (opponent is not None or seats != [0]):
            raise ValueError(conflict)
        horizon = game.max_rounds or family.horizon if horizon is None else horizon
        self.horizon = checks.whole("horizon", horizon, most=checks.MAX_ROUNDS)
        mixed = checks.one_of("kind of actions:", actions or family.actions, ("discrete", "mixed")) == "mixed"
        kind = checks.one_of("kind of observation:", observation or "feedback", observing.OBSERVATION_KINDS)
        count = len(game.shape)
        indices = range(count) if seats is None else [checks.whole("seat", seat, 0, count - 1) for seat in seats]
        self.seats = {
            index: OpenSeat(Interface(game, game.seat(index, self.horizon), kind, mixed, family.dtype), self.copies)
            for index in indices
        }
        others = iter(_opponents(opponent, default_opponent, count - len(self.seats)))
        self.players = [self.seats[index] if index in self.seats else next(others) for index in range(count)]
        if not mixed and (seers := list(filter(looks_ahead, self.players))):
            raise CannotPlayError(f"{seers[0]!r} would see a discrete action before it replied; use actions='mixed'")
        if not mixed and game.sees_strategies:
            raise CannotPlayError(f"the adversary of {game} would see a discrete action; use actions='mixed'")
        check_seating(game, self.players, self.horizon, checks.names(metrics))

        round_ = Round(game, self.players, self.horizon, checks.names(metrics), redraws, also=["earned"])
        showing = [step for seat in self.seats.values() for step in seat.showing]
        self.match = match = Match(round_, self.copies, showing, redraws)
        self._open = Routine(match.memory, round_.opening + showing)
        moves = [step for seat in self.seats.values() for step in seat.checking] + round_.moves
        self._play_and_open = Routine(match.memory, moves + round_.opening + showing)
        self._play = Routine(match.memory, moves + showing)
        self.seeds: Any = None
        self.played, self._episode = 0, np.zeros(self.copies, np.uint64)
        self._pause, self._is_live = 0, False  # rounds before _pause need nothing but the one routine

    def reset(self, seed: int | Sequence[int | None] | None = None) -> None:
        """Begin the next episode, or the first of a seed. Copy i of an integer seed gets seed + i."""
        if seed is None and self.seeds is not None:
            self._episode += np.uint64(1)
        else:
            self._reseed(seed)
        self.played, self._pause, self._is_live = 0, 0, False
        self.match.start(self.seeds, self._episode)
        self._open_round()
        self._is_live = True

    def _reseed(self, seed: Any) -> None:
        if not isinstance(seed, Iterable):
            self.seeds = np.uint64(checks.seed(seed)) + np.arange(self.copies, dtype=np.uint64)
            self._episode[:] = 0
            return
        if len(seed := list(seed)) != self.copies:
            raise ValueError(f"there are {self.copies} copies, so a list of seeds needs as many, not {len(seed)}")
        seeds = np.array([checks.seed(each) for each in seed], np.uint64)
        goes_on = np.array([each is None and self.seeds is not None for each in seed])
        self.seeds = np.where(goes_on, self.seeds, seeds) if goes_on.any() else seeds
        self._episode = (self._episode + np.uint64(1)) * goes_on

    def _open_round(self) -> None:
        self._pause = int(min(self.horizon, self.match.rules.prepare(self.match.memory, self.played)))
        self._open.once()

    def advance(self) -> bool:
        """Play a round with the actions that the open seats hold. True if it was the episode's last."""
        try:
            if self.played + 1 < self._pause:
                self._play_and_open.once()
                self.played += 1
                return False
            if self._is_live:
                self._play.once()
                self.played += 1
                if self.played < self.horizon:
                    self._open_round()
                    return False
                self.close()
                return True
        except InvalidActionError:
            for seat in self.seats.values():  # compiled code cannot say which action it was
                seat.checked(seat.actions.array[0])
            raise
        except BaseException:
            self.close()  # half a round cannot be played on from
            raise
        raise ResetNeeded("the episode has ended; call reset()" if self.played else "call reset() before step()")

    def close(self) -> None:
        self._pause, self._is_live = 0, False
        self.match.finish()

    def measure(self, snapshots: Sequence[Numbers], rounds: Any) -> tuple[dict[str, Numbers], list[Numbers]]:
        """As `Match.measure`, without what discrete actions leave unknown."""
        measures, strategies = self.match.measure(snapshots, rounds)
        for name in self.match.rules.game.mixed_metrics:
            measures[name][..., [index for index, seat in self.seats.items() if not seat.mixed]] = np.nan
        return measures, strategies

    def now(self) -> tuple[dict[str, Numbers], list[Numbers]]:
        """The episodes' measures so far and the last round's strategies, with copies on the first axis."""
        if self.seeds is None:
            raise ResetNeeded("call reset() first")
        measures, strategies = self.measure([self.match.snapshot()], [self.played])
        return {name: values[:, 0] for name, values in measures.items()}, [values[:, 0] for values in strategies]

    def seat(self, player: int | str | None) -> OpenSeat:
        """An open seat, by index or as "player_0". None means the first."""
        names: dict[Any, int] = {key: index for index in self.seats for key in (index, f"player_{index}")}
        names[None] = next(iter(self.seats))
        return self.seats[names[checks.one_of("open seat", player, names)]]


def _opponents(given: Any, default: Any, count: int) -> list[Agent]:
    if given is not None and count == 0:
        raise ValueError("this environment has no seat for an opponent")
    chosen = default if given is None else given
    players = list(chosen) if isinstance(chosen, list | tuple) else [chosen] * count
    if count and len(players) != count:
        raise ValueError(f"opponent must fill {count} seat{'s' * (count > 1)}, and the list has {len(players)}")
    return [copy.copy(as_agent(player)) for player in players[:count]]


class Adapter:
    """What `env.unwrapped` offers in every environment."""

    #: The family's name, in a class that is made for one.
    family: str = ""
    episodes: Episodes

    @property
    def game(self) -> Any:
        """The game of the current episode; in a vector environment, the first copy's."""
        return self.episodes.match.games[0]

    @property
    def horizon(self) -> int:
        return self.episodes.horizon

    def layout(self, seat: int | str | None = None) -> dict[str, slice]:
        """The named slices of a seat's observation."""
        return dict(self.episodes.seat(seat).layout)

    def interface(self, seat: int | str | None = None) -> Interface:
        """What `agent.policy` needs to know of a seat."""
        return self.episodes.seat(seat).interface

    def metrics(self) -> dict[str, Numbers]:
        """Each measure of the episode so far, as an array over seats (a detail, over its labels)."""
        return {name: values[0] for name, values in self.episodes.now()[0].items()}

    def render(self) -> Any:
        return self._frame(0)

    def _frame(self, copy: int) -> Any:
        from fair_envs.envs import rendering

        mode = self.episodes.render_mode
        return mode and (rendering.text if mode == "ansi" else rendering.picture)(rendering.scene(self.episodes, copy))
