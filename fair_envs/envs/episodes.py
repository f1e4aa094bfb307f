"""The match behind every environment: some copies of an episode, in step, with some seats left open."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.routine import Routine
from fair_envs.envs.choice import choose
from fair_envs.envs.open_seat import InvalidActionError, OpenSeat
from fair_envs.games.family import Family, family_named
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent, as_agent
from fair_envs.matches.match import Match, Round, check_seating, looks_ahead
from fair_envs.matches.policy_regret import POLICY_REGRET
from fair_envs.seats.admission import CannotPlayError
from fair_envs.seats.observation import checked_kind
from fair_envs.seats.policy import Interface

RENDER_MODES = ("human", "ansi", "rgb_array")
MAX_COPIES = 2**20


class Watcher:
    """Follows an environment's episodes. The rounds at which it does not stop run at full speed."""

    def begin(self, episodes: Episodes) -> None:
        """An episode is ready for its first round."""

    def next_stop(self, played: int) -> int:
        """The first round after `played` that `stop` is to follow."""
        return played + 1

    def stop(self, episodes: Episodes) -> None:
        """Such a round has been played."""

    def end(self, episodes: Episodes) -> None:
        """The episode, whole or not, is about to be replaced. `episodes.match` may already be the next one's."""


class Episodes:
    """Episodes of a family's game. The keyword arguments are those of every environment.

    Episode k after `reset(seed)` draws the same numbers as run k of `play(..., seed=seed)`.

    Args:
        family: The family's record, or its name.
        seats: The seats that the caller plays, or None for all.
        copies: How many episodes run side by side.
        game: A game, its name, its file, its payoffs, or "random" for a fresh game each episode. A dict holds such
            a "name" and the game's options, which can then share their names with the arguments below.
        horizon: Rounds in an episode.
        max_episode_steps: Gymnasium's limit, which is the horizon unless that is shorter.
        opponent: Who fills the other seats: an agent, an opponent or a name, or a list with one for each.
        actions: "discrete", or "mixed" for a Box whose positive part, normalised, is the strategy.
            Anything but a word is the game's option of that name.
        observation: "feedback", or "statistics" to add running counts and means.
        memory: How many of the last joint actions the observation adds.
        metrics: Any of the game's `optional_metrics`.
        render_mode: "ansi", "rgb_array", "human" to print each round, or None.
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
        max_episode_steps: int | None = None,
        opponent: Any = None,
        actions: Any = None,
        observation: str | None = None,
        memory: int = 0,
        metrics: str | Iterable[str] | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        family = family_named(family) if isinstance(family, str) else family
        self.family, self.copies = family, checks.whole("the number of copies", copies, most=MAX_COPIES)
        self.render_mode = checks.one_of("render_mode", render_mode, [*RENDER_MODES, None])
        if not isinstance(actions, str | None):
            actions, options = None, options | {"actions": actions}
        self._choice, self._metrics = choose(family, game, options), checks.names(metrics or ())
        game = self._choice.game
        if POLICY_REGRET in self._metrics:
            raise ValueError(
                f"an environment cannot measure {POLICY_REGRET}, which plays each episode again for every action; "
                f"seat the agent, or agents.Pretrained(model), in play(..., metrics={POLICY_REGRET!r})"
            )
        if self._choice.conflict and seats != [0]:
            raise ValueError(self._choice.conflict)
        self.horizon = _horizon(horizon, max_episode_steps, game, family)
        self._mixed = checks.one_of("kind of actions:", actions or family.actions, ("discrete", "mixed")) == "mixed"
        if not self._mixed and game.sees_strategies:
            raise CannotPlayError(f"the adversary of {game} would see a discrete action; use actions='mixed'")
        count, self.seats = len(game.shape), dict[int, OpenSeat]()
        for index in range(count) if seats is None else [checks.whole("seat", seat, 0, count - 1) for seat in seats]:
            seat = game.seat(index, self.horizon)
            kind = checked_kind(seat, observation or "feedback", memory)
            self.seats[index] = OpenSeat(Interface(game, seat, kind, self._mixed, family.dtype), self.copies)
        self._indices: dict[Any, int] = {key: index for index in self.seats for key in (index, f"player_{index}")}
        self._indices[None] = next(iter(self.seats))
        self._fill_seats(opponent)
        #: What every step's info says of the game.
        self.info = game.info()
        self.watchers: list[Watcher] = []
        self.seeds: Any = None
        self.played, self._episode = 0, np.zeros(self.copies, np.uint64)
        self._pause, self.is_live = 0, False  # rounds before _pause need nothing but the one routine
        self._ready = 0.0  # the last round that the rules have data for
        self._previous: tuple[Match, Numbers, int] | None = None

    def _fill_seats(self, opponent: Any) -> None:
        """Make the match against `opponent`. One that is refused changes nothing."""
        game, default, redraws, conflict = self._choice
        if conflict and opponent is not None:
            raise ValueError(conflict)
        others = iter(_opponents(opponent, default, len(game.shape) - len(self.seats)))
        players = [self.seats[index] if index in self.seats else next(others) for index in range(len(game.shape))]
        if not self._mixed and (seers := list(filter(looks_ahead, players))):
            raise CannotPlayError(f"{seers[0]!r} would see a discrete action before it replied; use actions='mixed'")
        check_seating(game, players, self.horizon, self._metrics)
        round_ = Round(game, players, self.horizon, self._metrics, redraws, also=["earned"])
        showing = [step for seat in self.seats.values() for step in seat.showing]
        moves = [step for seat in self.seats.values() for step in seat.checking] + round_.moves
        match, opening = Match(round_, self.copies, showing, redraws), round_.opening + showing
        routines = [Routine(match.memory, steps) for steps in (opening, moves + opening, moves + showing)]
        self.players, self.match = players, match
        self._open, self._play_and_open, self._play = routines
        self._draws = [wiring.measures["member"] for wiring in round_.wirings if "member" in wiring.measures]

    def reset(self, seed: int | Sequence[int | None] | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin the next episode, or the first of a seed. Copy i of an integer seed gets seed + i.

        The one option, "opponent", fills the other seats from this episode on. None is the default opponent.
        """
        for name in options or ():
            checks.one_of("option of reset:", name, ["opponent"])
        seeds, numbers = self._keys(seed)
        earlier = self.match
        if self.played:
            self._previous = earlier, earlier.snapshot(), self.played
        if options:
            self._fill_seats(options["opponent"])
            earlier.finish()
        for watcher in self.watchers:
            watcher.end(self)
        self.seeds, self._episode = seeds, numbers
        self.played, self._pause, self._ready, self.is_live = 0, 0, 0.0, False
        self.match.start(seeds, numbers)
        self._open_round()
        self.is_live = True
        for watcher in self.watchers:
            watcher.begin(self)

    def _keys(self, seed: Any) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """Each copy's seed and its number of the coming episode."""
        following = self._episode + np.uint64(1)
        if seed is None and self.seeds is not None:
            return self.seeds, following
        if not isinstance(seed, Iterable):
            first = checks.seed(seed)
            if seed is None or int(seed) + self.copies <= 2**64:
                return np.uint64(first) + np.arange(self.copies, dtype=np.uint64), np.zeros_like(following)
            seed = range(int(seed), int(seed) + self.copies)
        if len(seed := list(seed)) != self.copies:
            raise ValueError(f"there are {self.copies} copies, so a list of seeds needs as many, not {len(seed)}")
        seeds = np.array([checks.seed(each) for each in seed], np.uint64)
        goes_on = np.array([each is None and self.seeds is not None for each in seed])
        return np.where(goes_on, self.seeds, seeds) if goes_on.any() else seeds, following * goes_on

    def watch(self, watcher: Watcher) -> None:
        """Let `watcher` follow every episode that has played no round yet."""
        self.watchers.append(watcher)
        if self.is_live and not self.played:
            self._pause = 0
            watcher.begin(self)

    def _open_round(self) -> None:
        if self.played >= self._ready:
            self._ready = self.match.rules.prepare(self.match.memory, self.played)
        self._pause = int(min(self.horizon, self._ready, *[each.next_stop(self.played) for each in self.watchers]))
        self._open.once()

    def advance(self) -> bool:
        """Play a round with the actions that the open seats hold. True if it was the episode's last."""
        try:
            if self.played + 1 < self._pause:
                self._play_and_open.once()
                self.played += 1
                return False
            if self.is_live:
                self._play.once()
                self.played += 1
                if self.played < self.horizon:
                    self._open_round()
                else:
                    self.close()
                for watcher in self.watchers:
                    if watcher.next_stop(self.played - 1) == self.played:
                        watcher.stop(self)
                return not self.is_live
        except InvalidActionError:
            for seat in self.seats.values():  # compiled code cannot say which action it was
                seat.checked(seat.actions.array[0])
            raise
        except BaseException:
            self.close()  # half a round cannot be played on from
            raise
        raise ResetNeeded("the episode has ended; call reset()" if self.played else "call reset() before step()")

    def close(self) -> None:
        self._pause, self.is_live = 0, False
        self.match.finish()

    def measure(
        self, match: Match, snapshots: Sequence[Numbers], rounds: Any
    ) -> tuple[dict[str, Numbers], list[Numbers]]:
        """As `match.measure`, without what discrete actions leave unknown."""
        measures, strategies = match.measure(snapshots, rounds)
        for name in () if self._mixed else match.rules.game.mixed_metrics:
            measures[name][..., list(self.seats)] = np.nan
        return measures, strategies

    def now(self, or_previous: bool = False) -> tuple[dict[str, Numbers], list[Numbers]]:
        """The episodes' measures so far and the last round's strategies, with copies on the first axis.

        With `or_previous`, episodes that have played no round give those of the episodes before them.
        """
        if self.seeds is None:
            raise ResetNeeded("call reset() first")
        previous = self._previous if or_previous and not self.played else None
        match, snapshot, played = previous or (self.match, self.match.snapshot(), self.played)
        measures, strategies = self.measure(match, [snapshot], [played])
        return {name: values[:, 0] for name, values in measures.items()}, [values[:, 0] for values in strategies]

    def regrets(self) -> Numbers:
        """The regrets so far, shaped (copies, seats). In a short episode all the measures cost more than its rounds."""
        self.match.snapshot()  # brings the ledger up to date
        return self.match.rules.regret(_Ledger(self.match), np.array([self.played], float))[:, 0]

    def members(self) -> dict[str, NDArray[np.int64]]:
        """For infos, what a Mixture drew in each copy. With several such opponents it has a column for each."""
        if not self._draws:
            return {}
        drawn = np.hstack([self.match.memory.read(slot) for slot in self._draws]).astype(np.int64)
        return {"member": drawn if len(self._draws) > 1 else drawn[:, 0]}

    def seat(self, player: int | str | None) -> OpenSeat:
        """An open seat, by index or as "player_0". None means the first."""
        if player not in self._indices:
            raise checks.unknown("open seat", player, self._indices)
        return self.seats[self._indices[player]]


