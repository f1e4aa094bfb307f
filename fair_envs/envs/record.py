"""A wrapper that keeps regret curves across resets."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.envs.single import GameEnv
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent
from fair_envs.results.result import Result, checkpoints_for
from fair_envs.seats.naming import label


@dataclass
class _Curve:
    game: Game
    rounds: list[int] = field(default_factory=list)
    snapshots: list[Numbers] = field(default_factory=list)


class RecordRegret(gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Measures every episode at log-spaced `checkpoints`, for `result()`. `name` labels the agent there."""

    def __init__(self, env: gymnasium.Env[Any, Any], checkpoints: Iterable[int] | None = None, name: str = "agent"):
        if not isinstance(env.unwrapped, GameEnv):
            raise TypeError(f"RecordRegret wraps a single Gymnasium environment of fair-envs, not {env}")
        self._episodes, self._name = env.unwrapped.episodes, name
        self._checkpoints = checkpoints_for(self._episodes.horizon, checkpoints)
        gymnasium.utils.RecordConstructorArgs.__init__(self, checkpoints=self._checkpoints, name=name)
        super().__init__(env)
        self._due = frozenset(self._checkpoints)
        self._curves: list[_Curve] = []
        self._current: _Curve | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        so_far = self._so_far()
        first = super().reset(seed=seed, options=options)
        self._curves += so_far
        self._current = _Curve(self._episodes.match.games[0])
        return first

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if self._current is None:
            raise gymnasium.error.ResetNeeded("call reset() on the RecordRegret wrapper before step()")
        outcome = self.env.step(action)
        if self._episodes.played in self._due:
            self._current.rounds.append(self._episodes.played)
            self._current.snapshots.append(self._episodes.match.snapshot())
        return outcome

    def _so_far(self) -> list[_Curve]:
        """The current episode's curve up to its latest round, if it has played any."""
        curve, played = self._current, self._episodes.played
        if curve is None or played == 0:
            return []
        if curve.rounds[-1:] == [played]:
            return [curve]
        return [_Curve(curve.game, [*curve.rounds, played], [*curve.snapshots, self._episodes.match.snapshot()])]

    def result(self, joined: bool = False) -> Result:
        """The episodes as a result like `play`'s, one run each. Those shorter than the longest are left out.

        With `joined`, all rounds ever played form one run instead, as suits an agent that learns across episodes.
        Its regrets add up the episodes' own, and it has only the metrics that add up.
        """
        curves = self._curves + self._so_far()
        if not curves:
            raise ValueError("no round has been played yet")
        if not joined:
            longest = max(curve.rounds[-1] for curve in curves)
            curves = [curve for curve in curves if curve.rounds[-1] == longest]
        measures, strategies = zip(*(self._episodes.measure(c.snapshots, c.rounds) for c in curves), strict=True)
        played = [np.concatenate(seat, axis=int(joined)) for seat in zip(*strategies, strict=True)]
        players = [_Named(self._name) if p in self._episodes.seats.values() else p for p in self._episodes.players]
        games = [curve.game for curve in curves]
        if not joined:
            runs = {name: np.concatenate([each[name] for each in measures]) for name in measures[0]}
            return Result.of(games, players, curves[0].rounds, runs, played)
        additive = [name for name in measures[0] if _adds_up(name) and name not in games[0].details()]
        sums = {name: _end_to_end([each[name][0] for each in measures])[None] for name in additive}
        rounds = _end_to_end([np.array(curve.rounds) for curve in curves])
        # An opponent's bound covers one episode, so it must not be drawn across several.
        return Result(games[:1], [_Named(label(player)) for player in players], rounds, sums, {}, played)


class _Named(Agent):
    def __init__(self, name: str) -> None:
        self.name = name


def _adds_up(metric: str) -> bool:
    return metric.endswith(("regret", "exploitability")) and metric != "peak_regret"


def _end_to_end(curves: list[Any]) -> Any:
    starts = np.cumsum([0 * curves[0][-1], *(curve[-1] for curve in curves[:-1])], axis=0)
    return np.concatenate([start + curve for start, curve in zip(starts, curves, strict=True)])
