"""Step sizes. `at(t)` gives that of round t."""

import math
from typing import NamedTuple

from fair_envs.kit import Seat, checks


class FixedStep(NamedTuple):
    eta: float

    def at(self, t: float) -> float:
        return self.eta


class AnytimeStep(NamedTuple):
    eta: float

    def at(self, t: float) -> float:
        return self.eta / math.sqrt(t)


def checked_scale(scale: float) -> float:
    """A learner's `scale`: the factor on its step, or on how much it explores."""
    return checks.real("scale", scale, 1e-6, 1e6)


def checked_eta(eta: float | None) -> float | None:
    return None if eta is None else checks.positive("eta", eta)


def per_payoff(seat: Seat) -> float:
    """What turns a step that is meant for the standard range into one for the seat's payoffs.

    That range is [-1, 1], or [0, 1] for the adversary under partial monitoring.
    """
    low, high = seat.payoff_range
    return (1 if seat.family == "partial_monitoring" else 2) / (high - low)
