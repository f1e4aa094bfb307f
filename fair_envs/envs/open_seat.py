"""A seat whose actions come from an environment's caller."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fair_envs.engine.numerics import Numbers, compiled, kernel, normalise_positive, one_hot
from fair_envs.engine.routine import Call, Rows, Step, transpose
from fair_envs.kit.agent import Agent
from fair_envs.seats.observation import Observer, fields_in, observation_space
from fair_envs.seats.policy import Interface
from fair_envs.seats.port import Port, Wiring

_LARGEST_WEIGHT = 1e300
_INTEGERS = (int, np.int64)


class InvalidActionError(ValueError):
    """The caller's action is outside the action space. No round was played."""


@kernel
def _all_within(values: NDArray[Any], low: float, high: float) -> bool:
    within = True
    for value in values.flat:
        within &= (low <= value) & (value <= high)
    return within


@kernel
def _check_weights(weights: Numbers) -> None:
    if not _all_within(weights, -_LARGEST_WEIGHT, _LARGEST_WEIGHT):
        raise InvalidActionError


class OpenSeat(Agent):
    """Holds the arrays through which `copies` copies of a seat get their actions and give what they saw."""

    name = "environment's agent"

    def __init__(self, interface: Interface, copies: int) -> None:
        self.interface, self.copies, self.count = interface, copies, interface.seat.actions
        self.mixed, self.layout = interface.mixed, interface.layout()
        self._expects_float32 = interface.dtype == np.float32
        self.needs = fields_in(self.layout)
        self.observation_space = observation_space(interface.seat, interface.observation, interface.dtype)
        self.action_space: spaces.Space[Any] = (
            spaces.Box(-1, 1, (self.count,), interface.dtype) if self.mixed else spaces.Discrete(self.count)
        )
        self.observations = Rows.zeros(copies, *self.observation_space.shape, dtype=interface.dtype)
        self.actions = Rows.zeros(copies, self.count) if self.mixed else Rows.zeros(copies, 1, dtype=np.int64)
        self.rewards = Rows.zeros(copies, 1)
        #: Steps that finish the check which `take` begins, at a tenth of its cost in Python. They go first in a round.
        self.checking: list[Step] = [Call(_check_weights, self.actions)] if self.mixed and copies == 1 else []
        self._make_views()

    def is_plain(self) -> bool:
        return False

    def wire(self, port: Port) -> Wiring:
        observer = Observer(port, self.interface.observation)
        #: The steps that show the observation, once the next round's context is set.
        self.showing: list[Step] = [*observer.announce, Call(transpose, observer.vector.raw, self.observations)]
        if self.mixed:
            taking = [Call(transpose, self.actions, port.strategy.raw), Call(normalise_positive, port.strategy)]
        else:
            taking = [
                Call(transpose, self.actions, port.submitted.raw),
                Call(one_hot, port.submitted.value, port.strategy),
            ]
        paying = [*observer.record, Call(transpose, port.earned.raw, self.rewards)]
        return Wiring(taking, paying, vectorised=True, submits=not self.mixed)

    def _make_views(self) -> None:
        """Indexing would be a third of a step's cost. A memoryview is the quickest way to one number."""
        self.observation, self.reward = self.observations.array[0], self.rewards.array[0].data
        self._action: Any = self.actions.array[0].data
        self.all_observations = self.observations.array[: self.copies]
        self.all_rewards = self.rewards.array[: self.copies, 0]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(("observation", "reward", "_action", "all_observations", "all_rewards"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._make_views()

    def take(self, action: Any) -> None:
        """Hold the only copy's action for the next round."""
        if self.mixed:
            try:  # a memoryview takes only float64 of the right shape
                self._action[:] = action.astype(float) if self._expects_float32 and action.dtype.kind == "f" else action
                return
            except AttributeError, TypeError, ValueError:
                pass
        elif type(action) in _INTEGERS and 0 <= action < self.count:
            self._action[0] = action
            return
        self.actions.array[0] = self.checked(action)

    def take_all(self, actions: Any) -> None:
        self.actions.array[: self.copies] = self.checked(actions, (self.copies,))

    def checked(self, actions: Any, batch: tuple[int, ...] = ()) -> NDArray[Any]:
        try:
            given = np.asarray(actions)
        except ValueError:
            given = np.asarray(None)
        if self.mixed:
            wanted = f"{self.count} finite numbers, whose positive part is the strategy"
            if given.shape == (*batch, self.count) and given.dtype.kind in "biuf":
                given = np.ascontiguousarray(given, np.float64)
                if compiled(_all_within)(given, -_LARGEST_WEIGHT, _LARGEST_WEIGHT):
                    return given
        else:
            wanted = f"an integer from 0 to {self.count - 1}"
            if given.shape == batch and given.dtype.kind in "biu":
                given = np.ascontiguousarray(given, np.int64)
                if compiled(_all_within)(given, 0, self.count - 1):
                    return given[:, None]
        each = f", for each of {batch[0]} copies" if batch else ""
        complaint = f"invalid action {actions!r}: seat {self.interface.seat.index} takes {wanted}{each}"
        raise InvalidActionError(complaint) from None
