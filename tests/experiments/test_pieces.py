"""However runs are cut and gathered, the table is that of `play`; and gathering saves calls and memory."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import fair_envs
from fair_envs import compare, load_game, play
from fair_envs.experiments import pieces, playing
from fair_envs.storage import long_table, store
from tests.test_own_family import Bandit


@pytest.fixture
def calls(monkeypatch):
    """The number of runs in each call of `play`."""
    seen = []

    def counted(games, players, rounds, runs, *rest, **options):
        seen.append(runs)
        return play(games, players, rounds, runs, *rest, **options)

    monkeypatch.setattr(playing, "play", counted)
    return seen


def scaled(seed):
    game = load_game("random_general_sum" if seed % 2 else "random_zero_sum", players=2, seed=seed)
    return game.replace(payoffs=game.payoffs * (1 + seed))


@pytest.mark.parametrize(
    ("games", "agent", "opponent"),
    [
        ([load_game("random_matrix", seed=seed) for seed in range(7)], "exp3_ix", "informed_hedge"),
        ([scaled(seed) for seed in range(7)], "hedge", "uniform"),
    ],
)
def test_games_of_one_shape_share_a_call_and_keep_their_own_numbers(games, agent, opponent, calls):
    found = compare(games, agent, opponent, 40, runs=3, seed=2)
    assert calls == [21]
    for game, cell in zip(games, found.cells, strict=True):
        direct = play(game, [agent, opponent], 40, 3, 2)
        assert set(found.among([cell]).to_frame().metric) == set(direct.to_frame().metric)
        for metric in direct.metrics:
            assert np.array_equal(found.curve(cell, metric).values, direct.values(metric), equal_nan=True)
        assert np.array_equal(found.curve(cell).bound.values, direct.bound().values)


def test_a_match_that_draws_nothing_is_not_cut(calls, monkeypatch):
    monkeypatch.setattr(pieces, "_COMPILED_ACTION", 1.0)
    compare("tilted_pennies", "hedge", "self", 10, runs=32, jobs=1)
    compare("vertex", "exp3_ix", "self", 10, runs=32, jobs=1)
    assert calls == [32, 16, 16]


class Wandering(fair_envs.BatchedAgent):
    def start(self, seat, runs):
        self.rng, self.shape = seat.rng, (np.ones(seat.actions), runs)

    def strategy(self, context):
        return self.rng.dirichlet(*self.shape)


def test_a_batched_agents_resumed_table_is_that_of_an_undisturbed_run(tmp_path, monkeypatch):
    def run(name, runs=600):
        return compare("vertex", Wandering, "uniform", 5, runs, out=tmp_path / name, jobs=1, report=False)

    whole = run("whole")
    assert len(set(whole.final())) == 600
    monkeypatch.setattr(pieces, "_BUNDLE_SECONDS", 1e-9)
    run("resumed", runs=300)
    earlier = set(tmp_path.glob("resumed/parts/*"))
    run("resumed")
    min(set(tmp_path.glob("resumed/parts/*")) - earlier).unlink()
    resumed = run("resumed")
    assert resumed.played in (256, 88) and resumed.to_frame().equals(whole.to_frame())


def test_a_users_game_plays_in_other_processes():
    games = [Bandit([0.2, 0.8]), Bandit([0.9, 0.1, 0.3])]
    found = compare(games, "exp3_ix", rounds=50, runs=3, jobs=2)
    for game, cell in zip(games, found.cells, strict=True):
        assert np.array_equal(found.curve(cell).values, play(game, "exp3_ix", 50, 3).values())


def test_one_cells_memory_does_not_grow_with_its_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "_HELD_BYTES", 2**20)
    monkeypatch.setattr(long_table, "_STRETCH_ROWS", 2**14)
    peaks = []
    for runs in (16, 1024, 8192):  # the first compiles
        tracemalloc.start()
        compare("vertex", "exp3_ix", "uniform", 8, runs, out=tmp_path / str(runs), jobs=1, report=False)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]
    table = pd.read_parquet(tmp_path / "1024" / "results.parquet").query("metric == 'regret' and seat == 0")
    direct = play("vertex", ["exp3_ix", "uniform"], 8, 1024).values()
    assert np.array_equal(table.pivot(index="run", columns="round", values="value"), direct)


def test_namesakes_are_numbered_in_order_and_a_repeated_game_is_one():
    first, second, third = (fair_envs.FairZeroSumGame(np.eye(2) / count) for count in (1, 2, 3))
    labelled = [(first, "g"), (third, "g #2"), (second, "g"), (first, "g"), (second, "g")]
    found = compare([{"name": game, "label": label} for game, label in labelled], "uniform", rounds=1, runs=1)
    assert [cell.game.title for cell in found.cells] == ["g", "g #2", "g #3"]
