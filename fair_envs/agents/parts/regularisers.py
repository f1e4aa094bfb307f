"""From scores to a strategy. `choose(eta, s, x)` writes x. A regulariser of one algorithm stands in its file."""

from typing import NamedTuple

from fair_envs.kit import Numbers, copy, normalise_positive, softmax_into


class Entropy(NamedTuple):
    """x = softmax(eta s)"""

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        softmax_into(eta, s, x)


class Matching(NamedTuple):
    """x is the positive part of s, normalised, or uniform if nothing is positive. No step changes that."""

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        copy(s, x)
        normalise_positive(x)
