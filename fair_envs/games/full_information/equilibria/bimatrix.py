"""Nash equilibria of two players, whose payoffs are A and B.

QuantEcon's solvers assume a nondegenerate game, and most textbook games are not. So small games are solved from the
definition (see Avis, Rosenberg, Savani and von Stengel, 2010): the extreme equilibria are the pairs of vertices of

    P = {x >= 0: x (1 + B) <= 1}   and   Q = {y >= 0: (1 + A) y <= 1}

in which each side plays only best replies to the other. All other equilibria are mixtures of these.
"""

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fair_envs.engine.numerics import Numbers

_TIE = 1e-11
_MOST_NUMBERS = 5 * 10**6  # in all candidate vertices: a 10x10 game's fit
_MOST_FOR_QHULL = 15  # actions
_MOST_PIVOTS = 10**9  # entries updated, over all Lemke-Howson paths


def is_small(m: int, n: int) -> bool:
    return math.comb(m + n, m) * (m + n) <= _MOST_NUMBERS


def extreme_equilibria(a: Numbers, b: Numbers) -> tuple[list[list[Numbers]], bool]:
    """All of them, and whether the game is nondegenerate, so that it has no others."""
    (xs, best_columns), (ys, best_rows) = _vertices(1 + b), _vertices(1 + a.T)
    misplays = np.hstack([xs > 0, ~best_columns]).astype(np.float32) @ np.hstack([~best_rows, ys > 0]).T
    is_plain = all((best.sum(1) == (own > 0).sum(1)).all() for own, best in ((xs, best_columns), (ys, best_rows)))
    return [[xs[i], ys[j]] for i, j in np.argwhere(misplays == 0)], is_plain


def _vertices(matrix: Numbers) -> tuple[Numbers, Any]:
    """The vertices of {x >= 0: x matrix <= 1} but 0, as strategies, and which columns are best against each."""
    (m, n), found = matrix.shape, []
    for size in range(1, min(m, n) + 1):
        rows, columns = (np.array([*itertools.combinations(range(count), size)]) for count in (m, n))
        rows, columns = rows.repeat(len(columns), axis=0), np.tile(columns, (len(rows), 1))
        systems = matrix[rows[:, None, :], columns[:, :, None]]
        solvable = np.linalg.slogdet(systems).sign != 0
        rows, systems = rows[solvable], systems[solvable]
        points = np.zeros((len(rows), m))
        np.put_along_axis(points, rows, np.linalg.solve(systems, np.ones((size, 1)))[..., 0], axis=1)
        # A vertex with a zero in its support was found at a smaller size.
        inside = ((points > _TIE).sum(axis=1) == size) & ((points @ matrix).max(axis=1) <= 1 + _TIE)
        singular = np.linalg.svd(systems[inside], compute_uv=False)[:, -1] < _TIE
        found.append(points[inside][~singular])
    points = np.concatenate(found)
    best = points @ matrix >= 1 - _TIE
    _, distinct = np.unique(np.hstack([points > 0, best]), axis=0, return_index=True)
    return (points / points.sum(axis=1, keepdims=True))[distinct], best[distinct]


def candidates(a: Numbers, b: Numbers) -> Iterator[Any]:
    """For a larger game: QuantEcon's vertex enumeration while that is quick, and the ends of Lemke-Howson paths."""
    from quantecon import game_theory
    from scipy.spatial import QhullError

    game, (m, n) = game_theory.NormalFormGame(np.stack([a, b], axis=-1)), a.shape
    if max(m, n) <= _MOST_FOR_QHULL:
        with contextlib.suppress(QhullError):  # a degenerate game's polytope can be flat
            yield from game_theory.vertex_enumeration(game)
    pivots = _MOST_PIVOTS // (m + n) ** 2
    for label in range(min(m + n, 1 + pivots // (100 * (m + n)))):
        yield game_theory.lemke_howson(game, label, max_iter=max(10 * pivots // (m + n), 10**4), capping=10 * (m + n))