class _Ledger(Mapping[str, Numbers]):
    """A match's ledger as one checkpoint. A slot is read only if it is asked for."""

    def __init__(self, match: Match) -> None:
        self._memory, self._slots, self._read = match.memory, match.rules.ledger, dict[str, Numbers]()

    def __getitem__(self, name: str) -> Numbers:
        if name not in self._read:
            self._read[name] = self._memory.read(self._slots[name])[:, None]
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._slots)

    def __len__(self) -> int:
        return len(self._slots)


def _horizon(given: float | None, limit: int | None, game: Game, family: Family) -> int:
    limit = None if limit in (None, -1) else checks.whole("max_episode_steps", limit)
    if given is None:
        given = min(filter(None, (limit, game.max_rounds)), default=family.horizon)
    horizon = checks.whole("horizon", given, most=checks.MAX_ROUNDS)
    if limit and limit < horizon:
        raise ValueError(f"max_episode_steps={limit} would cut horizon={horizon} short; give one of them")
    return horizon


def _opponents(given: Any, default: Any, count: int) -> list[Agent]:
    if given is not None and count == 0:
        raise ValueError("this environment has no seat for an opponent")
    chosen = default if given is None else given
    players = list(chosen) if isinstance(chosen, list | tuple) else [chosen] * count
    if count and len(players) != count:
        raise ValueError(f"opponent must fill {count} seat{'s' * (count > 1)}, and the list has {len(players)}")
    return [copy.copy(as_agent(player)) for player in players[:count]]
