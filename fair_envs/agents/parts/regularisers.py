"""From scores to a strategy. A regulariser of one algorithm stands in that algorithm's file.

`choose(eta, s, x)` writes the strategy x, and `invert(eta, x)` replaces a strategy by scores that give it.
"""

from typing import Any, NamedTuple

from fair_envs.agents.parts.gibbs import log_odds
from fair_envs.agents.parts.newton import newton
from fair_envs.kit import Numbers, copy, fma, largest, maximum, normalise_positive, scale, softmax_into, total, where

_LEAST = 1e-15  # stands for a probability of 0, which no score gives under a barrier


class Entropy(NamedTuple):
    """x = softmax(eta s)"""

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        softmax_into(eta, s, x)

    def invert(self, eta: float, x: Numbers) -> None:
        log_odds(x)
        scale(x, 1 / eta)


class Matching(NamedTuple):
    """x is the positive part of s, normalised, or uniform if nothing is positive. No step changes that."""

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        copy(s, x)
        normalise_positive(x)

    def invert(self, eta: float, x: Numbers) -> None:
        scale(x, 1 / eta)


class Euclidean(NamedTuple):
    """x = max(0, eta s - c), with c such that x sums to 1: the nearest distribution to eta s."""

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        top = eta * largest(s)
        _, mass = newton(self, top - top - 1, eta, s, top, x)  # c - top is at least -1
        scale(x, 1 / mass)

    def refine(self, c: float, eta: float, s: Numbers, top: float, x: Numbers) -> tuple[Any, ...]:
        support = 0.0
        for a in range(len(x)):
            x[a] = maximum(0.0, eta * s[a] - top - c)
            support += where(x[a] > 0, 1.0, 0.0)
        mass = total(x)
        return c + (mass - 1) / support, abs(mass - 1), 1e-15 * len(x), mass

    def invert(self, eta: float, x: Numbers) -> None:
        scale(x, 1 / eta)


class Barrier(NamedTuple):
    """x[a] = 1 / (z + lam (max th - th[a])) for th = eta s, with z in [1, K] such that x sums to 1.

    For the plain log barrier `lift` is 0 and lam = 1. Lifted, it is 1, and lam = (1 + z) / max(1 + z, -max th).
    """

    lift: float
    z: Numbers  # in the last round

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        self.z[0], mass = newton(self, self.z[0], eta, s, eta * largest(s), x)
        scale(x, 1 / mass)

    def refine(self, z: float, eta: float, s: Numbers, top: float, x: Numbers) -> tuple[Any, ...]:
        shrinks = 1 + z < -top * self.lift
        growth = where(shrinks, -1 / top, 0.0)  # of lam, in z
        lam, slope = where(shrinks, (1 + z) * growth, 1.0), 0.0
        for a in range(len(x)):
            x[a] = 1 / fma(lam, top - eta * s[a], z)
            slope = fma(x[a] * x[a], fma(growth, top - eta * s[a], 1.0), slope)
        mass = total(x)
        # The step is on 1 / mass, which is concave and nearly linear in z.
        return maximum(1.0, z + mass * (mass - 1) / slope), abs(mass - 1), 1e-12, mass

    def invert(self, eta: float, x: Numbers) -> None:
        z = 1 / largest(x)
        for a in range(len(x)):
            x[a] = (z - 1 / maximum(_LEAST, x[a])) / eta
