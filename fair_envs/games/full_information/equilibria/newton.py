"""Nash equilibria of any number of players, by Newton's method. It can miss some.

With v_i the values of player i's actions, x is an equilibrium when, at s = 0, there are levels l_i for which

    sum x_i = 1   and   x_i[a] + g - sqrt(x_i[a]^2 + g^2 + s^2) = 0,   where g = l_i - v_i[a]

The second, Fischer and Burmeister's function, says that x_i[a] and g are at least 0, and that their product is s^2 / 2.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from fair_envs.engine.numerics import Numbers

_STEPS, _MOST_STARTS, _MOST_MOVES = 60, 1000, 5000
_WORK = 5 * 10**7  # multiplications in one step of all starts
_LONGEST_STEP, _SOLVED = 0.5, 1e-14


def searched(payoffs: Numbers) -> Iterator[list[Numbers]]:
    """Candidates from fixed random starts, fewer in a larger game. Of a continuum, one for each support is kept."""
    shape, rng = payoffs.shape[1:], np.random.default_rng(0)
    if count := min(_MOST_STARTS, _WORK // _cost(payoffs)):
        spread = np.resize([1.0, 0.3, 0.1], (count, 1))
        draws = [rng.gamma(spread, size=(count, actions)) + 1e-9 for actions in shape]
        starts = [np.vstack([np.full(x.shape[1], 1 / x.shape[1]), x / x.sum(axis=1, keepdims=True)]) for x in draws]
        yield from _refined(payoffs, np.hstack([*starts, np.full((count + 1, len(shape)), 0.5)]))


def traced(payoffs: Numbers) -> Iterator[list[Numbers]]:
    """The end of the curve of solutions that leads from a large s, where play is near uniform, down to s = 0.

    This needs no lucky start. The curve can turn back in s, so it is followed by its length.
    """
    shape = payoffs.shape[1:]
    s = 2 * len(shape) ** 0.5
    point = np.hstack([*(np.full(count, 1 / count) for count in shape), 0.5 + np.multiply(shape, s * s / 2), s])
    last = np.eye(len(point))[-1]
    tangent, length = -last, 0.0
    for _ in range(min(_MOST_MOVES, 300 * _WORK // _cost(payoffs))):
        guess = moved = point + length * tangent
        for _ in range(5):
            residuals, jacobian = (each[0] for each in _equations(payoffs, moved[None]))
            bordered = np.vstack([jacobian, tangent])
            correction, ahead = np.linalg.lstsq(bordered, np.c_[np.append(residuals, 0), last])[0].T
            moved = moved - correction
            if is_on_curve := np.abs(correction).max() < 1e-4 * abs(moved[-1]):
                break
        ahead /= np.linalg.norm(ahead)
        is_smooth = np.linalg.norm(moved - guess) < 0.1 * length and ahead @ tangent > 0.97
        if length and not (is_on_curve and is_smooth and moved[-1] > point[-1] / 4):
            length /= 2
            continue
        point, tangent, length = moved, ahead, 1.5 * length or 0.1
        if point[-1] < 1e-6:
            break
    yield from _refined(payoffs, point[None, :-1])


def _cost(payoffs: Numbers) -> int:
    return len(payoffs) * payoffs.size + sum(payoffs.shape[1:]) ** 3


def _refined(payoffs: Numbers, points: Numbers) -> Iterator[list[Numbers]]:
    """The equilibria that Newton's method reaches from these rows of strategies and levels."""
    edges, supports = np.cumsum(payoffs.shape[1:]), set()
    for _ in range(_STEPS):
        residuals, jacobian = _equations(payoffs, np.c_[points, np.full(len(points), 1e-100)])
        errors, jacobian = np.abs(residuals).max(axis=1), jacobian[..., :-1]
        for index in np.flatnonzero(errors < _SOLVED):
            x = points[index, : edges[-1]]
            if np.linalg.cond(jacobian[index]) < 1e5 or (x > 1e-4).tobytes() not in supports:  # isolated, or new
                supports.add((x > 1e-4).tobytes())
                yield np.split(np.where(x > 1e-11, x, 0), edges[:-1])
        points, jacobian, residuals, errors = (
            each[errors >= _SOLVED] for each in (points, jacobian, residuals, errors)
        )
        if not len(points):
            return
        # Levenberg and Marquardt's damping carries it through the singular points of degenerate games.
        damping, transposed = (1e-13 + 0.01 * errors**2)[:, None, None], jacobian.swapaxes(1, 2)
        normal = transposed @ jacobian + damping * np.eye(points.shape[1])
        steps = np.linalg.solve(normal, transposed @ residuals[..., None])[..., 0]
        points = points - steps / np.maximum(1, np.abs(steps).max(axis=1, keepdims=True) / _LONGEST_STEP)


def _equations(payoffs: Numbers, points: Numbers) -> tuple[Numbers, Numbers]:
    """Their residuals and Jacobians at each row, which holds all strategies, then the levels, then s."""
    shape = payoffs.shape[1:]
    size, member = sum(shape), np.repeat(np.eye(len(shape)), shape, axis=0)  # of each action, its player
    x, levels, s = points[:, :size], points[:, size:-1], points[:, -1:]
    slopes = _slopes(payoffs, np.split(x, np.cumsum(shape)[:-1], axis=1))
    gaps = levels @ member.T - (slopes @ x[..., None])[..., 0] / (len(shape) - 1)
    radius = np.sqrt(x**2 + gaps**2 + s**2)
    by_gap, jacobian = (1 - gaps / radius)[..., None], np.zeros((len(points), size + len(shape), points.shape[1]))
    jacobian[:, :size, :size] = (1 - x / radius)[..., None] * np.eye(size) - by_gap * slopes
    jacobian[:, :size, size:-1], jacobian[:, :size, -1] = by_gap * member, -s / radius
    jacobian[:, size:, :size] = member.T
    return np.hstack([x + gaps - radius, x @ member - 1]), jacobian


def _slopes(payoffs: Numbers, strategies: list[Numbers]) -> Numbers:
    """For each start, the derivative of each action's value in each probability."""
    shape, count = payoffs.shape[1:], len(strategies[0])
    spans = [slice(*ends) for ends in itertools.pairwise(np.cumsum([0, *shape]))]
    slopes = np.zeros((count, sum(shape), sum(shape)))
    for pair in itertools.combinations(range(len(shape)), 2):
        chances: Any = np.ones((count, 1))
        for other, x in enumerate(strategies):
            if other not in pair:
                chances = (chances[:, :, None] * x[:, None]).reshape(count, -1)
        for i, j in (pair, pair[::-1]):
            table = np.moveaxis(payoffs[i], (i, j), (-2, -1)).reshape(-1, shape[i] * shape[j])
            slopes[:, spans[i], spans[j]] = (chances @ table).reshape(count, shape[i], shape[j])
    return slopes
