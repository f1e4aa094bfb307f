"""LRL-OFTRL: optimistic follow-the-regularised-leader, lifted, with a logarithmic regulariser.

Source: Farina, Anagnostides, Luo, Lee, Kroer and Sandholm (2022), from memory, the default step included. The
solver is ours.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   th = eta (y_{t-1} + g_{t-1})
    (lam, x_t) maximises  lam <th, x> + (K + 1) ln lam + sum_a ln x[a]

over lam in (0, 1] and distributions x. With M = max th, the maximiser is x[a] = 1 / (z + lam (M - th[a])), where
lam = (1 + z) / max(1 + z, -M) and z in [1, K] makes x sum to 1.

Guarantee: regret O(N K ln T) in self-play. We have not checked the paper's constants, so no bound is drawn.
"""

from typing import Any, NamedTuple

from fair_envs.agents.parts import FullInformationLearner, Leader, newton, optimistic
from fair_envs.kit import Numbers, Seat, checks, fma, largest, maximum, per_run, scale, total, where


class LiftedLogBarrier(NamedTuple):
    z: Numbers  # in the last round

    def choose(self, eta: float, s: Numbers, x: Numbers) -> None:
        self.z[0], mass = newton(self, self.z[0], eta, s, eta * largest(s), x)
        scale(x, 1 / mass)

    def refine(self, z: float, eta: float, s: Numbers, top: float, x: Numbers) -> tuple[Any, ...]:
        shrinks = 1 + z < -top
        growth = where(shrinks, -1 / top, 0.0)  # of lam, in z
        lam, slope = where(shrinks, (1 + z) * growth, 1.0), 0.0
        for a in range(len(x)):
            x[a] = 1 / fma(lam, top - eta * s[a], z)
            slope = fma(x[a] * x[a], fma(growth, top - eta * s[a], 1.0), slope)
        mass = total(x)
        # The step is on 1 / mass, which is concave and nearly linear in z.
        return maximum(1.0, z + mass * (mass - 1) / slope), abs(mass - 1), 1e-12, mass


class LRLOFTRL(FullInformationLearner):
    """Logarithmic regret in self-play. The step `eta` is by default min(1/256, 1/(128 N))."""

    guarantee = "regret O(N K ln T) in self-play"

    def __init__(self, eta: float | None = None) -> None:
        self.eta = None if eta is None else checks.positive("eta", eta)

    def step_size(self, seat: Seat) -> float:
        return self.eta or 1 / max(256, 128 * len(seat.shape))

    def initial_state(self, seat: Seat) -> Leader:
        return Leader(optimistic(seat), self.fixed_step(seat), LiftedLogBarrier(per_run(seat.actions)))
