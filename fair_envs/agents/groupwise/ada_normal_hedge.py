"""AdaNormalHedge, with each pair of a group and an expert asleep outside its group's rounds.

Source: Luo and Schapire, "Achieving all with no parameters: Adaptive NormalHedge" (arXiv 1502.05934). The constants
are checked numerically by our tests, not against the paper's text.

    R(k, i)   = the sum of the pair's regrets r_t(k, i),    D(k, i) = the sum of their sizes
    Phi(R, D) = exp(max(R, 0)^2 / (3 D))
    W(k, i)   = (Phi(R + 1, D + 1) - Phi(R - 1, D + 1)) / 2
    p_t(i)    proportional to the sum of W(k, i) over the round's groups, or uniform if that is 0 for all i

Guarantee, for N experts, K groups and losses in [0, 1], on every sequence and for each group k with T_k rounds:

    regret_k <= sqrt(3 T_k ln(N K B)),    B = 5/2 + (3/2) ln(1 + T)
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.agents.groupwise.pairs import PairLearner, active_count, active_group, add_round, loss_per_payoff
from fair_envs.kit import (
    Agent,
    Bound,
    Game,
    Numbers,
    Seat,
    Turn,
    exp,
    fill,
    fma,
    kernel,
    maximum,
    minimum,
    normalise_positive,
    zeros,
)

_SERIES = tuple(1 / math.factorial(power) for power in range(1, 21))


@kernel
def _expm1(x: float) -> float:
    """e**x - 1 for x from 0 to 4/3, to full relative precision. Odd and even powers are summed side by side."""
    odd, even, square = 0.0, 0.0, x * x
    for power in range(len(_SERIES) - 2, -1, -2):
        odd, even = fma(odd, square, _SERIES[power]), fma(even, square, _SERIES[power + 1])
    return fma(even, square, odd * x)


@kernel
def _weight(regret: float, movement: float) -> float:
    """2 W, as e**b (e**(a - b) - 1) for the exponents a and b, so that nothing cancels.

    It needs no logarithms: the guarantee itself keeps e**b below N K B, and |R| <= D keeps a - b below 4/3.
    """
    above, below, scale = maximum(0.0, regret + 1), maximum(0.0, regret - 1), 1 / (3 * (movement + 1))
    return exp(below * below * scale) * _expm1(minimum(2.0, above) * (above + below) * scale)


class AdaNormalHedgeState(NamedTuple):
    slope: float
    regret: Numbers
    movement: Numbers
    latest: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        fill(out, 0.0)
        for place in range(active_count(turn)):
            k = active_group(turn, place)
            member = turn.groups[k]
            for i in range(len(out)):
                out[i] += member * _weight(self.regret[k, i], self.movement[k, i])
        normalise_positive(out)

    def update(self, turn: Turn) -> None:
        add_round(turn, self.slope, self.latest, self.regret, self.movement)


class AdaNormalHedge(PairLearner):
    """The groupwise learner to try first: it has no settings, and each group's bound depends on that group's size."""

    guarantee = "regret on a group of T_k rounds <= sqrt(3 T_k ln(NK (5/2 + 3/2 ln(1 + T)))) on every sequence"

    def initial_state(self, seat: Seat) -> AdaNormalHedgeState:
        pairs = seat.groups, seat.actions
        return AdaNormalHedgeState(loss_per_payoff(seat), zeros(*pairs), zeros(*pairs), zeros(seat.actions))

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound:
        return Bound(self.group_bound(game, rounds[:, None], rounds)[:, 0] / game.unit)

    @staticmethod
    def group_bound(game: Game, sizes: ArrayLike, rounds: ArrayLike) -> Numbers:
        """Each group's own bound, in the user's units: `group_bound(game, result.group_size, result.rounds)`."""
        seat, reach = game.seat(), 2.5 + 1.5 * np.log1p(np.asarray(rounds))[..., None]
        return game.unit * np.sqrt(3 * np.asarray(sizes) * np.log(seat.actions * seat.groups * reach))
