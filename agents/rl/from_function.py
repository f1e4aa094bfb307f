"""Any library's network in a seat."""

from collections.abc import Callable
from typing import Any

from agents.rl.view import Observation, View
from fair_envs import checks
from fair_envs.engine.agent import Agent
from fair_envs.engine.observation import KINDS
from fair_envs.engine.seat import Feedback, Seat


class FromFunction(Agent):
    """Plays `function(observation)`, which gives a probability for each action.

    The observation is the environments', as float32. Each run gets its own deep copy of a callable object, so
    one may keep memory; a plain function is shared.

    Args:
        function: From one observation to a distribution, before the floor.
        observation: "feedback", or "statistics" to add running counts and means.
    """

    needs = ("action",)

    def __init__(self, function: Callable[[Observation], Any], observation: str = "feedback") -> None:
        if not callable(function):
            raise TypeError(f"FromFunction takes a function from an observation to probabilities, not {function!r}")
        self.function, self.observation = function, checks.one_of("kind of observation:", observation, KINDS)

    def start(self, seat: Seat) -> None:
        self._view = View(seat, self.observation)

    def strategy(self, context: Any = None) -> Any:
        self._view.announce(context)
        return self.function(self._view.observation())

    def update(self, feedback: Feedback) -> None:
        self._view.record(feedback)
