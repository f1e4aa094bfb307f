"""Opponents that ignore the game."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fair_envs.agents.parts import Constant
from fair_envs.kit import CompiledAgent, Numbers, Seat, Turn, checks, one_hot


class Uniform(CompiledAgent):
    """Plays every action with equal probability."""

    vectorised = True

    def initial_state(self, seat: Seat) -> Constant:
        return Constant(np.full(seat.actions, 1 / seat.actions))


class Fixed(CompiledAgent):
    """Submits the same mixed strategy every round."""

    vectorised = True

    def __init__(self, probabilities: ArrayLike) -> None:
        self.probabilities = checks.distribution("Fixed's strategy", probabilities)

    def refusal(self, seat: Seat) -> str | None:
        if len(self.probabilities) != seat.actions:
            return f"its strategy has {len(self.probabilities)} entries, and the seat has {seat.actions} actions"
        return None

    def initial_state(self, seat: Seat) -> Constant:
        return Constant(self.probabilities)


class Script(NamedTuple):
    actions: NDArray[np.int64]

    def strategy(self, turn: Turn, out: Numbers) -> None:
        if turn.t > len(self.actions):
            raise ValueError("Replay has no more recorded rounds")
        one_hot(self.actions[int(turn.t) - 1], out)


class Replay(CompiledAgent):
    """Plays a recorded sequence of actions, given as indices or as names."""

    vectorised = True

    def __init__(self, actions: Sequence[int] | Sequence[str] | ArrayLike) -> None:
        given = np.asarray(actions)
        if given.ndim == 1 and len(given) and given.dtype.kind in "UO" and all(isinstance(a, str) for a in given):
            self.actions: NDArray[Any] = checks.frozen(given.astype(str))
            return
        indices = checks.table("Replay's actions", actions, 1)
        if len(wrong := np.flatnonzero((indices < 0) | (indices % 1 != 0) | (indices > 2**53))):
            raise ValueError(f"Replay's actions[{wrong[0]}] is {indices[wrong[0]]:g}, which is not an index")
        self.actions = checks.frozen(indices.astype(np.int64))

    def _indices(self, seat: Seat) -> NDArray[np.int64]:
        """The actions as indices, where `seat.actions` or more stands for one that the seat lacks."""
        if self.actions.dtype.kind != "U":
            return self.actions
        names, positions = np.unique(self.actions, return_inverse=True)
        known = {name: index for index, name in enumerate(seat.action_names or ())}
        return np.array([known.get(name, seat.actions) for name in names], np.int64)[positions]

    def refusal(self, seat: Seat) -> str | None:
        if seat.horizon is not None and seat.horizon > len(self.actions):
            return f"it has {len(self.actions):,} recorded rounds, and {seat.horizon:,} were asked for"
        if len(wrong := np.flatnonzero(self._indices(seat) >= seat.actions)):
            known = list(seat.action_names or ()) if self.actions.dtype.kind == "U" else f"0 to {seat.actions - 1}"
            return f"its actions[{wrong[0]}] is {self.actions[wrong[0]].item()!r}, and the seat's are {known}"
        return None

    def initial_state(self, seat: Seat) -> Script:
        return Script(self._indices(seat))
