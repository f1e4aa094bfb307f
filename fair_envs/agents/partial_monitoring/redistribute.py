"""REDISTRIBUTE: give degenerate and duplicate actions probability, at no cost in loss.

Source: Lattimore and Szepesvári, "Bandit Algorithms" (draft), chapter 37. This form of it is ours: it gives the
same numbers and never divides 0 by 0. For each such action d, with l_d = alpha l_a + (1 - alpha) l_b,

    m = min(p_a / alpha, p_b / (1 - alpha)) / (2 K)
    q_d = m,   q_a -= alpha m,   q_b -= (1 - alpha) m

where K counts the actions in play. A duplicate of a gets p_a / (2 K).
"""

from typing import NamedTuple

import numpy as np

from fair_envs.kit import Classification, Codes, Numbers, copy, kernel, minimum


class Transfers(NamedTuple):
    """A row for each action that receives probability."""

    actions: Codes  # d, a, b
    shares: Numbers  # alpha, 1 - alpha
    limits: Numbers  # the most that d takes, for each unit of p_a and of p_b


def watched_actions(verdict: Classification) -> list[int]:
    """The actions that are in some neighbourhood."""
    return sorted(set().union(*verdict.neighborhoods.values()))


def transfers_to(verdict: Classification, receivers: list[int]) -> Transfers:
    cells, most = verdict.cells, 1 / (2 * len(watched_actions(verdict)))
    actions, shares, limits = np.zeros((len(receivers), 3), np.int64), *np.zeros((2, len(receivers), 2))
    for row, d in enumerate(receivers):
        if (a := cells.leader[d]) in verdict.pareto:
            actions[row], shares[row], limits[row] = (d, a, a), (1, 0), most
        else:
            pair = next(pair for pair, members in cells.neighborhoods.items() if d in members)
            alpha = cells.share(d, *pair)
            actions[row], shares[row] = (d, *pair), (alpha, 1 - alpha)
            limits[row] = most / np.maximum(shares[row], 1e-300)  # an exact share may be too small for a float
    return Transfers(actions, shares, limits)


@kernel
def redistribute(transfers: Transfers, p: Numbers, q: Numbers) -> None:
    """Write to q a distribution with the same expected loss as p, under every outcome."""
    copy(p, q)
    for row in range(len(transfers.actions)):
        d, a, b = transfers.actions[row, 0], transfers.actions[row, 1], transfers.actions[row, 2]
        moved = q[d] = minimum(p[a] * transfers.limits[row, 0], p[b] * transfers.limits[row, 1])
        q[a] -= transfers.shares[row, 0] * moved
        q[b] -= transfers.shares[row, 1] * moved
