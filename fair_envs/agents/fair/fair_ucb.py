"""Fair-UCB: play the fair equilibrium of an optimistic estimate of the matrix.

Source: our adaptation to the floor of O'Donoghue, Lattimore and Osband, "Matrix games with bandit feedback"
(arXiv 2006.05145).

    U   = min(1, S / N + w_t / sqrt(N)),   or 1 where N = 0, for each cell's count N and reward sum S
    w_t = sqrt(ln(2 m n t^2) / 2),         or 0.5 sqrt(ln(t + 1)) if tuned

It solves again when the cell just played reaches g times its count at the last solve, or when t has doubled.
Above 400 cells, a cell whose U would still be 1 sets off no solve. The proof needs only U - A <= 2 w_t sqrt(g / N)
in the cell played, and that then holds of any U.

Guarantee (ours, for the default w_t): against any opponent,
E[Nash regret] <= sqrt(8 g m n T ln(2 m n T^2)) + m n + 2 (1 + ln T).
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.fair.matrix_model import MatrixModel, SolvingLearner, matrix_model, record
from fair_envs.agents.parts import checked_scale
from fair_envs.kit import SMALL_GAME, Agent, Bound, Game, Numbers, Seat, Turn, checks, copy, take, where, zeros


class Width(NamedTuple):
    tuned: int
    cells: int
    scale: float

    def at(self, t: float) -> float:
        return self.scale * math.sqrt(math.log(t + 1) / 4 if self.tuned else math.log(2 * self.cells * t * t) / 2)


class UpperBounds(NamedTuple):
    width: Width
    solved_counts: Numbers  # raw

    def estimate(self, t: float, counts: Numbers, sums: Numbers, run: int, out: Numbers) -> float:
        w = self.width.at(t)
        for cell in range(len(out)):
            count = self.solved_counts[cell, run] = counts[cell, run]
            out[cell] = (sums[cell, run] + w * math.sqrt(count)) / count if count else 1.0
        return 2 * t


class FairUCBState(NamedTuple):
    width: Width
    growth: float
    model: MatrixModel
    solved_counts: Numbers

    def strategy(self, turn: Turn, out: Numbers) -> None:
        copy(self.model.plan, out)

    def update(self, turn: Turn) -> None:
        model = self.model
        cell = record(model.counts, model.sums, turn)
        count = take(model.counts, cell)
        is_news = count >= self.growth * take(self.solved_counts, cell)
        if self.width.cells > SMALL_GAME:
            is_news = is_news & (take(model.sums, cell) + self.width.at(turn.t) * math.sqrt(count) < count)
        model.due[0] = where(is_news, 0.0, model.due[0])


class FairUCB(SolvingLearner):
    """Optimism about every cell of the matrix.

    Args:
        tuned: Use narrower confidence intervals, which do better in practice and have no guarantee.
        growth: g. Closer to 1 solves more often. By default 1.02 up to 25 cells and 1.1 above.
        scale: A factor on w_t. Above 1 it multiplies the bound's first term, and below 1 there is no bound.
    """

    guarantee = "E[Nash regret] <= sqrt(8 g m n T ln(2 m n T^2)) + m n + 2 (1 + ln T) against anyone, unless tuned"

    def __init__(self, tuned: bool = False, growth: float | None = None, *, scale: float = 1.0) -> None:
        self.tuned = checks.flag("tuned", tuned)
        self.growth = None if growth is None else checks.real("growth", growth, 1)
        self.scale = checked_scale(scale)

    def _growth(self, seat: Seat) -> float:
        return self.growth or (1.02 if math.prod(seat.shape) <= 25 else 1.1)

    def initial_state(self, seat: Seat) -> FairUCBState:
        width, model = Width(self.tuned, math.prod(seat.shape), self.scale), matrix_model(seat, first_solve=0)
        return FairUCBState(width, self._growth(seat), model, zeros(*model.counts.shape))

    def estimator(self, state: Any) -> UpperBounds:
        return UpperBounds(state.width, state.solved_counts.raw)

    def due_in_version_1(self, saved: dict[str, Any], seat: Seat) -> Numbers:
        return saved.pop("state.due")

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        if self.tuned or self.scale < 1 or not self.noise_is_tame(seat):
            return None
        cells = math.prod(seat.shape)
        leading = self.scale * np.sqrt(8 * self._growth(seat) * cells * rounds * np.log(2 * cells * rounds**2))
        return Bound(leading + cells + 2 * (1 + np.log(rounds)), in_expectation=True)
