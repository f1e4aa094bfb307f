"""Step sizes. `at(t)` gives that of round t."""

import math
from typing import NamedTuple

from fair_envs.kit import Seat


class FixedStep(NamedTuple):
    eta: float

    def at(self, t: float) -> float:
        return self.eta


class AnytimeStep(NamedTuple):
    eta: float

    def at(self, t: float) -> float:
        return self.eta / math.sqrt(t)


def per_payoff(seat: Seat) -> float:
    """What turns a step that is meant for the standard range into one for the seat's payoffs.

    That range is [-1, 1], or [0, 1] for the adversary under partial monitoring.
    """
    low, high = seat.payoff_range
    return (1 if seat.family == "partial_monitoring" else 2) / (high - low)
