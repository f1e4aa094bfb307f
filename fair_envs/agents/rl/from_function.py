"""Any library's network in a seat."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from fair_envs.kit import OBSERVATION_KINDS, BatchedAgent, Numbers, Seat, checks, observation_space

_TRIAL_ROUNDS = 2


class FromFunction(BatchedAgent):
    """Plays `function(observation)`, which gives a probability for each action.

    The observation is the environments', as float32. A callable object is copied, so one may keep memory; a plain
    function is shared.

    Args:
        function: From an observation to a distribution, before the floor.
        observation: "feedback", or "statistics" to add running counts and means.
        batched: Whether the function takes all runs' observations at once, as rows. By default it gets them so if,
            on a few made-up observations, that gives the answers that it gives to each alone.
    """

    needs = ("observation",)

    def __init__(self, function: Callable[..., Any], observation: str = "feedback", batched: bool | None = None):
        if not callable(function):
            raise TypeError(f"FromFunction takes a function from an observation to probabilities, not {function!r}")
        self.function, self.batched = function, None if batched is None else checks.flag("batched", batched)
        self.observation = checks.one_of("kind of observation:", observation, OBSERVATION_KINDS)

    def start(self, seat: Seat, runs: int) -> None:  # type: ignore[override]
        takes_rows = runs > 1 and self._takes_rows(seat, runs) if self.batched is None else self.batched
        self._copies = [] if takes_rows else [self.function, *(copy.deepcopy(self.function) for _ in range(runs - 1))]

    def _takes_rows(self, seat: Seat, runs: int) -> bool:
        together, first, last = (copy.deepcopy(self.function) for _ in range(3))
        shape = _TRIAL_ROUNDS, runs, *observation_space(seat, self.observation).shape
        try:
            for rows in seat.rng.random(shape, np.float32):
                answers, alone = np.asarray(together(rows.copy())), np.asarray([first(rows[0]), last(rows[-1])])
                if answers.shape != (runs, seat.actions) or not np.allclose(answers[[0, -1]], alone, 1e-4, 1e-7):
                    return False
        except Exception:  # a function of one observation may raise anything at a batch
            return False
        return True

    def strategy(self, context: Numbers) -> Any:
        rows = context.astype(np.float32)
        if not self._copies:
            return self.function(rows)
        return [function(row) for function, row in zip(self._copies, rows, strict=True)]
