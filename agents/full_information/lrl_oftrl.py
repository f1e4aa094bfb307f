"""LRL-OFTRL: optimistic follow-the-regularised-leader, lifted, with a logarithmic regulariser.

Source: Farina, Anagnostides, Luo, Lee, Kroer and Sandholm (2022), from memory, the default step included. The
solver is ours.

    g_t = v_t - <x_t, v_t>,   y_t = y_{t-1} + g_t,   th = eta (y_{t-1} + g_{t-1})
    (lam, x_t) maximises  lam <th, x> + (K + 1) ln lam + sum_a ln x[a]

over lam in (0, 1] and distributions x. With M = max th, the maximiser is x[a] = 1 / (z + lam (M - th[a])), where
lam = (1 + z) / max(1 + z, -M) and z in [1, K] makes x sum to 1.

Guarantee: regret O(N K ln T) in self-play. We have not checked the paper's constants, so no bound is drawn.
"""

from typing import NamedTuple

from fair_envs import checks
from fair_envs.engine.agent import CompiledAgent
from fair_envs.engine.memory import per_run
from fair_envs.engine.numerics import Numbers, any_run, fma, largest, maximum, scale, total, where
from fair_envs.engine.port import Turn
from fair_envs.engine.seat import Seat
from fair_envs.opponents.optimistic_hedge import Optimism, count_twice, optimism


class LRLOFTRLState(NamedTuple):
    memory: Optimism
    depth: Numbers  # z in the last round

    def strategy(self, turn: Turn, out: Numbers) -> None:
        scores, depth, mass = self.memory.scores, self.depth[0], 1.0
        top = largest(scores)
        for _ in range(50):
            shrinks = 1 + depth < -top
            growth = where(shrinks, -1 / top, 0.0)  # of lam, in z
            lam = where(shrinks, (1 + depth) * growth, 1.0)
            for a in range(len(out)):
                out[a] = 1 / fma(lam, top - scores[a], depth)
            mass, slope = total(out), 0.0
            unsettled = abs(mass - 1) > 1e-12
            if not any_run(unsettled):
                break
            for a in range(len(out)):
                slope = fma(out[a] * out[a], fma(growth, top - scores[a], 1.0), slope)
            # Newton's step on 1 / mass, which is concave and nearly linear in z.
            depth = where(unsettled, maximum(1.0, depth + mass * (mass - 1) / slope), depth)
        self.depth[0] = depth
        scale(out, 1 / mass)

    def update(self, turn: Turn) -> None:
        count_twice(self.memory, turn)


class LRLOFTRL(CompiledAgent):
    """Logarithmic regret in self-play. The step `eta` is by default min(1/256, 1/(128 N))."""

    needs = ("payoffs",)
    vectorised = True
    guarantee = "regret O(N K ln T) in self-play"

    def __init__(self, eta: float | None = None) -> None:
        self.eta = None if eta is None else checks.positive("eta", eta)

    def step_size(self, seat: Seat) -> float:
        return self.eta or 1 / max(256, 128 * len(seat.shape))

    def initial_state(self, seat: Seat) -> LRLOFTRLState:
        return LRLOFTRLState(optimism(self.step_size(seat), seat), per_run(seat.actions))
