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
    checks,
    layout,
    part_sizes,
    require_sb3,
    seat_marks,
    size_of,
)


class _Reading(NamedTuple):
    kind: str | tuple[str, int]
    marks: int  # how many entries at the end tell a self-play policy its seat


class Pretrained(BatchedAgent):
    """Plays a trained model on the observation that it was trained on, which it recognises by its space.

    Args:
        model: A model from one of our environments, or the file that it was saved to. Later training does not
            change the agent.
        trust: Whether the file may run code, as it must if its policy has classes or functions of the user's own.
    """

    needs = ("observation",)

    def __init__(self, model: Any, trust: bool = False) -> None:
        require_sb3("agents.Pretrained")
        from fair_envs.agents.rl.frozen import Frozen

        self.trust = checks.flag("trust", trust)
        self.model = model if isinstance(model, Frozen) else Frozen(model, trust)

    def _kinds(self, seat: Seat) -> list[Any]:
        """The kinds of observation that the model may have been trained on."""
        if not self.model.note:
            return list(OBSERVATION_KINDS)
        parts = self.model.note["parts"]
        return [("statistics" if "counts" in parts else "feedback", parts.get("memory", 0) // sum(seat.shape))]

    def _reading(self, seat: Seat) -> _Reading | None:
        space, note = self.model.observation_space, self.model.note
        for kind in self._kinds(seat):
            parts = layout(seat, kind)
            if note and note["parts"] != part_sizes(parts):  # different parts can add up to the same size
                continue
            marks = space.shape[0] - (size := size_of(parts))
            has_size = marks in (0, len(seat.shape)) and (space.low[size:] == -1).all()
            if has_size and _fit(self.model.seen, parts, len(seat.others)):
                return _Reading(kind, marks)
        return None

    def refusal(self, seat: Seat) -> str | None:
        actions, note = self.model.action_space, self.model.note
        if note and note["family"] and seat.family not in (None, note["family"]):
            return f"it was trained on {note['family']} games"
        if actions != spaces.Discrete(seat.actions) and not (
            isinstance(actions, spaces.Box) and actions.shape == (seat.actions,)
        ):
            return f"it was trained to choose from {actions}, and the seat has {seat.actions} actions"
        if self._reading(seat):
            return None
        here = [part_sizes(layout(seat, kind)) for kind in self._kinds(seat)]
        if note and [note["parts"]] != here:
            return f"it was trained on observations made of {note['parts']}; here they are {here[0]}"
        shape, sizes = self.model.observation_space.shape, [sum(parts.values()) for parts in here]
        if shape[0] in sizes:
            return "the observations that it was trained on were stacked or transformed, or came from another game"
        return f"it was trained on observations of shape {shape}; here they have {' or '.join(map(str, sizes))}"

    def observation_kind(self, seat: Seat) -> Any:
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


def _fit(rows: Numbers, parts: dict[str, slice], others: int) -> bool:
    """Whether these could be observations with this layout. A stack of them can have the size of another kind."""
    has_moved = rows[:, 0] == 0
    for name in parts.keys() & {"action", "symbol", "opponent_actions"}:
        choices, ones = rows[:, parts[name]], has_moved * (others if name == "opponent_actions" else 1)
        if not np.isin(choices, (0, 1)).all() or (choices.sum(axis=1) != ones).any():
            return False
    return bool((rows[:, parts.get("uncertainty", slice(0))] > 0).all())
