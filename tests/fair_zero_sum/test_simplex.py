import itertools

import numpy as np
import pytest

from fair_envs import load_game, play
from fair_envs.engine.numerics import compiled
from fair_envs.games import simplex


def holes(rng, size):
    """Like an optimistic estimate: ones, but for a few cells that share a few values."""
    return 1 - (rng.random((size, size)) < 4 / size) * rng.choice([0.0002, 0.01, 0.013, 0.05], (size, size))


def blotto(rng, size):
    troops = int((2 * size) ** 0.5)
    splits = np.array([each for each in itertools.product(range(troops), repeat=3) if sum(each) == troops - 1])
    return (np.sign(splits[:, None] - splits).sum(axis=2) + 3) / 6


def coin_flips(rng, size):
    return 1.0 * rng.integers(2, size=(size, size))


def near_ties(rng, size):
    return rng.choice([0, 1e-12, 1e-9, 0.5, 0.5 + 1e-10, 1], (size, size))


@pytest.mark.parametrize("kind", [holes, blotto, coin_flips, near_ties])
@pytest.mark.parametrize(("size", "games"), [(18, 200), (30, 400), (300, 2)])
def test_degenerate_games_are_solved(kind, size, games):
    rng = np.random.default_rng(0)
    for alpha in np.resize([0, 0.3], games):
        matrix = kind(rng, size)
        matrix = (1 - alpha) * matrix + alpha * matrix.mean(axis=0)
        room = simplex.workspace(*matrix.shape, lambda *shape: np.zeros(shape))
        compiled(simplex.solve_game)(matrix, room)
        assert (matrix @ room.column).max() - (room.row @ matrix).min() <= (1e-6 if kind is near_ties else 1e-9)
        np.testing.assert_allclose([room.row.sum(), room.column.sum()], 1)


@pytest.mark.parametrize(
    ("game", "opponent", "rounds"),
    [
        (load_game("random_matrix", rows=20, columns=20, seed=12), "informed_hedge", 10_000),
        (load_game("random_matrix", rows=30, columns=30, seed=1030), "best_response", 5000),
        (load_game("blotto", family="fair_zero_sum"), "best_response", 5000),
    ],
    ids=str,
)
def test_fair_ucb_plays_games_whose_estimates_are_full_of_ties(game, opponent, rounds):
    result = play(game, ["fair_ucb", opponent], rounds, runs=2)
    assert (result.values()[:, -1] < result.bound().values[-1]).all()
