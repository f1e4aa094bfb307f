"""Fair-UCB: play the fair equilibrium of an optimistic estimate of the matrix.

Source: our adaptation to the floor of O'Donoghue, Lattimore and Osband, "Matrix games with bandit feedback"
(arXiv 2006.05145).

    U   = min(1, S / N + w_t / sqrt(N)),   or 1 where N = 0, for each cell's count N and reward sum S
    w_t = sqrt(ln(2 m n t^2) / 2),         or 0.5 sqrt(ln(t + 1)) if tuned

It solves again when the cell just played reaches g times its count at the last solve, or when t has doubled.

Guarantee (ours, for the default w_t): against any opponent,
E[Nash regret] <= sqrt(8 g m n T ln(2 m n T^2)) + m n + 2 (1 + ln T).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fair_envs.agents.fair.matrix_model import MatrixLearner, MatrixModel, matrix_model, record, solve_fairly
from fair_envs.kit import Agent, Bound, Game, Numbers, Seat, Turn, checks, copy, zeros


class FairUCBState(NamedTuple):
    tuned: int
    growth: float
    model: MatrixModel
    solved_counts: Numbers
    due: Numbers  # the round of the next solve

    def strategy(self, turn: Turn, out: Numbers) -> None:
        model, t = self.model, turn.t
        if t >= self.due[0]:
            width = math.sqrt(math.log(t + 1) / 4 if self.tuned else math.log(2 * model.counts.size * t * t) / 2)
            for i in range(model.counts.shape[0]):
                for j in range(model.counts.shape[1]):
                    count = self.solved_counts[i, j] = model.counts[i, j]
                    upper = (model.sums[i, j] + width * math.sqrt(count)) / count if count else 1.0
                    model.estimate[i, j] = min(1.0, max(0.0, upper))
            solve_fairly(model)
            self.due[0] = 2 * t
        copy(model.simplex.row, out)

    def update(self, turn: Turn) -> None:
        cell = record(self.model, turn)
        if self.model.counts[cell] >= self.growth * self.solved_counts[cell]:
            self.due[0] = 0


class FairUCB(MatrixLearner):
    """Optimism about every cell of the matrix.

    Args:
        tuned: Use narrower confidence intervals, which do better in practice and have no guarantee.
        growth: g. Closer to 1 solves more often. By default 1.02 up to 25 cells and 1.1 above.
    """

    guarantee = "E[Nash regret] <= sqrt(8 g m n T ln(2 m n T^2)) + m n + 2 (1 + ln T) against anyone, unless tuned"

    def __init__(self, tuned: bool = False, growth: float | None = None) -> None:
        self.tuned = checks.flag("tuned", tuned)
        self.growth = None if growth is None else checks.real("growth", growth, 1)

    def _growth(self, seat: Seat) -> float:
        return self.growth or (1.02 if math.prod(seat.shape) <= 25 else 1.1)

    def initial_state(self, seat: Seat) -> FairUCBState:
        model = matrix_model(seat)
        return FairUCBState(self.tuned, self._growth(seat), model, zeros(*model.counts.shape), zeros(1))

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        if self.tuned or not self.noise_is_tame(seat):
            return None
        cells = math.prod(seat.shape)
        leading = np.sqrt(8 * self._growth(seat) * cells * rounds * np.log(2 * cells * rounds**2))
        return Bound(leading + cells + 2 * (1 + np.log(rounds)), in_expectation=True)
