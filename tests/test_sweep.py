"""Every agent plays random and degenerate games of many sizes without an error."""

import functools

import numpy as np
import pytest

from fair_envs import FairZeroSumGame, FullInformationGame, GroupwiseGame, PartialMonitoringGame, play, registry
from fair_envs.seats.admission import refusal, secrets_in

ROUNDS = 60
DEFAULTS = {name: agent for name, agent in registry.default_agents() if not agent.is_plain()}


def tables(rows, columns):
    rng = np.random.default_rng(rows * columns)
    yield rng.random((rows, columns))
    yield np.full((rows, columns), 0.5)
    yield rng.integers(0, 2, (rows, columns)).astype(float)
    yield rng.random((2, columns))[np.arange(rows) % 2]  # duplicate rows
    yield np.outer(rng.random(rows), rng.random(columns)) * 1e6 + 1e9


@functools.cache
def games():
    found = []
    for rows, columns in [(2, 2), (3, 7), (21, 20), (100, 100)]:
        for table in tables(rows, columns):
            found += [FairZeroSumGame(table), FullInformationGame([table, table[::-1, ::-1]])]
            losses = np.resize(table, (ROUNDS, rows))
            found.append(GroupwiseGame(losses, np.c_[np.ones(ROUNDS), losses[:, 0] > losses[:, 1], np.zeros(ROUNDS)]))
    for rows, columns in [(2, 2), (3, 5), (12, 3), (100, 2)]:
        for table in tables(rows, columns):
            symbols = np.random.default_rng(0).integers(0, 2, (rows, columns))
            symbols[0] = np.arange(columns)
            found.append(PartialMonitoringGame(table, symbols))
    return found


@pytest.mark.filterwarnings("ignore::fair_envs.games.partial_monitoring.CloseCallWarning")
@pytest.mark.parametrize("name", DEFAULTS)
def test_an_agent_plays_every_game_that_it_accepts(name):
    agent, played = DEFAULTS[name], 0
    for game in games():
        for seat in range(len(game.shape)):
            if refusal(agent, game.seat(seat, ROUNDS), secrets_in(game, seat)) is None:
                players = [agent if index == seat else "random_fixed" for index in range(len(game.shape))]
                assert np.isfinite(play(game, players, ROUNDS, checkpoints=[], metrics=()).regret).all(), game
                played += 1
    assert played >= 4
