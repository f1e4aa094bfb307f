"""Gradient descent as Stable-Baselines3 sets up torch's: one norm clipped over all parameters, then Adam or RMSprop."""

import math
from typing import NamedTuple

import numpy as np

from fair_envs.agents.rl.network import Integers, Singles
from fair_envs.kit import UNITS, across, decay, fma, load, private, store, subroutine

_MOMENTUM, _ADAM_MEMORY, _RMS_MEMORY = 0.9, 0.999, 0.99
_LOG_MOMENTUM, _LOG_ADAM_MEMORY = math.log(_MOMENTUM), math.log(_ADAM_MEMORY)
_TINY = 1e-20  # adding it and taking it away keeps a fading moment from turning subnormal, which is slow


class Learnt(NamedTuple):
    """Parameters, the running means of their gradient and of its square, and how many steps have been taken."""

    parameters: Singles
    first: Singles
    second: Singles
    steps: Integers


class Optimiser(NamedTuple):
    learnt: Learnt
    gradient: Singles
    is_adam: bool
    epsilon: float
    max_norm: float

    @classmethod
    def of(cls, size: int, is_adam: bool, epsilon: float, max_norm: float) -> Optimiser:
        parameters, first, second, gradient = (private(np.float32, size) for _ in range(4))
        return cls(Learnt(parameters, first, second, private(np.int64, 1)), gradient, is_adam, epsilon, max_norm)

    @subroutine
    def step(self, rate: float) -> None:
        (parameters, first, second, steps), gradient, squares = self.learnt, self.gradient, 0.0
        for at in range(0, len(gradient), UNITS):
            squares = fma(load(gradient, at), load(gradient, at), squares)
        shrink = min(1.0, self.max_norm / (math.sqrt(across(squares)) + 1e-6))
        steps[0] += 1
        momentum, memory, unbias = 0.0, _RMS_MEMORY, 1.0
        if self.is_adam:
            momentum, memory = _MOMENTUM, _ADAM_MEMORY
            rate /= 1 - decay(steps[0] * _LOG_MOMENTUM)
            unbias /= math.sqrt(1 - decay(steps[0] * _LOG_ADAM_MEMORY))
        for at in range(0, len(gradient), UNITS):
            g = load(gradient, at) * shrink
            mean = fma(load(first, at), momentum, fma(g, 1 - momentum, _TINY)) - _TINY
            square = fma(load(second, at), memory, fma(g * (1 - memory), g, _TINY)) - _TINY
            store(first, at, mean)
            store(second, at, square)
            store(parameters, at, fma(mean / fma(math.sqrt(square), unbias, self.epsilon), -rate, load(parameters, at)))
