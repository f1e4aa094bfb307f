"""Higher-order optimism: the forecast of the next round's advantages that HOOD and ECHO share.

With n stages, d = 1 - 1/n and S the delay of one round, the forecast m of g has the error

    g - m = ((1 - S) / (1 - d S))^n g

Expanding that power gives a recurrence with alternating binomial coefficients, whose rounding errors swamp it
from about ten stages. We apply the n factors one after another instead, which is the same filter and is stable.
"""

from typing import NamedTuple

from fair_envs.engine.memory import zeros
from fair_envs.engine.numerics import Numbers, dot, fma, kernel
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat


class Forecast(NamedTuple):
    eta: float
    regrets: Numbers  # y_t
    stages: Numbers  # each a running mean of what the earlier stages failed to foresee; m_{t+1} is their sum
    scores: Numbers  # eta (y_t + m_{t+1})


def forecast(eta: float, seat: Seat, stages: int) -> Forecast:
    return Forecast(eta, zeros(seat.actions), zeros(seat.actions, stages), zeros(seat.actions))


@kernel
def revise(memory: Forecast, turn: Turn) -> None:
    eta, regrets, stages, scores = memory
    gained, rate = dot(turn.strategy, turn.payoffs), 1 / stages.shape[1]
    for a in range(len(regrets)):
        error = turn.payoffs[a] - gained
        foreseen = regrets[a] = regrets[a] + error
        for stage in range(stages.shape[1]):
            error -= stages[a, stage]
            mean = stages[a, stage] = fma(error, rate, stages[a, stage])
            foreseen += mean
        scores[a] = eta * foreseen
