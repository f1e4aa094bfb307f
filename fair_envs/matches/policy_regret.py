"""Policy regret: what the best constant action would have earned, with the others reacting to it, less what was earned.

The notion is that of Arora, Dekel and Tewari (2012), from memory. Each run is played again for each action, with the
same seed, so it costs that many matches a seat.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

from fair_envs.matches.batch import Job
from fair_envs.opponents.scripted import Fixed
from fair_envs.results.result import Result

POLICY_REGRET = "policy_regret"


def add_policy_regret(result: Result, job: Job, replay: Callable[[Job], Result], in_every_seat: bool) -> None:
    """Measure it in every seat, or else in those that face a reactive player."""
    reactive = sum(player.is_reactive for player in job.players)
    seats = [seat for seat, player in enumerate(job.players) if in_every_seat or reactive > player.is_reactive]
    if seats and "mean_payoff" not in result.metrics:
        if in_every_seat:
            raise ValueError(f"{POLICY_REGRET} rests on the metric mean_payoff, which {result.game} lacks")
        return
    for seat in seats:
        best, count = np.full(result.regret.shape[:2], -np.inf), result.game.shape[seat]
        for action in range(count):
            players = [*job.players[:seat], Fixed(np.eye(1, count, action)[0]), *job.players[seat + 1 :]]
            constant = replay(dataclasses.replace(job, players=players, keep=frozenset(), metrics=frozenset()))
            best = np.maximum(best, constant.values("mean_payoff", seat))
        regrets = result.metrics.setdefault(POLICY_REGRET, np.full_like(result.regret, np.nan))
        regrets[..., seat] = result.rounds * (best - result.values("mean_payoff", seat))
