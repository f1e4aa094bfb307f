"""Timing two pieces of work in turn."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fair_envs.engine.native import fusion


@dataclass
class Work:
    """Something to time: `run()` does `rounds` rounds, counted over all runs or copies."""

    name: str
    run: Callable[[], Any]
    rounds: float


@dataclass
class Comparison:
    """Ours against a rival, whose speed ours should be `target` times. With no rival, only our rate is shown.

    `check(our answer, the rival's)` raises if the two did not compute the same thing.
    `fused` times the loop of long matches. Otherwise nothing is fused, however often the work is repeated.
    """

    ours: Work
    rival: Work | None = None
    target: float | None = None
    check: Callable[[Any, Any], None] | None = None
    cores: int = 1
    fused: bool = False

    def in_both_loops(self) -> list[Comparison]:
        return [self, replace(self, ours=replace(self.ours, name=f"{self.ours.name}, fused"), fused=True)]


def rate(work: Work, clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    work.run()
    return work.rounds / (clock() - began)


def measure(comparison: Comparison, repeats: int) -> np.ndarray:
    """Rounds a second, shaped (repeats, sides), after a warm-up whose answers are checked."""
    fusion.BREAK_EVEN = 0 if comparison.fused else math.inf
    sides = [side for side in (comparison.ours, comparison.rival) if side]
    answers = [side.run() for side in sides]
    if comparison.check:
        comparison.check(*answers)
    return np.array([[rate(side) for side in sides] for _ in range(repeats)])
