"""Optimistic follow-the-regularised-leader with the log barrier.

Source: Anagnostides, Farina, Kroer, Lee, Luo and Sandholm (2022), from memory. The default step is ours.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   th = eta (y_{t-1} + g_{t-1})
    x_t[a] = 1 / (z + max th - th[a]),   with z in [1, K] such that x_t sums to 1

Guarantee: under `BlumMansour`, swap regret grows as ln T in self-play at a small enough step. We have not checked
the paper's constants, so no bound is drawn.
"""

from fair_envs.agents.parts import Barrier, FullInformationLearner, Initial, Leader, optimistic
from fair_envs.kit import Seat, checks, per_run


class LogBarrier(FullInformationLearner):
    """The base for low swap regret: `BlumMansour("log_barrier")`."""

    guarantee = "under BlumMansour, swap regret O(ln T) in self-play, at a small enough step"

    def __init__(self, eta: float = 1.0, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.eta = checks.positive("eta", eta)

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(optimistic(seat), self.fixed_step(seat), Barrier(0.0, per_run(seat.actions)))
