"""Nash equilibria of any number of players, by Newton's method from many starts. It can miss some.

With v_i the values of player i's actions, x is an equilibrium when there are levels l_i for which

    sum x_i = 1   and   x_i[a] + g - sqrt(x_i[a]^2 + g^2) = 0,   where g = l_i - v_i[a]

since the second, Fischer and Burmeister's function, is 0 exactly where both x_i[a] and g are at least 0 and one is 0.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from fair_envs.engine.numerics import Numbers

_STEPS, _MOST_STARTS = 60, 1000
_WORK = 5 * 10**7  # multiplications in one step of all starts
_LONGEST_STEP = 0.5


def searched(payoffs: Numbers) -> Iterator[list[Numbers]]:
    """Candidates from fixed random starts, fewer in a larger game. Of a continuum, one for each support is kept."""
    shape, rng = payoffs.shape[1:], np.random.default_rng(0)
    if count := min(_MOST_STARTS, _WORK // (len(shape) * payoffs.size + sum(shape) ** 3)):
        spread = np.resize([1.0, 0.3, 0.1], (count, 1))
        draws = [rng.gamma(spread, size=(count, actions)) + 1e-9 for actions in shape]
        starts = [np.vstack([np.full(x.shape[1], 1 / x.shape[1]), x / x.sum(axis=1, keepdims=True)]) for x in draws]
        yield from _refined(payoffs, starts)


def approached(payoffs: Numbers) -> Iterator[list[Numbers]]:
    """Candidates near the approximate equilibria of QuantEcon's McLennan-Tourky method, which needs no good start."""
    from quantecon import game_theory

    game = game_theory.NormalFormGame(np.moveaxis(payoffs, 0, -1))
    for first in range(10):
        profile = np.random.default_rng(first).integers(payoffs.shape[1:]).tolist()
        near = game_theory.mclennan_tourky(game, profile, epsilon=1e-4, max_iter=500)
        yield from _refined(payoffs, [x[None] for x in near])


def _refined(payoffs: Numbers, starts: list[Numbers]) -> Iterator[list[Numbers]]:
    shape = payoffs.shape[1:]
    size, edges = sum(shape), np.cumsum(shape)[:-1]
    member = np.repeat(np.eye(len(shape)), shape, axis=0)  # of each action, its player
    points, supports = np.hstack([*starts, np.full((len(starts[0]), len(shape)), 0.5)]), set()
    for _ in range(_STEPS):
        x, levels = points[:, :size], points[:, size:]
        slopes = _slopes(payoffs, np.split(x, edges, axis=1))
        gaps = levels @ member.T - (slopes @ x[..., None])[..., 0] / (len(shape) - 1)
        radius = np.hypot(x, gaps) + 1e-300
        residuals = np.hstack([x + gaps - radius, x @ member - 1])
        by_gap, jacobian = (1 - gaps / radius)[..., None], np.zeros((*points.shape, points.shape[1]))
        jacobian[:, :size, :size] = (1 - x / radius)[..., None] * np.eye(size) - by_gap * slopes
        jacobian[:, :size, size:], jacobian[:, size:, :size] = by_gap * member, member.T

        errors = np.abs(residuals).max(axis=1)
        for index in np.flatnonzero(errors < 1e-14):
            strategies = np.where(x[index] > 1e-11, x[index], 0)
            is_isolated = np.linalg.cond(jacobian[index]) < 1e5
            if is_isolated or (strategies > 1e-4).tobytes() not in supports:
                supports.add((strategies > 1e-4).tobytes())
                yield np.split(strategies, edges)
        points, jacobian, residuals, errors = (each[errors >= 1e-14] for each in (points, jacobian, residuals, errors))
        if not len(points):
            return
        # Levenberg and Marquardt's damping carries it through the singular points of degenerate games.
        normal = jacobian.swapaxes(1, 2) @ jacobian + (1e-13 + 0.01 * errors**2)[:, None, None] * np.eye(
            points.shape[1]
        )
        steps = np.linalg.solve(normal, jacobian.swapaxes(1, 2) @ residuals[..., None])[..., 0]
        points = points - steps / np.maximum(1, np.abs(steps).max(axis=1, keepdims=True) / _LONGEST_STEP)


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
