"""The steps that move a learner with a network through a round, one run after another within each group.

A learner is a NamedTuple with the methods of ActorCritic and QLearning. A transition ends with the next round's
context, so learning waits for that, except after the last round.
"""

from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.rl.distinct import cell_of, hashing
from fair_envs.agents.rl.network import Integers
from fair_envs.kit import Call, Numbers, Port, Wiring, every_run, lean, own, private, sample, stream, total, zeros

_LIGHT_WORK, _LIGHT_ROUNDS = 200, 50_000


class Progress(NamedTuple):
    has_begun: Integers
    played: Integers
    random: Numbers  # for first weights and minibatches


class State(NamedTuple):
    """All that a run's future depends on."""

    progress: Progress
    seed: Numbers  # of `progress.random`, which the first move copies
    drawn: Numbers  # the action before the floor, which is the one that is credited
    learnt: tuple[Any, ...]


class _Shared(NamedTuple):
    """What a group's runs keep side by side, each array shaped (entries, runs), and two facts about the seat."""

    observation: Numbers
    key: Numbers
    strategy: Numbers
    drawn: Numbers
    paid: Numbers  # every action's payoff, or the reward alone
    seed: Numbers
    unit: float
    horizon: float


def wiring_for(learner: Any, port: Port, paid_by: str) -> Wiring:
    seat, key, drawn, seed = port.seat, zeros(1), zeros(1), stream(f"seat {port.seat.index} network")
    progress = Progress(private(np.int64, 1), private(np.int64, 1), private(np.float64, 4))
    slots = port.observation, key, port.strategy, drawn, getattr(port, paid_by), seed
    unit, horizon = float(seat.unit if paid_by == "earned" else 1), float(seat.horizon or np.inf)
    moving = learner, progress, _Shared._make([*(slot.raw for slot in slots), unit, horizon])
    drawing = Call(_draw, port.strategy, port.random, drawn, port.submitted)
    strategy = [hashing(port.observation, key), Call(_move, *moving, False), drawing]
    state = State(progress, seed, drawn, learner.lasting())
    return Wiring(strategy, [Call(_move, *moving, True)], state, _is_light(learner), submits=True)


def _is_light(learner: Any) -> bool:
    """Whether lanes pay. They speed up only the game, and 16 networks are then trained and held, however few play."""
    parameters = 2 * len(learner.optimiser.gradient.words)
    return learner.steps_per_round() * parameters <= _LIGHT_WORK and learner.rounds_held() <= _LIGHT_ROUNDS


def learner_in(wiring: Wiring) -> Any:
    """The learner that `wiring_for` was given."""
    return next(step.arguments[0] for step in wiring.strategy if step.function is _move)


@lean
def _move(learners: Any, progress: Any, shared: _Shared, is_settled: bool) -> None:
    """Either half of a round. Both may learn, and so one kernel has both, which compiles that once."""
    runs, has_begun, played = shared.key.shape[1], own(progress, 0).has_begun[0], own(progress, 0).played[0]
    if is_settled:
        for lane in range(runs):
            action = int(shared.drawn[0, lane])
            reward = shared.paid[np.uint64(action if len(shared.paid) > 1 else 0), lane] / shared.unit
            own(learners, lane).remember(played, action, reward)
            own(progress, lane).played[0] = played + 1
        played += 1
        if played != shared.horizon:
            return
    done = played / shared.horizon
    for lane in range(runs if not has_begun or own(learners, 0).is_due() else 0):
        learner, mine = own(learners, lane), own(progress, lane)
        if not has_begun:
            for word in range(len(shared.seed)):
                mine.random[word] = shared.seed[word, lane]
            learner.begin(mine.random)
            mine.has_begun[0] = 1
        if learner.is_due():
            learner.learn(played, done, shared.observation[:, lane], cell_of(shared.key[0, lane]), mine.random)
    for lane in range(0 if is_settled else runs):
        cell = cell_of(shared.key[0, lane])
        own(learners, lane).act(played, done, shared.observation[:, lane], cell, shared.strategy[:, lane])


def _draw(strategy: Numbers, random: Numbers, drawn: Numbers, submitted: Numbers) -> None:
    if not every_run(total(strategy) > 0):
        raise FloatingPointError("a network's outputs are no longer finite; try a smaller learning_rate")
    drawn[0] = submitted[0] = sample(strategy, random)
