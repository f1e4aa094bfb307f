import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.optimize import linprog

from fair_envs import FairZeroSumGame, Feedback, Seat, agents, load_game, load_learner, play
from fair_envs.opponents import BestResponse, Equilibrium, Fixed, Uniform

FLOORS = [0.2, 0.0, 0.1], [0.05, 0.3]
GAME = FairZeroSumGame([[0.9, 0.2], [0.3, 0.6], [0.1, 0.0]], floors=FLOORS)


def direct_value(payoffs, f, h):
    """max over p >= f of p'Ah + (1 - sum h) min_j (p'A)_j, with no use of the fair matrix."""
    m, n = payoffs.shape
    below_every_column, summing_to_one = (np.c_[-payoffs.T, np.ones(n)], np.zeros(n)), ([[1] * m + [0]], [1])
    bounds = [(least, None) for least in [*f, None]]
    return -linprog(-np.append(payoffs @ h, 1 - sum(h)), *below_every_column, *summing_to_one, bounds).fun


@settings(max_examples=150)
@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 10**6), st.sampled_from([0, 0.4, 0.999]))
def test_the_value_matches_a_direct_linear_program(m, n, seed, beta):
    rng = np.random.default_rng(seed)
    payoffs = rng.normal(size=(m, n)) if seed % 2 else 1.0 * rng.integers(3, size=(m, n))
    f, h = rng.random() * rng.dirichlet(np.ones(m)) * (rng.random(m) < 0.7), beta * rng.dirichlet(np.ones(n))
    game = FairZeroSumGame(payoffs, floors=(f, h))
    solution = game.solve()
    assert solution.value == pytest.approx(direct_value(payoffs, f, h), abs=1e-6)
    assert solution.price_of_fairness == pytest.approx(direct_value(payoffs, 0 * f, 0 * h) - solution.value, abs=1e-6)
    assert solution.dual_price == pytest.approx(solution.price_of_fairness, abs=1e-9)
    assert solution.price_bounds[0] - 1e-9 <= solution.price_of_fairness <= solution.price_bounds[1] + 1e-9
    assert solution.row @ payoffs @ solution.column == pytest.approx(solution.value, abs=1e-9)
    assert game.dual_value(solution.column) == pytest.approx(solution.value, abs=1e-9)
    assert (solution.row >= f).all() and (solution.column >= h).all()


def test_alpha_is_short_for_even_floors_on_the_rows():
    short = load_game("biased_rps", alpha=0.75)
    long = short.replace(floors=([0.25] * 3, None))
    assert (long.alpha, long.floor, long.replace(alpha=0.75)) == (None, 0.25, short)
    first, second = (play(game, ["fair_ucb", "exp3_ix"], 500) for game in (short, long))
    np.testing.assert_array_equal(first.regret, second.regret)


def test_the_game_applies_both_seats_floors():
    result = play(GAME, [Fixed([0, 1, 0]), Fixed([1, 0])], 10_000, runs=16, keep="trace")
    p, q = np.array([0.2, 0.7, 0.1]), np.array([0.7, 0.3])
    for seat, shares, expected in ((0, result.row_share, p), (1, result.column_share, q)):
        np.testing.assert_allclose(result.strategies[seat][0, -1], expected)
        np.testing.assert_allclose(shares[:, -1].mean(axis=0), expected, atol=0.004)
    np.testing.assert_allclose(result.values("mean_payoff"), p @ GAME.payoffs @ q)
    assert result.trace.query("seat == 0")["earned"].mean() == pytest.approx(p @ GAME.payoffs @ q, abs=0.004)
    np.testing.assert_array_equal(result.metrics["floor_margin"], 0)
    assert "floors [0.2 0 0.1] and [0.05 0.3]" in str(result)


@pytest.mark.parametrize("name", ["anchored_matching", "fair_ucb", "fair_etc", "exp3_ix", "tsallis_inf"])
def test_no_strategy_is_ever_under_a_floor(name):
    result = play(GAME, name, 300, runs=2, checkpoints=range(1, 301))
    assert all((played >= floors).all() for played, floors in zip(result.strategies, FLOORS, strict=True))
    assert (result.metrics["floor_margin"] >= 0).all()


def test_equilibrium_play_is_unexploitable():
    solution = GAME.solve()
    for players in ([Fixed(solution.free_row), Fixed(solution.free_column)], [Equilibrium()] * 2):
        assert play(GAME, players, 1000).metrics["exploitability"].max() < 1e-9


@pytest.mark.parametrize("seat", [0, 1])
def test_fair_ucb_solves_its_estimate_under_both_floors(seat):
    agent, game = agents.FairUCB(growth=1), GAME.replace(floors=([0.1, 0.0, 0.1], [0.05, 0.1]))
    agent.start(game.seat(seat))
    for t, cell in enumerate(list(np.ndindex(3, 2)) * 200, 1):
        reward = abs(seat - game.payoffs[cell]) / 2  # so that no bound is capped, and all move up alike
        agent.update(Feedback(t=t, action=cell[seat], reward=reward, opponent_actions=[cell[1 - seat]]))
    np.testing.assert_allclose(agent.strategy(), [game.solve().free_row, game.solve().free_column][seat], atol=1e-9)


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("name", ["fair_ucb", "exp3_ix", "tsallis_inf"])
def test_bounds_that_are_drawn_hold(name, seat):
    result = play(GAME, [name, BestResponse()][:: 1 - 2 * seat], 10**5, runs=2)
    assert (result.values(seat=seat).mean(axis=0) <= result.bound(seat=seat).values).all()


