"""What learners that see only their own reward have in common."""

from typing import NamedTuple

from fair_envs.engine.game import Game
from fair_envs.engine.numerics import kernel
from fair_envs.engine.seat import Seat


class LossScale(NamedTuple):
    """Turns a reward in the seat's range into a loss in [0, 1]."""

    best: float
    slope: float


def loss_scale(seat: Seat) -> LossScale:
    low, high = seat.payoff_range
    return LossScale(float(high), 1 / (high - low))


@kernel
def loss_of(reward: float, scale: LossScale) -> float:
    return (scale.best - reward) * scale.slope


def has_bounded_nash_regret(game: Game, seat: Seat) -> bool:
    """Whether a bound against each fixed action, proved for rewards in [0, 1], bounds the mean `regret` here."""
    return game.family == "fair_zero_sum" and seat.noise_reach == 0
