import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linprog

from fair_envs import FairZeroSumGame, load_game
from fair_envs.games import minimax

CASES = json.loads((Path(__file__).parents[1] / "data" / "fair_zero_sum.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_reference_values(case):
    solution = FairZeroSumGame(case["matrix"], case["alpha"]).solve()
    assert solution.value == pytest.approx(case["fair_value"], abs=1e-8)
    assert solution.unconstrained_value == pytest.approx(case["value"], abs=1e-8)
    assert solution.price_of_fairness == pytest.approx(case["price_of_fairness"], abs=1e-8)
    assert (solution.row @ case["matrix"]).min() == pytest.approx(case["fair_value"], abs=1e-8)
    if case["fair_strategy_unique"]:
        np.testing.assert_allclose(solution.row, case["fair_row_strategy"], atol=1e-8)


@st.composite
def awkward_games(draw):
    shape = draw(st.integers(1, 6)), draw(st.integers(1, 6))
    ties, nearly = st.sampled_from([0.0, 0.5, 1.0]), st.sampled_from([0.0, 1e-9, 1e-12, 0.5, 0.5 + 1e-10, 1.0])
    matrix = draw(arrays(float, shape, elements=draw(st.sampled_from([st.floats(0, 1), ties, nearly, st.just(0.25)]))))
    matrix = np.vstack([matrix, matrix[: draw(st.integers(0, 2))]])
    factor, shift = draw(st.sampled_from([(1, 0), (1, 1e6), (1e6, 0), (-7, 3), (1e-9, 0)]))
    return FairZeroSumGame(factor * matrix + shift, draw(st.sampled_from([0, 1]) | st.floats(0, 1)))


@settings(max_examples=600)
@given(awkward_games())
def test_duality_floor_and_price(game):
    solution, payoffs, alpha, m = game.solve(), game.payoffs, game.alpha, game.shape[0]
    guaranteed = (solution.row @ payoffs).min()
    conceded = (1 - alpha) * (payoffs @ solution.column).max() + alpha * payoffs.mean(axis=0) @ solution.column
    assert conceded - guaranteed < 1e-8
    assert solution.value == pytest.approx(guaranteed, abs=1e-8)
    assert game.dual_value(solution.column) == pytest.approx(conceded, abs=1e-8)
    assert solution.row.min() >= alpha / m - 1e-15
    for strategy in (solution.row, solution.free_row, solution.column):
        assert strategy.min() >= 0
        assert strategy.sum() == pytest.approx(1, abs=1e-12)
    assert 0 <= solution.price_of_fairness <= alpha * (1 - 1 / m) * np.ptp(payoffs) + 1e-8
    assert solution.dual_price == pytest.approx(solution.price_of_fairness, abs=1e-8)
    assert solution.price_bounds[0] - 1e-8 <= solution.price_of_fairness <= solution.price_bounds[1] + 1e-8


@pytest.mark.parametrize(("shape", "levels"), [((60, 45), None), ((40, 70), 2), ((120, 120), 3)])
def test_large_games_agree_with_the_floor_written_as_an_lp(shape, levels):
    rng, (m, n) = np.random.default_rng(1), shape
    payoffs = rng.integers(levels, size=shape) if levels else rng.normal(size=shape)
    constraints = {"A_ub": np.c_[-payoffs.T, np.ones(n)], "b_ub": np.zeros(n), "A_eq": [[1] * m + [0]], "b_eq": [1]}
    answer = linprog([0] * m + [-1], **constraints, bounds=[(0.4 / m, None)] * m + [(None, None)])
    assert FairZeroSumGame(payoffs, 0.4).solve().value == pytest.approx(-answer.fun, abs=1e-8)


def test_a_failed_float_solve_is_redone_and_a_failed_retry_raises(monkeypatch):
    large = load_game("random_matrix", rows=30, columns=30)
    expected = large.solve().value
    monkeypatch.setattr(minimax, "compiled", lambda function: lambda *arrays: [a.fill(np.nan) for a in arrays[-2:]])
    monkeypatch.setattr(minimax, "_solve_in_stages", lambda matrix: (np.nan, np.nan))
    assert load_game("biased_rps").solve().value == pytest.approx(157 / 320, abs=1e-15)
    assert large.replace(name="again").solve().value == pytest.approx(expected, abs=1e-9)
    monkeypatch.setattr(minimax, "solve_exactly", lambda matrix: ([1, 0, 0], [1, 0, 0]))
    with pytest.raises(minimax.SolverError, match="duality gap"):
        load_game("biased_rps").solve()


def test_gap_needs_a_strict_saddle():
    # F's second column is 0.7 (0.6, 0.3, 0.4) + 0.13, and its first row is (0.70, 0.55, 0.80).
    assert load_game("vertex").solve().gap == pytest.approx(0.14)
    assert FairZeroSumGame(100 * load_game("vertex").payoffs).solve().gap == pytest.approx(14)
    for game in (load_game("biased_rps"), load_game("vertex", alpha=1), FairZeroSumGame([[0.3, 0.1 + 0.2], [0, 0]])):
        assert game.solve().gap is None


def test_named_games_have_their_stated_prices():
    assert load_game("full_support").solve().price_of_fairness == pytest.approx(0.005)
    assert load_game("one_good_row", rows=5, alpha=0.5).solve().price_of_fairness == pytest.approx(0.4)
    for name in ("rock_paper_scissors", "matching_pennies"):
        assert load_game(name, alpha=1).solve().price_of_fairness == pytest.approx(0, abs=1e-15)


def test_games_are_immutable():
    source = np.eye(2)
    game = FairZeroSumGame(source)
    source[0, 0] = 5
    for each in (game, pickle.loads(pickle.dumps(game))):
        assert each == FairZeroSumGame(np.eye(2)) != FairZeroSumGame(source)
        with pytest.raises(ValueError, match="read-only"):
            each.payoffs[0, 0] = 0
        with pytest.raises(AttributeError, match="immutable"):
            each.alpha = 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"payoffs": [[0, np.nan]]}, r"payoffs\[0, 1\] is nan"),
        ({"payoffs": [[0, 1], [1]]}, r"ragged: payoffs\[1\]"),
        ({"payoffs": [[0, "x"]]}, r"payoffs\[0, 1\] is 'x'"),
        ({"payoffs": [[0, None]]}, "None"),
        ({"payoffs": [0, 1]}, "2 dimensions"),
        ({"payoffs": [[]]}, "empty"),
        ({"payoffs": [[1e308, -1e308]]}, "span"),
        ({"payoffs": np.broadcast_to(0.0, (10**5, 10**5))}, "limit"),
        ({"alpha": 1.01}, "alpha must be from 0 to 1"),
        ({"alpha": np.nan}, "alpha"),
        ({"noise": "gausian"}, "Did you mean 'gaussian'"),
        ({"sigma": 0.2}, "only to noise='gaussian'"),
        ({"action_names": [["a"], ["b", "c"]]}, r"action_names\[0\]"),
    ],
)
def test_bad_games_name_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        FairZeroSumGame(**{"payoffs": np.eye(2)} | arguments)
