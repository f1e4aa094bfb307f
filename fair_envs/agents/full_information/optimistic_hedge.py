"""Optimistic Hedge: exponential weights that count the last round twice.

Source: Daskalakis, Fishelson and Golowich, "Near-Optimal No-Regret Learning in General Games" (arXiv 2108.06924).

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t
    x_t = softmax(eta (y_{t-1} + g_{t-1}))

Guarantee: when all N players run it at a step of order 1 / (sqrt(N) ln T), regret is O(sqrt(N) ln K ln T) (Ha, arXiv
2609.19677, known to us from digests; the source above has O(N ln K ln^4 T)). We know no constants, so there is no bound
to draw, and the default step is our choice. The update agrees with the `noregret` package.
"""

from fair_envs.agents.parts import Entropy, FullInformationLearner, Initial, Leader, optimistic
from fair_envs.kit import Seat, checks


class OptimisticHedge(FullInformationLearner):
    """Hedge that expects the last round to repeat, with the fixed step `eta`."""

    guarantee = "regret O(sqrt(N) ln K ln T) in self-play, at a small enough step"

    def __init__(self, eta: float = 0.25, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.eta = checks.positive("eta", eta)

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(optimistic(seat), self.fixed_step(seat), Entropy())
