"""What RecordRegret adds to an environment of any kind: `result()`."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.envs.adapter import Adapter
from fair_envs.envs.recorder import Curves
from fair_envs.kit.agent import Agent
from fair_envs.results.measures import Origins
from fair_envs.results.result import Result
from fair_envs.seats.naming import label

_MEANS = ("mean_payoff", "welfare", "row_share", "column_share")


class Recording:
    """A part of a wrapper. The recorders sit in the environments, so they see the rounds before an automatic reset."""

    def _start_recording(self, env: Any, checkpoints: Iterable[int] | None, name: str | Sequence[str]) -> None:
        self._recorded, self._names = env, name
        try:
            self._recorder = self._ask("record_curves", checkpoints)[0]
        except AttributeError, NotImplementedError:
            raise TypeError(
                f"RecordRegret needs an environment of fair-envs, and reaches none in {env!r}; "
                "wrap ours before another library vectorises it"
            ) from None

    def _ask(self, method: str, argument: Any) -> Sequence[Any]:
        """The answer of our one environment, or of each in another library's vector environment."""
        base = self._recorded.unwrapped
        if isinstance(base, Adapter):
            return [getattr(base, method)(argument)]
        return (base.env_method if hasattr(base, "env_method") else base.call)(method, argument)

    def result(self, joined: bool = False) -> Result:
        """A result like `play`'s, with a run for each episode of each copy. Runs shorter than the longest are left out.

        With `joined`, all of a copy's rounds form one run, as suits an agent that learns across episodes. Its regret
        is that of the one long run, and it has the measures that are sums or means over rounds.
        """
        by_source = self._ask("recorded_curves", self._recorder)
        if not any(by_source):
            raise ValueError("no round has been recorded yet; recording starts with an episode")
        players = self._players([*itertools.chain(*by_source)], keep_bounds=not joined)
        if joined:
            by_source = [[_end_to_end(episodes)] if episodes else [] for episodes in by_source]
        placed = sorted(_placed(by_source), key=lambda each: each.episode)
        rounds = max((each.curves.rounds for each in placed), key=lambda rounds: rounds[-1])
        placed = [each for each in placed if each.curves.rounds == rounds]
        parts = [each.curves for each in placed]
        games = [game for part in parts for game in part.games]
        if all(game == games[0] for game in {id(game): game for game in games}.values()):
            games = games[:1] * len(games)  # separate environments each hold their own object for it
        result = Result.of(games, players, rounds, *_together(parts, axis=0))
        copy, episode, earlier = np.array([(c, each.episode, each.earlier) for each in placed for c in each.copies]).T
        result.origins = Origins(copy, None if joined else episode, earlier, getattr(self._recorded, "num_envs", 1))
        return result

    def _players(self, parts: list[Curves], keep_bounds: bool) -> list[Agent]:
        """An opponent's bound covers one episode against it, so elsewhere only its name is kept."""
        seatings = list({id(part.players): part.players for part in parts}.values())
        open_seats = seatings[0].count(None)
        names = [self._names] * open_seats if isinstance(self._names, str) else list(self._names)
        if len(names) != open_seats:
            raise ValueError(f"name must be one name, or a list of {open_seats}: one for each open seat")
        players: list[Agent] = []
        for first, *later in zip(*seatings, strict=True):
            if first is None:
                players.append(_Named(names.pop(0)))
            elif any(repr(each) != repr(first) for each in later):
                players.append(_Named("changing opponents"))
            else:
                players.append(first if keep_bounds else _Named(label(first)))
        return players


class _Named(Agent):
    def __init__(self, name: str) -> None:
        self.name = name


class _Placed(NamedTuple):
    curves: Curves
    copies: range
    episode: int
    earlier: int  # rounds


def _placed(by_source: Sequence[list[Curves]]) -> Iterator[_Placed]:
    """Every episode, with its place in the environment. The sources hold equally many copies."""
    for source, episodes in enumerate(by_source):
        earlier = 0
        for episode, curves in enumerate(episodes):
            count = len(curves.games)
            yield _Placed(curves, range(source * count, (source + 1) * count), episode, earlier)
            earlier += curves.rounds[-1]


def _together(parts: list[Curves], axis: int) -> tuple[dict[str, Numbers], list[Numbers]]:
    """The measures and strategies, joined along the runs or the rounds. A measure that a part lacks is NaN there."""
    names = dict.fromkeys(name for part in parts for name in part.measures)
    gaps = [np.full_like(part.measures["regret"], np.nan) for part in parts]
    measures = {
        name: np.concatenate([part.measures.get(name, gap) for part, gap in zip(parts, gaps, strict=True)], axis)
        for name in names
    }
    return measures, [np.concatenate(seat, axis) for seat in zip(*(part.strategies for part in parts), strict=True)]


def _end_to_end(episodes: list[Curves]) -> Curves:
    starts = itertools.accumulate((episode.rounds[-1] for episode in episodes), initial=0)
    rounds = [start + played for episode, start in zip(episodes, starts, strict=False) for played in episode.rounds]
    measures, strategies = _together([episode._replace(measures=episode.joined) for episode in episodes], axis=1)
    for name in (name for name in _MEANS if name in episodes[0].measures):
        totals = [episode.measures[name] * np.array(episode.rounds)[:, None] for episode in episodes]
        earlier = itertools.accumulate((each[:, -1:] for each in totals), initial=0)
        joined = np.concatenate([each + before for each, before in zip(totals, earlier, strict=False)], axis=1)
        measures[name] = joined / np.array(rounds)[:, None]
    return episodes[0]._replace(rounds=rounds, measures=measures, strategies=strategies)
