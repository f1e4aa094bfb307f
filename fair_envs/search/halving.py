"""Successive halving (Jamieson and Talwalkar, 2016) over an agent's candidate settings.

In each condition, a candidate's score is 1 + (its mean loss - the defaults') / the defaults' mean absolute loss.
So the defaults score 1, and half their regret scores 0.5, whatever the horizon, the metric and the payoffs' units.
Conditions are averaged, each weighted by its number of games. This score is ours.
"""

import contextlib
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from fair_envs.engine.numerics import Numbers
from fair_envs.kit.agent import Agent
from fair_envs.search.conditions import Condition
from fair_envs.search.space import Settings

_FINALISTS = 3
_FEWEST_RUNS = 2  # of a condition, in a stage that plays it


@dataclass
class Candidate:
    """Some settings, and their score in the last stage that they played."""

    settings: Settings
    agent: Any = None
    stage: int = 0
    score: float = math.inf
    error: str = ""


class Trials:
    """Agents' runs in some conditions. All agents meet the same games and draws, and no run is played twice."""

    def __init__(self, conditions: list[Condition], runs: int, first_run: int, workers: int | None) -> None:
        self._conditions, self._runs, self._workers = conditions, runs, workers
        self._first_runs = {condition: first_run + (index << 32) for index, condition in enumerate(conditions)}
        self._finals: dict[tuple[int, Condition], Numbers] = {}

    def counts(self, share: float) -> dict[Condition, int]:
        """How many runs each condition gets, if none may cost more than this share of the longest horizon's work."""
        longest, counts = max(condition.cell.horizon for condition in self._conditions), {}
        shortest = min(condition.cell.horizon for condition in self._conditions)
        for condition in self._conditions:
            full, horizon = self._runs * len(condition.games), condition.cell.horizon
            affordable = share * full * longest / horizon
            if affordable >= min(full, _FEWEST_RUNS) or horizon == shortest:
                counts[condition] = min(full, max(_FEWEST_RUNS, round(affordable)))
        return counts

    def finals(self, agent: Agent, condition: Condition, count: int) -> Numbers:
        """The metric in the condition's first `count` runs, which go round its games."""
        known = self._finals.get((id(agent), condition), np.empty(0))
        if len(known) < count:
            games = [condition.games[run % len(condition.games)] for run in range(len(known), count)]
            more = condition.finals(agent, games, self._first_runs[condition] + len(known), self._workers)
            if not np.isfinite(more).all():
                raise ValueError(f"{agent!r} has no finite {condition.cell.metric} on {condition.cell.setting}")
            known = self._finals[id(agent), condition] = np.concatenate([known, more])
        return known[:count]

    def scores(self, agent: Agent, defaults: Agent, condition: Condition, count: int) -> Numbers:
        """A number for each run. Their mean is the score, and their spread is its uncertainty, by the delta method."""
        units = np.resize([game.unit for game in condition.games], count)
        own, base = (condition.sign * self.finals(each, condition, count) / units for each in (agent, defaults))
        scale = np.abs(base).mean() or 1.0
        excess = (own - base).mean() / scale
        return 1 + excess + (own - base - excess * np.abs(base)) / scale

    def score(self, agent: Agent, defaults: Agent, counts: dict[Condition, int]) -> float:
        means = [self.scores(agent, defaults, condition, count).mean() for condition, count in counts.items()]
        return float(np.average(means, weights=[len(condition.games) for condition in counts]))


def halved(
    make: Callable[..., Agent], tried: list[Settings], trials: Trials, halving: int, progress: bool | None
) -> list[Candidate]:
    """Every candidate, the winner first. The first of `tried` is the defaults, which play in every stage."""
    everyone = defaults, *others = [Candidate(settings) for settings in tried]
    defaults.agent = make()
    for candidate in others:
        with _noting_errors(candidate):
            candidate.agent = make(**candidate.settings)
    sizes = [sum(not candidate.error for candidate in others)]
    while halving > 1 and sizes[-1] >= halving * _FINALISTS:
        sizes.append(math.ceil(sizes[-1] / halving))
    hidden = None if progress is None else not progress
    for stage, size in enumerate(sizes, start=1):
        counts = trials.counts(float(halving) ** (stage - len(sizes)))
        defaults.stage, defaults.score = stage, trials.score(defaults.agent, defaults.agent, counts)
        entrants = sorted((candidate for candidate in others if not candidate.error), key=_place)[:size]
        for candidate in tqdm(entrants, f"stage {stage} of {len(sizes)}", leave=False, disable=hidden):
            with _noting_errors(candidate):
                candidate.stage, candidate.score = stage, trials.score(candidate.agent, defaults.agent, counts)
    if failed := [candidate for candidate in others if candidate.error]:
        example = f"{failed[0].settings}: {failed[0].error}"
        message = f"{len(failed):,} of {len(others):,} candidates failed, such as {example}"
        if len(failed) == len(others):
            raise ValueError(message)
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return sorted(everyone, key=_place)


def _place(candidate: Candidate) -> tuple[bool, int, float]:
    return bool(candidate.error), -candidate.stage, candidate.score


@contextlib.contextmanager
def _noting_errors(candidate: Candidate) -> Iterator[None]:
    """Settings that the agent refuses, or under which it diverges, lose their place and spare the others."""
    try:
        yield
    except Exception as error:
        candidate.score, candidate.error = math.inf, f"{type(error).__name__}: {error}"
