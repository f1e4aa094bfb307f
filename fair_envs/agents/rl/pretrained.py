"""A trained Stable-Baselines3 model in a seat, with its weights frozen.

A model trained on many random games can carry a learning algorithm in its weights: it adapts through the
running statistics that it observes, or through its recurrent memory. Nothing is proved about it.
"""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from fair_envs.kit import (
    OBSERVATION_KINDS,
    BatchedAgent,
    Numbers,
    Seat,
    layout,
    part_sizes,
    require_sb3,
    seat_marks,
    size_of,
)


class _Reading(NamedTuple):
    kind: str
    marks: int  # how many entries at the end tell a self-play policy its seat


class Pretrained(BatchedAgent):
    """Plays a trained model on the observation that it was trained on, which it recognises by its space.

    Args:
        model: A model from one of our environments, or the file that it was saved to. Later training does not
            change the agent. Loading a file can run code in it, so load only files that you trust.
    """

    needs = ("observation",)

    def __init__(self, model: Any) -> None:
        require_sb3("agents.Pretrained")
        from fair_envs.agents.rl.frozen import Frozen

        self.model = model if isinstance(model, Frozen) else Frozen(model)

    def _reading(self, seat: Seat) -> _Reading | None:
        space, note = self.model.observation_space, self.model.note
        if not isinstance(space, spaces.Box):
            return None
        for kind in OBSERVATION_KINDS:
            parts = layout(seat, kind)
            if note and note["parts"] != part_sizes(parts):  # different parts can add up to the same size
                continue
            size, marks = size_of(parts), len(seat.shape)
            if space.shape == (size + marks,) and (space.low[size:] == -1).all():
                return _Reading(kind, marks)
            if space.shape == (size,):
                return _Reading(kind, 0)
        return None

    def refusal(self, seat: Seat) -> str | None:
        actions, note = self.model.action_space, self.model.note
        if note and seat.family not in (None, note["family"]):
            return f"it was trained on {note['family']} games"
        if actions != spaces.Discrete(seat.actions) and not (
            isinstance(actions, spaces.Box) and actions.shape == (seat.actions,)
        ):
            return f"it was trained to choose from {actions}, and the seat has {seat.actions} actions"
        if self._reading(seat):
            return None
        if note:
            shown = layout(seat, "statistics" if "counts" in note["parts"] else "feedback")
            return f"it was trained on observations made of {note['parts']}; here they are {part_sizes(shown)}"
        sizes = " or ".join(str(size_of(layout(seat, kind))) for kind in OBSERVATION_KINDS)
        return f"it was trained on observations of shape {self.model.observation_space.shape}; here they have {sizes}"

    def observation_kind(self, seat: Seat) -> str:
        return (self._reading(seat) or _Reading("feedback", 0)).kind

    def start(self, seat: Seat, runs: int) -> None:  # type: ignore[override]
        from fair_envs.agents.rl.isolation import Isolation

        reading = self._reading(seat)
        if (reason := self.refusal(seat)) or reading is None:
            raise ValueError(f"{self!r} cannot take this seat: {reason}")
        self._memory, self._rows = None, np.zeros((runs, *self.model.observation_space.shape), np.float32)
        self._size = self._rows.shape[1] - reading.marks
        self._rows[:, self._size :] = seat_marks(len(seat.shape))[seat.index, : reading.marks]
        self._isolation = Isolation(int(np.random.default_rng(seat.rng).integers(2**32)))

    def strategy(self, context: Numbers) -> Numbers:
        self._rows[:, : self._size] = context
        strategies, self._memory = self.model.strategies(self._rows, self._memory, self._isolation)
        return strategies
