"""LRL-OFTRL: optimistic follow-the-regularised-leader, lifted, with a logarithmic regulariser.

Source: Farina, Anagnostides, Luo, Lee, Kroer and Sandholm (2022), from memory, the default step included. The
solver is ours.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   th = eta (y_{t-1} + g_{t-1})
    (lam, x_t) maximises  lam <th, x> + (K + 1) ln lam + sum_a ln x[a]

over lam in (0, 1] and distributions x. With M = max th, the maximiser is x[a] = 1 / (z + lam (M - th[a])), where
lam = (1 + z) / max(1 + z, -M) and z in [1, K] makes x sum to 1.

Guarantee: regret O(N K ln T) in self-play. We have not checked the paper's constants, so no bound is drawn.
"""

from fair_envs.agents.parts import Barrier, FullInformationLearner, Initial, Leader, optimistic
from fair_envs.kit import Seat, checks, per_run


class LRLOFTRL(FullInformationLearner):
    """Logarithmic regret in self-play. The step `eta` is by default min(1/256, 1/(128 N))."""

    guarantee = "regret O(N K ln T) in self-play"

    def __init__(self, eta: float | None = None, *, initial: Initial = None) -> None:
        super().__init__(initial=initial)
        self.eta = None if eta is None else checks.positive("eta", eta)

    def step_size(self, seat: Seat) -> float:
        return self.eta or 1 / max(256, 128 * len(seat.shape))

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(optimistic(seat), self.fixed_step(seat), Barrier(1.0, per_run(seat.actions)))
