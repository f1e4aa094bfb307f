"""Seats played side by side have the bits of seats played one by one."""

import numpy as np
import pytest

from fair_envs import PolymatrixGame, agents, load_game
from fair_envs.engine.routine import Routine
from fair_envs.matches.crowd import crowded
from fair_envs.matches.match import Match, Round


def uneven_game():
    """Two action counts, and players with no, one or two edges."""
    rng, shape = np.random.default_rng(0), [2, 5] * 75
    pairs = [(i, (i + step) % 150) for i in range(150) for step in (1, 38)[: i % 3]]
    return PolymatrixGame({(i, j): rng.normal(size=(shape[i], shape[j])) for i, j in pairs}, noise=0.1)


@pytest.mark.parametrize(
    "game, players",
    [
        (load_game("random_polymatrix", players=37), [agents.OptimisticHedge(initial="random")]),
        (uneven_game(), [agents.OptimisticHedge(0.1)] * 3 + [agents.OptimisticHedge(0.2)] * 3),
    ],
)
def test_a_crowd_leaves_the_same_memory(game, players):
    round_ = Round(game, players * (len(game.shape) // len(players)), 40)
    match = Match(round_, 2)
    match.start(7, [0, 1])
    Routine(match.memory, round_.opening + round_.moves).run(0, 2, 40)
    expected = match.snapshot()
    match.start(7, [0, 1])
    crowd = crowded(round_, match.memory)
    for rounds in (1, 39):
        crowd.run(0, 2, rounds)
    np.testing.assert_array_equal(match.snapshot(), expected)


@pytest.mark.parametrize(
    "players, metrics",
    [
        ([agents.Exp3IX()] * 32, ()),
        ([agents.OptimisticHedge()] * 32, ["swap_regret"]),
        ([agents.OptimisticHedge(1 + seat) for seat in range(32)], ()),
    ],
)
def test_other_rounds_are_played_seat_by_seat(players, metrics):
    round_ = Round(load_game("random_polymatrix", players=32), players, 10, metrics)
    assert crowded(round_, Match(round_, 1).memory) is None
