"""Measuring an environment's episodes at checkpoints, each alone and as a part of one long run."""

import bisect
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs.engine.numerics import Numbers
from fair_envs.engine.routine import slots_in
from fair_envs.envs.episodes import Episodes, Watcher
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent
from fair_envs.matches.match import Match
from fair_envs.results.result import checkpoints_for

#: The measures that rest only on sums over rounds. The long run's ledger is then the sum of its episodes' ledgers.
_OF_SUMS = frozenset(
    {"regret", "external_regret", "realised_regret", "swap_regret", "exploitability", "cce_gap", "ce_gap"}
    | {"loss", "group_regret", "group_size"}
)


class Curves(NamedTuple):
    """One episode of every copy. Its arrays are shaped (copies, rounds, ...)."""

    games: Sequence[Game]
    players: list[Agent | None]  # None in an open seat
    rounds: list[int]
    measures: dict[str, Numbers]
    strategies: list[Numbers]
    joined: dict[str, Numbers]  # the measures of sums, over all the rounds since the recording began


class Recorder(Watcher):
    def __init__(self, horizon: int, checkpoints: Iterable[int] | None) -> None:
        self._checkpoints = checkpoints_for(horizon, checkpoints)
        self._ended: list[Curves] = []
        self._match: Any = None
        self._notes: dict[int, tuple[Numbers, Numbers]] | None = None  # by round, while an episode is followed
        self._sums: Any = 0.0  # the ledgers of the episodes that have ended
        self._earlier = 0  # their rounds

    def begin(self, episodes: Episodes) -> None:
        if episodes.match is not self._match:
            self._match, self._places = episodes.match, _ledger_places(episodes.match)
            self._players = [None if seat in episodes.seats else each for seat, each in enumerate(episodes.players)]
        self._notes = {}

    def next_stop(self, played: int) -> int:
        return self._checkpoints[bisect.bisect(self._checkpoints, played)]

    def stop(self, episodes: Episodes) -> None:
        if self._notes is not None:
            self._notes[episodes.played] = self._snapshots()

    def end(self, episodes: Episodes) -> None:
        if curves := self._current(episodes):
            self._ended += curves
            self._sums = self._sums + self._match.memory.arena.take(self._places)
            self._earlier += episodes.played
        self._notes = None

    def curves(self, episodes: Episodes) -> list[Curves]:
        """Every episode that has played a round, the current one included."""
        return self._ended + self._current(episodes)

    def _snapshots(self) -> tuple[Numbers, Numbers]:
        """The match as it is, and as it would be if its ledger also held the earlier episodes."""
        alone, arena = self._match.snapshot(), self._match.memory.arena
        own = arena.take(self._places)
        try:
            arena.put(self._places, own + self._sums)
            return alone, self._match.snapshot()
        finally:
            arena.put(self._places, own)

    def _current(self, episodes: Episodes) -> list[Curves]:
        if self._notes is None or not episodes.played:
            return []
        notes = self._notes if episodes.played in self._notes else self._notes | {episodes.played: self._snapshots()}
        (alone, joined), rounds = zip(*notes.values(), strict=True), list(notes)
        totals = episodes.measure(self._match, joined, np.add(rounds, self._earlier))[0]
        kept = {name: values for name, values in totals.items() if name in _OF_SUMS}
        return [Curves(self._match.games, self._players, rounds, *episodes.measure(self._match, alone, rounds), kept)]


def _ledger_places(match: Match) -> NDArray[np.int64]:
    """For each run, where in the arena lies all that its measures are made of, but for the game's own tables."""
    rules, memory = match.rules, match.memory
    tables = {slot.block for slot in slots_in([*rules.tables.values()])}
    slots = slots_in([rules.summary, [*rules.ledger.values()]])
    spans = [memory.columns(slot) for slot in slots if slot.block not in tables and not slot.block.is_common]
    columns = dict.fromkeys(column for span in spans for column in range(span.start, span.stop, memory.width))
    group, lane = np.divmod(np.arange(memory.runs), memory.width)
    return np.add.outer(group * memory.arena.shape[1] + lane, np.fromiter(columns, np.int64))
