"""Forced exploration: exponential weights on the Pareto actions, paying a fixed share of rounds for information.

Source: Lattimore and Szepesvári, "Bandit Algorithms" (draft), Theorem 37.21. The tuning and the targeted
exploration are ours. With h_a an estimator, on all actions, of Pareto action a's loss less the first one's:

    P     = (1 - gamma) softmax(-eta L) + gamma w / W
    L[a] += h_a(A_t, symbol) / P[A_t]
    w_c   = the largest |h_a(c, f)| over a and f,   W = sum of w;   the book takes the largest over c too
    gamma = min(1/2, (W^2 ln A / T)^(1/3)),   eta = min(gamma / W, (gamma / W)^2),   for A Pareto actions

Guarantee (our constants): in an easy or hard game, against an adversary that ignores the learner, and if neither
cap binds, E[regret] <= 3 (W^2 ln A)^(1/3) T^(2/3).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import (
    Estimators,
    Monitor,
    add_estimates,
    by_action,
    compressed,
    per_game,
    relative_table,
)
from fair_envs.kit import (
    Agent,
    Bound,
    Classification,
    Codes,
    Game,
    Numbers,
    Seat,
    Turn,
    checks,
    classify,
    copy,
    softmax,
    zeros,
)


class ForcedExplorationState(NamedTuple):
    gamma: float
    eta: float
    exploration: Numbers  # gamma w / W
    pareto: Codes
    estimators: Estimators
    losses: Numbers
    weights: Numbers  # scratch

    def strategy(self, turn: Turn, out: Numbers) -> None:
        for j in range(len(self.pareto)):
            self.weights[j] = -self.eta * self.losses[j]
        softmax(self.weights)
        copy(self.exploration, out)
        for j in range(len(self.pareto)):
            out[self.pareto[j]] += (1 - self.gamma) * self.weights[j]

    def update(self, turn: Turn) -> None:
        add_estimates(self.estimators, turn, self.losses)


@per_game
def _estimators(verdict: Classification, unit: float) -> tuple[Estimators, Numbers]:
    """The estimators h, and each action's largest value in them."""
    table = relative_table(verdict, verdict.actions, unit)
    return compressed(verdict, table), by_action(verdict, table).max(axis=1)


class ForcedExploration(Monitor):
    """The minimax learner for hard partial-monitoring games.

    Args:
        exploration: "targeted" explores each action as much as the estimators rely on it. "uniform" is the book's.
        gamma: The share of exploration, in place of the one that the horizon gives.
        eta: The learning rate, in place of the one that gamma gives.
    """

    needs = ("action", "probability", "symbol")
    vectorised = True
    guarantee = "E[regret] <= 3 (W^2 ln A)^(1/3) T^(2/3) in easy and hard games, against an oblivious adversary"

    def __init__(self, exploration: str = "targeted", gamma: float | None = None, eta: float | None = None) -> None:
        self.exploration = checks.one_of("exploration", exploration, ("targeted", "uniform"))
        self.gamma = None if gamma is None else checks.real("gamma", checks.positive("gamma", gamma), 0, 1)
        self.eta = None if eta is None else checks.positive("eta", eta)

    def objection(self, seat: Seat, verdict: Classification) -> str | None:
        return None if seat.horizon or self.gamma else "it needs a horizon, or a gamma"

    def _reliance(self, seat: Seat, verdict: Classification) -> tuple[Numbers, float]:
        """w, and gamma before its cap."""
        largest = _estimators(verdict, seat.unit)[1]
        w = largest if self.exploration == "targeted" else np.full(seat.actions, largest.max())
        return w, float(w.sum() ** 2 * math.log(len(verdict.pareto)) / (seat.horizon or 1)) ** (1 / 3)

    def learning_state(self, seat: Seat, verdict: Classification) -> ForcedExplorationState:
        w, uncapped = self._reliance(seat, verdict)
        gamma, count = self.gamma or min(0.5, uncapped), len(verdict.pareto)
        rate = gamma / float(w.sum())
        tables = rate * w, np.array(verdict.pareto), _estimators(verdict, seat.unit)[0]
        return ForcedExplorationState(gamma, self.eta or rate * min(1.0, rate), *tables, zeros(count), zeros(count))

    def bound(self, game: Game, seat: Seat, others: Sequence[Agent], rounds: Numbers) -> Bound | None:
        verdict, (adversary,) = classify(seat), others
        if self.gamma or self.eta or verdict.kind == "trivial" or adversary.needs or adversary.is_plain():
            return None
        w, gamma = self._reliance(seat, verdict)
        if gamma > min(0.5, w.sum()):
            return None
        # ln A / eta = gamma T is paid at once; exploration and variance each cost gamma a round.
        return Bound(gamma * ((seat.horizon or 1) + 2 * rounds), in_expectation=True)
