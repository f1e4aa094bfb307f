"""Nash averaging: each agent's advantage against the equilibrium mixture of all agents.

Source: Balduzzi, Tuyls, Perolat and Graepel, "Re-evaluating evaluation" (2018), from memory. Where the zero-sum game of
advantages has several equilibria, that of most entropy is taken. Merging copies of an agent first is ours: without it,
a copy would draw entropy to itself and shift the ratings.
"""

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.games.minimax import solve_games

_TIE = 1e-9  # of the largest advantage
_ROUNDING = 1e-12


def nash_average(advantages: Numbers) -> tuple[Numbers, Numbers]:
    """The rows' ratings and the columns', given what each row gains over each column. The best rating is 0."""
    unit = np.abs(advantages).max() or 1.0
    rounded = np.round(advantages / unit / _TIE)
    rows, columns = (np.unique(rounded, axis=axis, return_index=True)[1] for axis in (0, 1))
    game = advantages[np.ix_(rows, columns)] / unit
    (value,), (p,), (q,) = solve_games(game[None])
    p, q = _most_entropy(game - value, p, q), _most_entropy(value - game.T, q, p)
    found = advantages[:, columns] @ q - unit * value, unit * value - p @ advantages[rows]
    for own in found:
        own[np.abs(own) < _ROUNDING * unit] = 0
    return found


def _most_entropy(gains: Numbers, own: Numbers, other: Numbers) -> Numbers:
    """The row player's optimal strategy of most entropy in a game of value 0, given one equilibrium."""
    from scipy import optimize, special

    is_best = gains @ other > -_TIE
    best = gains[is_best]
    if np.linalg.matrix_rank(np.c_[best[:, other > _TIE], np.ones(len(best))], _TIE) == len(best):
        return own  # there is no other

    def dual(prices: Numbers) -> tuple[float, Numbers]:
        return special.logsumexp(best @ prices), special.softmax(best @ prices) @ best

    start, options = np.zeros(gains.shape[1]), {"ftol": 0, "gtol": 1e-11, "maxiter": 5000}
    prices = optimize.minimize(dual, start, method="L-BFGS-B", jac=True, bounds=optimize.Bounds(0), options=options).x
    strategy = np.zeros(len(own))
    strategy[is_best] = special.softmax(best @ prices)
    return strategy
