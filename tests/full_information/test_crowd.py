"""Seats played side by side have the bits of seats played one by one."""

import math

import numpy as np
import pytest

from fair_envs import PolymatrixGame, agents, load_game
from fair_envs.engine.native import fusion
from fair_envs.engine.routine import Routine
from fair_envs.matches.crowd import crowded
from fair_envs.matches.match import Match, Round


def uneven_game(counts, edges):
    """Two action counts, and players with these numbers of edges in turn."""
    rng, shape = np.random.default_rng(0), counts * 75
    pairs = [(i, (i + step) % 150) for i in range(150) for step in (1, 38)[: edges[i % 3]]]
    return PolymatrixGame({(i, j): rng.normal(size=(shape[i], shape[j])) for i, j in pairs}, noise=0.1)


@pytest.mark.parametrize(
    "game, players",
    [
        (load_game("random_polymatrix", players=37), [agents.OptimisticHedge(initial="random")]),
        (uneven_game([2, 5], [0, 1, 2]), [agents.OptimisticHedge(0.1)] * 3 + [agents.OptimisticHedge(0.2)] * 3),
        (uneven_game([2, 4], [1, 2, 2]), [agents.Hedge()]),  # whose step follows the clock
    ],
)
def test_a_crowd_leaves_the_same_memory(game, players, monkeypatch):
    round_ = Round(game, players * (len(game.shape) // len(players)), 40)
    match = Match(round_, 2)
    match.start(7, [0, 1])
    Routine(match.memory, round_.opening + round_.moves).run(0, 2, 40)
    expected = match.snapshot()
    match.start(7, [0, 1])
    crowd = crowded(round_, match.memory)
    crowd.run(0, 2, 11)
    monkeypatch.setattr(fusion, "BREAK_EVEN", 0 if len(players) == 1 else math.inf)
    crowd.expect(10**6)
    crowd.run(0, 2, 29)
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
