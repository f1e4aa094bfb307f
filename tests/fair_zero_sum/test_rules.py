import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fair_envs import FairZeroSumGame, agents, load_game, play
from fair_envs.opponents import BestResponse, Equilibrium, Fixed, InformedHedge, Replay, Switching, Uniform
from tests.plain import fair_zero_sum as plain

GAME = load_game("biased_rps")


@given(st.integers(1, 5), st.integers(1, 5), st.sampled_from([0, 0.3, 0.9]), st.sampled_from([(1, 0), (40, -7)]))
def test_metrics_equal_their_definitions(m, n, alpha, affine):
    payoffs = affine[0] * np.random.default_rng(m * n).random((m, n)) + affine[1]
    game = FairZeroSumGame(payoffs, alpha)
    result = play(game, [agents.Exp3IX(), agents.TsallisINF()], 40, checkpoints=range(1, 41), keep="trace")
    p, q = (strategies[0] for strategies in result.strategies)
    a, j = (result.trace.query(f"seat == {seat}")["submitted"].to_numpy() for seat in range(2))
    fair, value = (1 - alpha) * payoffs + alpha * payoffs.mean(axis=0), game.solve().value
    earned, rows, columns = np.einsum("ti,ij,tj->t", p, payoffs, q), q @ fair.T, p @ payoffs
    expected = {
        "regret": [np.cumsum(value - earned), np.cumsum(earned - value)],
        "external_regret": [rows.cumsum(0).max(1) - earned.cumsum(), earned.cumsum() - columns.cumsum(0).min(1)],
        "exploitability": [np.cumsum(value - columns.min(1)), np.cumsum(rows.max(1) - value)],
        "realised_regret": [np.cumsum(value - rows[range(40), a]), np.cumsum(columns[range(40), j] - value)],
        "last_exploitability": [value - columns.min(1), rows.max(1) - value],
        "mean_payoff": np.outer([1, -1], earned.cumsum() / np.arange(1, 41)),
    }
    for name, seats in expected.items():
        np.testing.assert_allclose(result.metrics[name][0].T, seats, atol=1e-9, err_msg=name)
    executed = result.trace.query("seat == 0")["action"]
    np.testing.assert_allclose(result.row_share[0, -1], np.bincount(executed, minlength=m) / 40)
    assert result.metrics["floor_margin"][0, -1, 0] == pytest.approx(p.mean(axis=0).min() - alpha / m)


def test_a_large_games_ledger_follows_strategies_that_change_only_now_and_then():
    game = load_game("random_matrix", rows=21, columns=22)
    result = play(game, ["fair_ucb", Switching(period=3)], 1500, runs=2, checkpoints=range(1, 1501))
    p, q = result.strategies
    assert 0 < np.diff(p, axis=1).any(axis=2).mean() < 1
    regret = (game.solve().value - np.einsum("rti,ij,rtj->rt", p, game.payoffs, q)).cumsum(axis=1)
    np.testing.assert_allclose(result.regret, np.stack([regret, -regret], axis=-1), atol=1e-9)


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_the_game_applies_the_floor(alpha):
    result = play(GAME.replace(alpha=alpha), [Fixed([0, 1, 0]), Uniform()], 20_000, runs=16)
    expected = alpha / 3 + (1 - alpha) * np.array([0, 1, 0])
    np.testing.assert_allclose(result.strategies[0][0, -1], expected)
    np.testing.assert_allclose(result.row_share[:, -1].mean(axis=0), expected, atol=0.004)


@pytest.mark.parametrize(
    ("options", "spread"),
    [({}, lambda mean: np.sqrt((mean + 2) * (8 - mean))), ({"noise": "gaussian", "sigma": 3}, 3), ({"noise": None}, 0)],
)
def test_rewards_have_each_cells_mean_and_the_stated_noise(options, spread):
    game = FairZeroSumGame([[-2, 1.5], [8, 4]], **options)
    trace = play(game, [Fixed([0.9, 0.1]), Uniform()], 10_000, runs=16, keep="trace").trace
    row, column = (trace.query(f"seat == {seat}").reset_index() for seat in range(2))
    np.testing.assert_allclose(row["reward"], (row["earned"] + 2) / 10, atol=1e-15)
    np.testing.assert_array_equal(column["earned"], -row["earned"])
    np.testing.assert_array_equal(column["reward"], 1 - row["reward"])
    for cell, earned in row["earned"].groupby([row["action"], column["action"]]):
        deviation = spread(game.payoffs[cell]) if callable(spread) else spread
        assert earned.mean() == pytest.approx(game.payoffs[cell], abs=4 * deviation / np.sqrt(len(earned)))
        assert earned.std() == pytest.approx(deviation, rel=0.03)


def test_equilibrium_play_is_unexploitable():
    for players in ([Fixed(GAME.solve().free_row), Fixed(GAME.solve().column)], [Equilibrium()] * 2):
        assert np.abs(play(GAME, players, 10**5).metrics["exploitability"]).max() < 1e-9


@pytest.mark.parametrize("seat", [0, 1])
def test_against_a_best_response_regret_is_exploitability(seat):
    result = play(GAME, [agents.TsallisINF(), BestResponse()][:: 1 - 2 * seat], 2000, runs=4)
    np.testing.assert_allclose(result.values("regret", seat), result.values("exploitability", seat), atol=1e-9)
    assert result.values("regret", seat)[:, -1].min() > 1


def test_informed_hedge_is_its_formula():
    ours, theirs = (play(GAME, [Uniform(), hedge], 300) for hedge in (InformedHedge(), plain.InformedHedge()))
    np.testing.assert_allclose(ours.strategies[1], theirs.strategies[1], atol=1e-12)


def test_replay_plays_names_or_indices():
    for recording in (["paper", "rock", "scissors", "rock"], [1, 0, 2, 0]):
        trace = play(GAME, [Uniform(), Replay(recording)], 3, keep="trace").trace
        assert trace.query("seat == 1")["action"].tolist() == [1, 0, 2]


@pytest.mark.parametrize("name", ["fair_etc", "fair_ucb", "exp3_ix", "tsallis_inf", "uniform", "best_response"])
def test_informed_hedge_holds_every_run_above_its_bound(name):
    result = play(GAME, [name, InformedHedge()], 10_000, runs=64)
    assert (result.values("realised_regret") >= -np.sqrt(result.rounds * np.log(3))).all()


def test_regret_matches_a_loop_that_shares_no_code():
    rng = np.random.default_rng(0)
    theirs = [plain.loop(GAME, [plain.Exp3IX(), plain.InformedHedge()], 300, rng)[0] for _ in range(100)]
    ours = play(GAME, [agents.Exp3IX(), InformedHedge()], 300, runs=4096).regret[:, -1, 0]
    assert np.mean(theirs) == pytest.approx(ours.mean(), abs=4 * ours.std() / 10)
