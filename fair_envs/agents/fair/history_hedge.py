"""HistoryHedge: a zero-sum learner that exploits patterns in the history of play.

Source: ours. It is the groupwise idea with a round's recent histories as its groups, and takes its weights from
AdaNormalHedge (Luo and Schapire, arXiv 1502.05934). Nothing is proved about this discounted form.

    The matrix  U = S / N + sqrt(2 v ln t / N), clipped to [0, 1], or 1 where N = 0. Here v is the rewards' variance
                within cells, so a game without noise is known after one visit to each. U is made again when the cell
                just played reaches 1.1 times its count, or when t has doubled.
    Counts      Each context (see contexts.py) counts both seats' next actions, at the discounts 1, 0.95, 0.7, 0.3.
    Experts     For each context and discount: the best reply to the opponent's counts, to its rarest action, and to
                its best reply to our own counts. From each go on twice, to the best reply to the opponent's best
                reply. That makes nine, which sleep while their context is new.
    Mixtures    With r an awake expert's payoff in U less the mixture's, R = g R + r and C = g^2 C + r^2 / 2. Its weight
                is Phi(R + 1, C + 1) - Phi(R - 1, C + 1), where Phi(R, C) = exp(max(R, 0)^2 / (3 C)). There is one
                mixture for each g in 1, 0.99, 0.95 and 0.8.
    The top     Those four, the likeliest action of each, and U's fair equilibrium are mixed in the same way, at
                g = 0.995. The equilibrium limits the loss against a better predictor.

The constants were chosen on the even-numbered of OpenSpiel's RoShamBo bots (see examples/roshambo.py), starting from
a design that had been tried on all of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fair_envs.agents.fair.contexts import Contexts, contexts_for
from fair_envs.agents.fair.matrix_model import MatrixModel, SolvingLearner, matrix_model, record
from fair_envs.agents.parts import checked_scale
from fair_envs.kit import (
    Numbers,
    Seat,
    Turn,
    add_at,
    checks,
    copy,
    dot,
    exp,
    fill,
    first_best,
    kernel,
    maximum,
    minimum,
    normalise_positive,
    take,
    weighted_rows,
    zeros,
)

_DISCOUNTS, _MEMORIES, _TOP_MEMORY = (1, 0.95, 0.7, 0.3), (1, 0.99, 0.95, 0.8), 0.995
_GROWTH = 1.1
_GUESSES = 3  # at the opponent's action, from one context's counts
_EXPERTS = 3 * _GUESSES  # with two rounds of second-guessing
_PER_CONTEXT = _EXPERTS * len(_DISCOUNTS)
_ASLEEP = -1


@kernel
def _first_largest(values: Numbers, sign: float) -> int:
    best, top = 0, sign * values[0]
    for a in range(1, len(values)):
        if sign * values[a] > top:
            best, top = a, sign * values[a]
    return best


class PayoffModel(NamedTuple):
    """U, and the best replies in it."""

    scale: float
    squares: Numbers  # the sum of the squared rewards
    solved_counts: Numbers
    upper: Numbers
    by_column: Numbers  # U, transposed
    reply: Numbers  # to each opposing action
    onward: Numbers  # to the opponent's best reply to each own action
    own_values: Numbers
    other_values: Numbers

    def estimate(self, t: float, counts: Numbers, sums: Numbers, run: int, out: Numbers) -> float:
        (m, n), scatter, repeats = self.upper.shape, self.squares[0], 0.0
        for cell in range(m * n):
            scatter -= sums[cell, run] ** 2 / max(1.0, counts[cell, run])
            repeats += max(0.0, counts[cell, run] - 1)
        spread = 2 * math.log(t) * max(0.0, scatter) / max(1.0, repeats)
        for cell in range(m * n):
            count = self.solved_counts[cell] = counts[cell, run]
            upper = sums[cell, run] / count + self.scale * math.sqrt(spread / count) if count else 1.0
            i, j = divmod(cell, n)
            out[cell] = self.upper[i, j] = self.by_column[j, i] = min(1.0, max(0.0, upper))
        for j in range(n):
            self.reply[j] = _first_largest(self.by_column[j], 1.0)
        for i in range(m):
            self.onward[i] = self.reply[_first_largest(self.upper[i], -1.0)]
        return 2 * t

    def advise(self, own_counts: Numbers, other_counts: Numbers, out: Numbers) -> None:
        """Write the experts' actions for one pair of counts."""
        weighted_rows(other_counts, self.by_column, self.own_values)
        weighted_rows(own_counts, self.upper, self.other_values)
        out[0] = _first_largest(self.own_values, 1.0)
        out[1] = self.reply[_first_largest(other_counts, -1.0)]
        out[2] = self.reply[_first_largest(self.other_values, -1.0)]
        for expert in range(_GUESSES, _EXPERTS):
            out[expert] = take(self.onward, out[expert - _GUESSES])


