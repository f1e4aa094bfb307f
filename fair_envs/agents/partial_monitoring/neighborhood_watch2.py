"""NeighborhoodWatch2: exponential weights in each neighbourhood, joined by a stationary distribution.

Source: Lattimore and Szepesvári, "Bandit Algorithms" (draft), chapter 37, and notes on their "Cleaning up the
neighborhood" (arXiv 1805.09247). K counts the actions that are in some neighbourhood N_ab; no other is played.
For each Pareto action j, and each a among j and its neighbours, with local estimators v of largest magnitude V:

    Q[j, a]  proportional to exp(-eta Z[j, a]);   p = p Q
    P        = (1 - gamma) REDISTRIBUTE(p) + gamma / K
    Z[j, a] += p_j v^aj(A_t, symbol) / P[A_t] - eta V^2 p_j^2 (sum over b in N_aj of 1 / P[b])
    gamma    = min(1/2, sqrt(K ln(K / delta) / T)),   eta = gamma / (V K)

Ours: the cap on gamma, raising Q's entries to at least 1e-30, and reading N_jj as j with its duplicates.

Guarantee: in an easy game, against any adversary, regret is at most C sqrt(T ln(e / delta)) with probability
1 - delta, where C depends on the game.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import (
    Estimators,
    Monitor,
    add_estimates,
    compressed,
    least_table,
    named_pair,
    per_game,
)
from fair_envs.agents.partial_monitoring.redistribute import Transfers, redistribute, transfers_to, watched_actions
from fair_envs.kit import Classification, Codes, Numbers, Seat, Turn, checks, fill, fma, softmax, stationary, zeros


class Lists(NamedTuple):
    """Lists of indices, end to end. List k is items[starts[k]:starts[k + 1]]."""

    starts: Codes
    items: Codes


class Graph(NamedTuple):
    """An edge (j, a) leads from each Pareto action to itself and to each neighbour."""

    pareto: Codes
    edges: Lists  # for each j, the places in `pareto` that its edges lead to
    observers: Lists  # for each edge, N_aj
    estimators: Estimators  # for each edge, v^aj


class NeighborhoodWatch2State(NamedTuple):
    gamma: float
    eta: float
    bonus: float  # eta V^2, times the agent's beta
    exploration: Numbers  # gamma / K for each action in play
    graph: Graph
    transfers: Transfers
    losses: Numbers  # Z, by edge
    by_edge: Numbers  # scratch
    chain: Numbers  # scratch: Q
    visits: Numbers  # p, for the Pareto actions alone
    by_action: Numbers  # scratch

    def strategy(self, turn: Turn, out: Numbers) -> None:
        pareto, edges, weights = self.graph.pareto, self.graph.edges, self.by_edge
        for j in range(len(pareto)):
            first, last = edges.starts[j], edges.starts[j + 1]
            for edge in range(first, last):
                weights[edge] = -self.eta * self.losses[edge]
            softmax(weights[first:last])
            fill(self.chain[j], 0.0)
            for edge in range(first, last):
                self.chain[j, edges.items[edge]] = weights[edge]
        stationary(self.chain, self.visits)
        fill(self.by_action, 0.0)
        for j in range(len(pareto)):
            self.by_action[pareto[j]] = self.visits[j]
        redistribute(self.transfers, self.by_action, out)
        for a in range(len(out)):
            out[a] = fma(1 - self.gamma, out[a], self.exploration[a])

    def update(self, turn: Turn) -> None:
        edges, observers, estimates, rarity = self.graph.edges, self.graph.observers, self.by_edge, self.by_action
        fill(estimates, 0.0)
        add_estimates(self.graph.estimators, turn, estimates)
        for a in range(len(rarity)):
            rarity[a] = 1 / turn.strategy[a]
        for j in range(len(self.visits)):
            p = self.visits[j]
            for edge in range(edges.starts[j], edges.starts[j + 1]):
                variance = 0.0
                for k in range(observers.starts[edge], observers.starts[edge + 1]):
                    variance += rarity[observers.items[k]]
                self.losses[edge] += p * (estimates[edge] - self.bonus * p * variance)


def _lists(lists: Sequence[Sequence[int]]) -> Lists:
    return Lists(np.cumsum([0, *map(len, lists)]), np.concatenate(lists))


@per_game
def _graph(verdict: Classification, unit: float) -> Graph:
    pareto, neighborhoods = verdict.pareto, verdict.cells.neighborhoods
    table = least_table(verdict, list(neighborhoods.items()), unit)
    known = {(j, j): ((j, *verdict.duplicates[j]), np.zeros(len(table))) for j in pareto}
    for ((a, b), members), values in zip(neighborhoods.items(), table.T, strict=True):
        known[b, a], known[a, b] = (members, values), (members, -values)
    targets = [[place for place, a in enumerate(pareto) if (j, a) in known] for j in pareto]
    observers, columns = zip(*(known[edge] for edge in sorted(known)), strict=True)
    return Graph(np.array(pareto), _lists(targets), _lists(observers), compressed(verdict, np.column_stack(columns)))


class NeighborhoodWatch2(Monitor):
    """The minimax learner for easy partial-monitoring games, degenerate and duplicate actions included.

    Args:
        delta: The probability with which the guarantee may fail.
        redistribute: False leaves degenerate and duplicate actions only their share of gamma. That shows why the
            step is needed, and voids the guarantee.
        beta: A factor on the bonus that makes the guarantee hold with high probability. 0 often has less regret.
        gamma: The share of uniform exploration, in place of the one that the horizon gives.
        eta: The learning rate, in place of gamma / (V K).
    """

    needs = ("action", "probability", "symbol")
    vectorised = True
    guarantee = "regret <= C sqrt(T ln(e / delta)) with probability 1 - delta in easy games, against anyone"

    def __init__(
        self,
        delta: float = 0.05,
        redistribute: bool = True,
        beta: float = 1.0,
        gamma: float | None = None,
        eta: float | None = None,
    ) -> None:
        self.delta = checks.real("delta", checks.positive("delta", delta), 0, 1)
        self.redistribute = checks.flag("redistribute", redistribute)
        self.beta = checks.real("beta", beta, 0)
        self.gamma = None if gamma is None else checks.real("gamma", checks.positive("gamma", gamma), 0, 1)
        self.eta = None if eta is None else checks.positive("eta", eta)

    def objection(self, seat: Seat, verdict: Classification) -> str | None:
        if verdict.kind == "hard":
            return f"it needs an easy game, and {named_pair(seat, verdict)} are not locally observable"
        return None if seat.horizon or self.gamma else "it needs a horizon, or a gamma"

    def learning_state(self, seat: Seat, verdict: Classification) -> NeighborhoodWatch2State:
        graph, watched = _graph(verdict, seat.unit), watched_actions(verdict)
        count, largest = len(watched), float(abs(graph.estimators.values).max())
        gamma = self.gamma or min(0.5, math.sqrt(count * math.log(count / self.delta) / (seat.horizon or 1)))
        eta = self.eta or gamma / (largest * count)
        exploration = np.where(np.isin(verdict.actions, watched), gamma / count, 0.0)
        receivers = [d for d in watched if d not in verdict.pareto] if self.redistribute else []
        edges, states = len(graph.edges.items), len(graph.pareto)
        slots = zeros(edges), zeros(edges), zeros(states, states), zeros(states), zeros(seat.actions)
        bonus = self.beta * eta * largest * largest
        return NeighborhoodWatch2State(gamma, eta, bonus, exploration, graph, transfers_to(verdict, receivers), *slots)
