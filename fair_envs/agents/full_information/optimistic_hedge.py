"""Optimistic Hedge: exponential weights that count the last round twice.

Source: Daskalakis, Fishelson and Golowich, "Near-Optimal No-Regret Learning in General Games" (arXiv 2108.06924).

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t
    x_t = softmax(eta (y_{t-1} + g_{t-1}))

Guarantee: when all N players run it with eta <= 1 / (C N ln^4 T), regret <= ln K / eta + C' ln T. The paper
gives no value for C or C', so there is no bound to draw, and the default step is our choice.
"""

from fair_envs.agents.parts import Entropy, FullInformationLearner, Leader, optimistic
from fair_envs.kit import Seat, checks


class OptimisticHedge(FullInformationLearner):
    """Hedge that expects the last round to repeat, with the fixed step `eta`."""

    guarantee = "regret O(N ln K ln^4 T) in self-play, at a small enough step"

    def __init__(self, eta: float = 0.25) -> None:
        self.eta = checks.positive("eta", eta)

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(optimistic(seat), self.fixed_step(seat), Entropy())