class Records(NamedTuple):
    """R and C, for each memory g and each expert. Its methods take the experts from `first` on, one for each entry."""

    memories: Numbers
    regrets: Numbers
    squares: Numbers
    weights: Numbers  # scratch, also for the experts' payoffs

    def weigh(self, k: int, first: int, out: Numbers) -> None:
        regrets, squares = self.regrets[k, first:], self.squares[k, first:]
        for expert in range(len(out)):
            regret, scale = regrets[expert], 1 / (3 * (squares[expert] + 1))
            high, low = maximum(0.0, regret + 1) ** 2 * scale, maximum(0.0, regret - 1) ** 2 * scale
            # Capping both exponents alike would take all weight from the best experts.
            out[expert] = exp(minimum(600.0, low)) * (exp(minimum(50.0, high - low)) - 1)

    def credit(self, k: int, first: int, payoffs: Numbers, gained: float) -> None:
        g, regrets, squares = self.memories[k], self.regrets[k, first:], self.squares[k, first:]
        for expert in range(len(payoffs)):
            r = payoffs[expert] - gained
            regrets[expert] = g * regrets[expert] + r
            squares[expert] = g * g * squares[expert] + r * r / 2


def _records(memories: Any, experts: int) -> Records:
    shape = len(memories), experts
    return Records(np.array(memories, np.float64), zeros(*shape), zeros(*shape), zeros(experts))


class HistoryHedgeState(NamedTuple):
    model: MatrixModel
    matrix: PayoffModel
    contexts: Contexts
    advice: Numbers  # each expert's action
    experts: Records
    mixtures: Numbers  # for each memory a mixture and its likeliest action, and then the equilibrium
    top: Records

    def consult(self) -> None:
        contexts, rates = self.contexts, len(self.contexts.discounts)
        for context in range(len(contexts.current)):
            place = contexts.place_of(context)
            for rate in range(rates):
                first = (context * rates + rate) * _EXPERTS
                advice = self.advice[first : first + _EXPERTS]
                if contexts.holds(place, context):
                    self.matrix.advise(contexts.own[place, rate], contexts.other[place, rate], advice)
                else:
                    fill(advice, _ASLEEP)

    def strategy(self, turn: Turn, out: Numbers) -> None:
        self.consult()
        mixtures, weights = self.mixtures, self.experts.weights[:_PER_CONTEXT]
        for k in range(len(_MEMORIES)):
            fill(mixtures[2 * k], 0.0)
        for first in range(0, len(self.advice), _PER_CONTEXT):
            advice = self.advice[first:]
            if advice[0] != _ASLEEP:
                for k in range(len(_MEMORIES)):
                    self.experts.weigh(k, first, weights)
                    for expert in range(_PER_CONTEXT):
                        add_at(mixtures[2 * k], advice[expert], weights[expert])
        for k in range(len(_MEMORIES)):
            normalise_positive(mixtures[2 * k])
            first_best(mixtures[2 * k], mixtures[2 * k + 1])
        copy(self.model.plan, mixtures[-1])
        self.top.weigh(0, 0, self.top.weights)
        weighted_rows(self.top.weights, mixtures, out)
        normalise_positive(out)

    def update(self, turn: Turn) -> None:
        model, j = self.model, int(turn.opponent_actions[0])
        u, gained, payoffs = self.matrix.by_column[j], self.top.weights, self.experts.weights[:_PER_CONTEXT]
        for k in range(len(gained)):
            gained[k] = dot(self.mixtures[k], u)
        self.top.credit(0, 0, gained, dot(turn.strategy, u))
        for first in range(0, len(self.advice), _PER_CONTEXT):
            advice = self.advice[first:]
            if advice[0] != _ASLEEP:
                for expert in range(_PER_CONTEXT):
                    payoffs[expert] = take(u, advice[expert])
                for k in range(len(_MEMORIES)):
                    self.experts.credit(k, first, payoffs, gained[2 * k])
        self.contexts.observe(int(turn.action), j)
        cell = record(model.counts, model.sums, turn)
        self.matrix.squares[0] += turn.reward * turn.reward
        if take(model.counts, cell) >= _GROWTH * take(self.matrix.solved_counts, cell):
            model.due[0] = 0


class HistoryHedge(SolvingLearner):
    """For an opponent whose moves follow from recent rounds. Against a better predictor it falls back on equilibrium.

    Args:
        depth: How many rounds the longest context looks back.
        scale: A factor on the bonus in U.
    """

    vectorised = False
    state_version = 1

    def __init__(self, depth: int = 8, *, scale: float = 1.0) -> None:
        self.depth, self.scale = checks.whole("depth", depth, 1, 100), checked_scale(scale)

    def initial_state(self, seat: Seat) -> HistoryHedgeState:
        m, n = seat.actions, seat.others[0]
        contexts = contexts_for(seat, self.depth, np.array(_DISCOUNTS))
        experts = len(contexts.current) * _PER_CONTEXT
        slots = zeros(1), zeros(m * n), zeros(m, n), zeros(n, m), zeros(n), zeros(m), zeros(m), zeros(n)
        return HistoryHedgeState(
            matrix_model(seat, first_solve=0),
            PayoffModel(self.scale, *slots),
            contexts,
            zeros(experts),
            _records(_MEMORIES, experts),
            zeros(2 * len(_MEMORIES) + 1, m),
            _records([_TOP_MEMORY], 2 * len(_MEMORIES) + 1),
        )

    def estimator(self, state: Any) -> PayoffModel:
        return state.matrix
