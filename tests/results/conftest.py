import matplotlib.pyplot as plt
import numpy as np
import pytest

from fair_envs import Result, load_game
from fair_envs.opponents import Uniform


@pytest.fixture(autouse=True)
def _closed_figures():
    yield
    plt.close("all")


@pytest.fixture
def made():
    """Makes a result from numbers: each metric's curves, shaped (runs, checkpoints, seats) or broadcast to it."""

    def make(name="mine", game="pennies", rounds=(100,), details=None, **metrics):
        game, agent = load_game(game), Uniform()
        agent.name = name
        runs, seats = len(next(iter(metrics.values()))), len(game.shape)
        curves = {key: np.broadcast_to(values, (runs, len(rounds), seats)) * 1.0 for key, values in metrics.items()}
        return Result([game] * runs, [agent] * seats, np.array(rounds), curves, details or {}, [])

    return make
