"""Seats a plain Python agent in a compiled round. It gets copies of what its seat may see, and nothing else."""

import copy
import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fair_envs.engine.memory import Memory, digest64
from fair_envs.engine.numerics import Numbers, compiled, normalise_positive
from fair_envs.engine.port import INDICES, SCALARS, InvalidStrategyError, Port, Wiring, is_distribution
from fair_envs.engine.routine import Host
from fair_envs.engine.seat import Feedback, Seat

_FEEDBACK = ("action", "probability", "reward", "opponent_actions", "payoffs", "symbol", "earned")


def _accept(strategies: Numbers, run: int) -> bool:
    """Forgive the rounding of float32 networks and LP solvers, and nothing more."""
    strategy = strategies[run]
    if not is_distribution(strategy, 1e-5, 1e-9):
        return False
    normalise_positive(strategy)
    return True


class HostedSeat:
    """One copy of `agent` for each run, moved by Host steps."""

    def __init__(self, agent: Any, port: Port, others: Sequence[Port]) -> None:
        self.agent, self.seat = agent, port.seat
        self.learners: dict[int, Any] = {}
        shown = self.seat.reveals or ()
        self._fields = [name for name in _FEEDBACK if name in shown]
        self._fields += [name for name in ("true_payoffs",) if name in agent.needs]
        feedback = [getattr(port, name) for name in self._fields]
        feedback += [other.submitted for other in others if "submitted_actions" in agent.needs]
        self._sees_strategies = "current_strategies" in agent.needs
        context = [other.strategy for other in others if self._sees_strategies]
        context += [getattr(port, name) for name in ("current_payoffs", "equilibrium") if name in agent.needs]
        context += [port.groups] if self.seat.groups else []
        self.wiring = Wiring(
            strategy=[Host(self._choose, port.clock, port.strategy, port.submitted, *context)],
            update=[Host(self._learn, port.clock, *feedback)],
            submits=agent.draws_own_action,
            host=self,
        )

    def start(self, memory: Memory, runs: Iterable[int], games: Sequence[Any]) -> None:
        for run in runs:
            self.finish([run])
            seed, number = memory.keys[run].tolist()
            key = np.random.SeedSequence(seed, spawn_key=(number, digest64(f"seat {self.seat.index}")))
            game = games[run] if self.agent.informed else None
            self.learners[run] = copy.deepcopy(self.agent)
            self.learners[run].start(dataclasses.replace(self.seat, rng=np.random.default_rng(key), game=game))

    def finish(self, runs: Iterable[int]) -> list[Any]:
        """End these runs, and give the learners of those that had not ended yet."""
        ended = [self.learners.pop(run) for run in runs if run in self.learners]
        for learner in ended:
            learner.finish()
        return ended

    def _choose(self, runs: range, clock: Numbers, strategies: Numbers, submitted: Numbers, *seen: Numbers) -> None:
        for run in runs:
            learner, context = self.learners[run], [view[run].copy() for view in seen]
            given = learner.strategy(context if self._sees_strategies else context[0] if context else None)
            try:
                fits = len(given) == self.seat.actions
                strategies[run] = given
            except (TypeError, ValueError):
                fits = False
            if not (fits and compiled(_accept)(strategies, run)):
                raise InvalidStrategyError(_complaint(self.agent, self.seat, clock.item(run, 0), given))
            if self.agent.draws_own_action:
                submitted[run, 0] = self._own_action(learner, strategies[run])

    def _own_action(self, learner: Any, strategy: Numbers) -> int:
        action = learner.own_action()
        if action not in range(len(strategy)) or strategy[int(action)] == 0:
            raise InvalidStrategyError(f"{self.agent!r} drew the action {action!r}, which its strategy cannot give")
        return action

    def _learn(self, runs: range, clock: Numbers, *views: Numbers) -> None:
        for run in runs:
            fields: dict[str, Any] = {"t": int(clock.item(run, 0))}
            for name, view in zip(self._fields, views, strict=False):
                if name in SCALARS:
                    fields[name] = int(view.item(run, 0)) if name in INDICES else view.item(run, 0)
                else:
                    fields[name] = view[run].astype(np.int64) if name in INDICES else view[run].copy()
            if len(views) > len(self._fields):
                fields["submitted_actions"] = np.array([view[run, 0] for view in views[len(self._fields) :]], np.int64)
            self.learners[run].update(Feedback(**fields))


def _complaint(agent: Any, seat: Seat, t: float, given: Any) -> str:
    return (
        f"{agent!r} in seat {seat.index} gave the strategy {given!r} in round {t:.0f}; "
        f"it must be a probability distribution: {seat.actions} numbers, none negative, that sum to 1"
    )
