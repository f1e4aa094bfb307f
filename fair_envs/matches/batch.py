"""Playing some of a match's runs on one thread, in blocks short enough to report progress and to be stopped."""

import copy
import dataclasses
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.engine.routine import Routine
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent
from fair_envs.matches.crowd import crowded
from fair_envs.matches.match import Match, Round
from fair_envs.matches.recorders import TRACED, JointPlay, Trace
from fair_envs.seats.driver import lasting_slots
from fair_envs.seats.port import InvalidStrategyError

_BLOCK_SECONDS = 0.02


@dataclass(frozen=True)
class Job:
    """What all the batches of one `play` have in common."""

    players: Sequence[Agent]
    checkpoints: list[int]
    seed: int
    keep: frozenset[str]
    metrics: frozenset[str]

    def round_for(self, games: Sequence[Game]) -> Round:
        varied, also = any(game is not games[0] for game in games), TRACED if "trace" in self.keep else ()
        return Round(games[0], self.players, self.checkpoints[-1], self.metrics, varied, also)


@dataclass
class Measured:
    """A batch's results, with its runs on the first axis."""

    measures: dict[str, Numbers]
    strategies: list[Numbers]
    trace: Any = None
    joint: Any = None
    learners: Any = None


class Batch:
    """The runs with these `numbers`, each in its own entry of `games`."""

    def __init__(self, job: Job, round_: Round, numbers: list[int], games: Sequence[Game]) -> None:
        self._job, self._round, self._numbers, self._games = job, round_, numbers, games
        self._trace = Trace(round_, len(numbers)) if "trace" in job.keep else None
        self._joint = JointPlay(round_) if "joint" in job.keep else None
        recording = [step for recorder in (self._trace, self._joint) if recorder for step in recorder.steps]
        seats = zip(round_.ports, round_.wirings, strict=True)
        self._learnt = [lasting_slots(*seat) for seat in seats] if "learners" in job.keep else []
        self._match = Match(round_, len(numbers), [recording, [[*slots.values()] for slots in self._learnt]])
        crowd = None if recording else crowded(round_, self._match.memory)
        self._routine = crowd or Routine(self._match.memory, round_.opening + round_.moves + recording)

    def play(self, report: Callable[[int], None]) -> Measured:
        """Play to the end, telling `report` of each block's rounds. It may raise to stop the batch."""
        match = self._match
        try:
            match.start(self._job.seed, self._numbers, self._games if match.rules.request.varied else None)
            snapshots = self._play_blocks(report)
        except InvalidStrategyError as error:
            players = ", ".join(dict.fromkeys(map(repr, self._job.players)))
            error.add_note(f"in round {match.memory.read(match.rules.clock).max():.0f} of a match among {players}")
            raise
        finally:
            plain_learners = match.finish()
        outcome = Measured(*match.measure(snapshots, self._job.checkpoints))
        outcome.trace = self._trace and self._trace.frame(self._numbers)
        outcome.joint = self._joint and self._joint.mean(match.memory)
        if "learners" in self._job.keep:
            outcome.learners = [self._learners(seat, plain) for seat, plain in enumerate(plain_learners)]
        return outcome

    def _play_blocks(self, report: Callable[[int], None]) -> list[Numbers]:
        match, snapshots = self._match, []
        played, ready, block = 0, 0.0, 1
        self._routine.expect(self._job.checkpoints[-1])
        for checkpoint in self._job.checkpoints:
            while played < checkpoint:
                if played == ready:
                    ready = match.rules.prepare(match.memory, played)
                rounds, began = int(min(block, checkpoint - played, ready - played)), time.perf_counter()
                self._routine.run(0, match.memory.groups, rounds)
                pace = rounds / max(time.perf_counter() - began, 1e-9)
                played, block = played + rounds, max(1, min(4 * block, int(pace * _BLOCK_SECONDS)))
                report(rounds * match.runs)
            snapshots.append(match.snapshot())
        return snapshots

    def _learners(self, seat: int, plain: dict[int, Agent]) -> list[Agent]:
        player = self._job.players[seat]
        # A mixture of compiled and plain members has trained learners only for the runs that drew a plain one.
        return (
            [plain.get(run, player) for run in range(self._match.runs)] if player.is_plain() else self._detached(seat)
        )

    def _detached(self, seat: int) -> list[Agent]:
        """A compiled seat's learners, as started agents that can go on outside the match."""
        values, learners = {name: self._match.memory.read(slot) for name, slot in self._learnt[seat].items()}, []
        values["clock"] += 1  # a driver's clock shows the coming round
        for run in range(self._match.runs):
            learner: Any = copy.deepcopy(self._job.players[seat])
            if not learner.informed:
                learner.start(dataclasses.replace(self._round.ports[seat].seat, rng=np.random.default_rng(0)))
                learner.driver.restore({name: value[run] for name, value in values.items()})
            learners.append(learner)
        return learners
