"""Fair-ETC: explore every cell, then commit to the fair equilibrium of the estimate.

Source: the name and the T^(2/3) and 1/gap^2 rates are from the abstract of Akash and Gajane (arXiv 2606.01159).
The procedure is our reconstruction, after Yilmaz and Dimitrakakis (arXiv 2506.14518), and the optimistic
fill is our addition.

    L = ln(2 m n T),   k = ceil((T / (m n))^(2/3) (L / 2)^(1/3)),   or ceil(2 L / gap^2) given the gap
    t <= m n k:  as row, play uniformly; as column, play t mod n
    t >  m n k:  play the fair equilibrium of the cells' means, where a cell seen fewer than k / 2 times
                 counts as the seat's best payoff; solve again whenever a cell reaches k / 2

Guarantee (ours), in self-play under even floors on the rows alone:

    E[exploitability] <= m n k + T max(sqrt(2 L / k), c) + 1

The first term of the maximum is what exactly k samples of each cell would give, and is the larger unless k is small.
The second,

    c = 2 sqrt(ln(2 m n) / k) + m n exp(-k / 8),

is our derivation for the random counts here. Some cell has under k / 2 samples with probability at most
m n exp(-k / 8), by Chernoff's bound. Otherwise the largest error has mean at most sqrt(ln(2 m n) / k), and a
round costs at most twice that. Against other opponents the fill keeps the T^(2/3) rate, with no constant proved.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.fair.matrix_model import MatrixModel, SolvingLearner, matrix_model, record
from fair_envs.agents.parts import checked_scale
from fair_envs.kit import Agent, Bound, Game, Numbers, Seat, Turn, checks, copy, fill, one_hot, take, where

_NEVER = 1e300


class FilledMeans(NamedTuple):
    enough: float

    def estimate(self, t: float, counts: Numbers, sums: Numbers, run: int, out: Numbers) -> float:
        for cell in range(len(out)):
            out[cell] = sums[cell, run] / counts[cell, run] if counts[cell, run] >= self.enough else 1.0
        return _NEVER


class FairETCState(NamedTuple):
    seat: int
    exploration: float
    enough: float
    model: MatrixModel

    def strategy(self, turn: Turn, out: Numbers) -> None:
        if turn.t > self.exploration:
            copy(self.model.plan, out)
        elif self.seat == 0:
            fill(out, 1 / len(out))
        else:
            one_hot(turn.t % len(out), out)

    def update(self, turn: Turn) -> None:
        model = self.model
        is_news = take(model.counts, record(model.counts, model.sums, turn)) == self.enough
        model.due[0] = where(is_news, self.exploration + 1, model.due[0])


class FairETC(SolvingLearner):
    """Explore, then commit. It needs the horizon.

    Args:
        gap: The game's `solve().gap`, or a lower bound on it, for the form tuned to a strict saddle point.
        scale: A factor on k, before it is rounded up.
    """

    guarantee = "E[exploitability] of order (m n L)^(1/3) T^(2/3), with constants in self-play"

    def __init__(self, gap: float | None = None, *, scale: float = 1.0) -> None:
        self.gap = gap if gap is None or gap == math.inf else checks.positive("gap", gap)
        self.scale = checked_scale(scale)

    def refusal(self, seat: Seat) -> str | None:
        return super().refusal(seat) or ("it needs to know the horizon" if seat.horizon is None else None)

    def samples(self, seat: Seat) -> int:
        """k, the number of samples that exploration aims to take of each cell."""
        cells, horizon = math.prod(seat.shape), seat.horizon or 1
        confidence = _confidence(seat)
        if self.gap is None:
            return math.ceil(self.scale * (horizon / cells) ** (2 / 3) * (confidence / 2) ** (1 / 3))
        return max(1, math.ceil(min(horizon, self.scale * 2 * confidence / max(self.gap / seat.unit, 1e-100) ** 2)))

    def initial_state(self, seat: Seat) -> FairETCState:
        k = self.samples(seat)
        exploration = min(seat.horizon or 1, math.prod(seat.shape) * k)
        model = matrix_model(seat, first_solve=exploration + 1)
        return FairETCState(seat.index, float(exploration), float(math.ceil(k / 2)), model)

    def estimator(self, state: Any) -> FilledMeans:
        return FilledMeans(state.enough)

    def due_in_version_1(self, saved: dict[str, Any], seat: Seat) -> Numbers:
        return np.where(saved.pop("state.stale"), self.initial_state(seat).exploration + 1, _NEVER)

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        other = others[0]
        is_twin = type(other) is FairETC and (other.gap, other.scale) == (self.gap, self.scale)
        if not (is_twin and self.noise_is_tame(seat)):
            return None
        if np.ptp(seat.floor_of(0).least) or seat.floor_of(1).share:  # exploration then misses k samples a cell
            return None
        k, cells = self.samples(seat), math.prod(seat.shape)
        with_random_counts = 2 * math.sqrt(math.log(2 * cells) / k) + cells * math.exp(-k / 8)
        cost = max(math.sqrt(2 * _confidence(seat) / k), with_random_counts)
        values = np.minimum(rounds, cells * k + rounds * cost + 1)
        return Bound(values, ("regret", "exploitability"), in_expectation=True)


def _confidence(seat: Seat) -> float:
    return math.log(2 * math.prod(seat.shape) * (seat.horizon or 1))