def test_fair_etc_has_a_bound_only_where_it_explores_evenly():
    def has_bound(floors):
        return play(GAME.replace(floors=floors), "fair_etc", 10).bound() is not None

    assert has_bound(([0.1] * 3, None))
    assert not has_bound((FLOORS[0], None)) and not has_bound(([0.1] * 3, [0.1] * 2))


def test_a_live_learner_keeps_its_floors_through_a_file(tmp_path):
    for seat, floors in ((Seat(actions=3, floors=FLOORS[0]), FLOORS[0]), (GAME.seat(1), FLOORS[1])):
        agents.TsallisINF().learner(seat).save(tmp_path / "saved")
        learner = load_learner(tmp_path / "saved")
        for _ in range(2000):
            learner.observe(reward=float(learner.act() == 0))
        np.testing.assert_allclose(learner.strategy[1:], floors[1:], atol=0.01)
        assert (learner.strategy >= floors).all()


def test_an_environment_takes_floors():
    env = gym.make("FairZeroSum-v0", floors=(None, [0, 0, 1]), opponent=Uniform())
    env.reset(seed=0)
    assert all(env.step(1)[0][-1] == 1 for _ in range(30))


@pytest.mark.parametrize("ending", ["json", "nfg", "csv"])
def test_files_keep_floors_and_the_range(ending, tmp_path):
    for floors in (FLOORS, (None, FLOORS[1])):
        game = GAME.replace(floors=floors, payoff_range=(-1, 2), name="game")
        game.save(tmp_path / f"game.{ending}")
        assert load_game(tmp_path / f"game.{ending}") == game == pickle.loads(pickle.dumps(game))


@pytest.mark.parametrize(
    ("floors", "message"),
    [
        (([0.5, 0.3, 0.3], None), r"floors\[0\] sums to 1.1"),
        ((None, [1e308, 1e308]), r"floors\[1\] sums to inf"),
        ((None, [0.5, -0.1]), r"floors\[1\]\[1\] is -0.1"),
        (([0.1, 0.1], None), "each of the seat's 3 actions, not 2"),
        (([0.1, np.nan, 0], None), "finite"),
        ([0.1, 0.1], "for each of 2 seats"),
        (0.4, "3 actions cannot each have a floor of 0.4"),
        ((0.1, 0.1, 0.1), "for each of 2 seats"),
        ({"3": 0.1}, "unknown action '3'"),
    ],
)
def test_bad_floors_name_their_cause(floors, message):
    with pytest.raises(ValueError, match=message):
        GAME.replace(floors=floors)


def test_floors_may_sum_to_one_and_exclude_alpha():
    game = FairZeroSumGame(np.eye(10), floors=([0.1] * 10, [0.1 + 1e-17] * 10))
    assert play(game, "exp3_ix", 10).regret[0, -1, 0] == pytest.approx(0, abs=1e-12)
    for make in (GAME.replace, lambda **options: Seat(shape=(3, 2), **options)):
        with pytest.raises(ValueError, match="not both"):
            make(alpha=0.2, floors=FLOORS)


def test_the_price_is_drawn_under_its_bound():
    curve, _, bound = load_game("one_good_row").plot_price(Figure().subplots(), points=5).lines
    np.testing.assert_allclose([curve.get_ydata(), bound.get_ydata()], [0.75 * np.linspace(0, 1, 5)] * 2)
    curve, own, bound = GAME.plot_price(Figure().subplots(), points=11).lines
    assert (curve.get_ydata() <= bound.get_ydata() + 1e-12).all()
    assert curve.get_ydata()[3] == pytest.approx(own.get_ydata()[0])


def test_the_bound_does_not_flatten_the_price():
    ax = load_game("biased_rps").plot_price(Figure().subplots(), points=5)
    price, bound = (ax.lines[index].get_ydata().max() for index in (0, -1))
    assert price < ax.get_ylim()[1] < 2 * price < bound


@pytest.mark.parametrize(
    ("given", "floors"),
    [
        (0.02, ((0.02,) * 3, None)),
        ("2%", ((0.02,) * 3, None)),
        ((0.02, 0.1), ((0.02,) * 3, (0.1, 0.1))),
        ((None, 0.1), (None, (0.1, 0.1))),
        ({"Jund": 0.1}, ((0, 0.1, 0), None)),
        (({"Jund": 0.1}, {"y": "5%"}), ((0, 0.1, 0), (0, 0.05))),
        ((pd.Series({"Zoo": 0.3, "Tron": 0.1, "Jund": 0.2}), None), ((0.1, 0.2, 0.3), None)),
    ],
)
def test_floors_by_name_or_for_every_action(given, floors):
    assert GAME.replace(action_names=[["Tron", "Jund", "Zoo"], ["x", "y"]], floors=given).floors == floors


def test_a_pinned_range_keeps_regret_in_step_with_the_payoffs():
    payoffs = 0.9 + 0.1 * load_game("biased_rps").payoffs
    games = [FairZeroSumGame(factor * payoffs, payoff_range=(0, 2)) for factor in (1, 1.001)]
    first, second = (play(game, ["exp3_ix", "best_response"], 2000, 32).values()[:, -1].mean() for game in games)
    assert second == pytest.approx(first, rel=0.05)
    assert "range 0 to 2" in str(games[0]) and "range 0.9009 to 1.001" in str(FairZeroSumGame(1.001 * payoffs))
    with pytest.raises(ValueError, match="hold every payoff"):
        FairZeroSumGame(payoffs, payoff_range=(0, 0.5))


def test_a_data_frames_labels_name_the_actions():
    frame = pd.DataFrame(np.eye(2), index=["left", "right"], columns=["dive", "stay"])
    assert FairZeroSumGame(frame).action_names == (("left", "right"), ("dive", "stay"))
