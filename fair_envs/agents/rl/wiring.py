"""The steps that move a learner with a network through a round, one run after another within each group.

A learner is a NamedTuple with the methods of ActorCritic and QLearning. A transition ends with the next round's
context, so learning waits for that, except after the last round.
"""

from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.rl.distinct import cell_of, hashing
from fair_envs.agents.rl.network import Integers
from fair_envs.kit import Call, Numbers, Port, Wiring, lean, own, private, take, zeros


class Progress(NamedTuple):
    has_begun: Integers
    played: Integers
    random: Numbers


class State(NamedTuple):
    """All that a run's future depends on."""

    progress: Progress
    submitted: Numbers
    learnt: tuple[Any, ...]


def wiring_for(learner: Any, port: Port, paid_by: str, vectorised: bool) -> Wiring:
    seat, key, reward = port.seat, zeros(1), zeros(1)
    progress = Progress(private(np.int64, 1), private(np.int64, 1), private(np.float64, 4))
    seeing = learner, progress, float(seat.horizon or np.inf), port.observation.raw, key.raw
    index = port.submitted.value if paid_by == "payoffs" else 0.0
    strategy = [
        hashing(port.observation, key),
        Call(_learn, *seeing, port.random.raw, False),
        Call(_act, *seeing, port.strategy.raw),
        port.commit(draws=True),
    ]
    update = [
        Call(_pay, getattr(port, paid_by), index, float(seat.unit) if paid_by == "earned" else 1.0, reward),
        Call(_remember, learner, progress, port.submitted.raw, reward.raw),
        Call(_learn, *seeing, port.random.raw, True),
    ]
    return Wiring(strategy, update, State(progress, port.submitted, learner.lasting()), vectorised, submits=True)


def learner_in(wiring: Wiring) -> Any:
    """The learner that `wiring_for` was given."""
    return next(step.arguments[0] for step in wiring.strategy if step.function is _act)


@lean
def _learn(
    learners: Any, progress: Any, horizon: float, observation: Numbers, key: Numbers, stream: Numbers, is_closing: bool
) -> None:
    has_begun, played = own(progress, 0).has_begun[0], own(progress, 0).played[0]
    if (is_closing and played != horizon) or (has_begun and not own(learners, 0).is_due()):
        return
    for lane in range(key.shape[1]):
        learner, mine = own(learners, lane), own(progress, lane)
        if not has_begun:
            for word in range(len(stream)):
                mine.random[word] = stream[word, lane]
            learner.begin(mine.random)
            mine.has_begun[0] = 1
        if learner.is_due():
            learner.learn(played, played / horizon, observation[:, lane], cell_of(key[0, lane]), mine.random)


@lean
def _act(learners: Any, progress: Any, horizon: float, observation: Numbers, key: Numbers, strategy: Numbers) -> None:
    played = own(progress, 0).played[0]
    for lane in range(key.shape[1]):
        own(learners, lane).act(
            played, played / horizon, observation[:, lane], cell_of(key[0, lane]), strategy[:, lane]
        )


def _pay(paid: Numbers, index: float, unit: float, reward: Numbers) -> None:
    reward[0] = take(paid, index) / unit


@lean
def _remember(learners: Any, progress: Any, action: Numbers, reward: Numbers) -> None:
    for lane in range(action.shape[1]):
        played = own(progress, lane).played
        own(learners, lane).remember(played[0], int(action[0, lane]), reward[0, lane])
        played[0] += 1
