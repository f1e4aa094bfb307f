"""Structured games against their dense tables, which other code builds, and against closed forms with many players."""

import copy
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import parallel_api_test
from scipy import stats

from fair_envs import CongestionGame, FullInformationGame, PolymatrixGame, full_information_v0, load_game, play
from fair_envs.games.full_information import AggregativeGame, AuctionGame
from fair_envs.games.full_information.auction import FORMATS
from fair_envs.opponents import Fixed

NAMED = ["random_polymatrix", "braess", "cournot", "auction"]


def polymatrix(shape, rng):
    pairs = [(i, j) for i in range(len(shape)) for j in range(len(shape)) if i != j]
    kept = [(i, j) for i, j in pairs if j == i + 1 or rng.random() < 0.4]
    return PolymatrixGame({(i, j): rng.normal(1, 3, (shape[i], shape[j])) for i, j in kept})


def congestion(shape, rng):
    kinds = {count: [np.flatnonzero(rng.random(4) < 0.5) for _ in range(count)] for count in shape}
    return CongestionGame([kinds[count] for count in shape], rng.normal(1, 2, (4, len(shape))))


def aggregative(shape, rng):
    count, actions = len(shape), shape[0]
    return AggregativeGame(count, *rng.normal(size=(2, actions)), rng.normal(size=count * (actions - 1) + 1))


def auction(shape, rng):
    return AuctionGame(rng.uniform(-1, 5, len(shape)), np.sort(rng.uniform(-1, 4, shape[0])), rng.choice(FORMATS))


KINDS = [polymatrix, congestion, aggregative, auction]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(st.lists(st.integers(1, 4), min_size=2, max_size=5), st.integers(0, 10**6))
def test_a_structured_game_plays_as_its_table_does(kind, shape, seed):
    rng = np.random.default_rng(seed)
    game = kind(shape, rng)
    dense = FullInformationGame(game.payoffs)
    strategies = [rng.dirichlet(np.ones(count)) for count in game.shape]
    np.testing.assert_allclose(*(np.hstack(each.action_values(strategies)) for each in (game, dense)), atol=1e-12)
    players = rng.permutation(["optimistic_hedge", "exp3_ix", "informed_hedge", "hedge", "hedge"])[
        : len(shape)
    ].tolist()
    options = {"metrics": ["swap_regret", "realised_regret"], "seed": seed}
    ours, theirs = (play(each, players, 50, **options).metrics for each in (game, dense))
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=1e-9, err_msg=name)


@pytest.mark.parametrize("kind", KINDS)
def test_a_best_response_sees_the_strategies_of_the_same_round(kind):
    game = kind([3, 3, 3], np.random.default_rng(5))
    result = play(game, ["hedge", "best_response", "optimistic_hedge"], 20, checkpoints=range(1, 20))
    for t in range(20):
        strategies = [x[0, t] for x in result.strategies]
        values = game.action_values(strategies)[1]
        assert strategies[1] @ values == pytest.approx(values.max(), abs=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_has_the_same_bits_alone_and_among_other_games(kind):
    first = kind([3, 3, 3], np.random.default_rng(1))
    games = [first.replace(payoff_range=(-50, 50 + run)) for run in range(5)]
    together, alone = play(games, "exp3_ix", 200), play(games[3], "exp3_ix", 200, first_run=3)
    np.testing.assert_array_equal(together.regret[3], alone.regret[0])


def test_the_tables_of_small_named_games():
    assert load_game("cournot", players=3).payoffs[:, 1, 2, 4].tolist() == [2, 4, 8]
    assert load_game("public_goods", actions=3).payoffs[:, 0, 1, 2] == pytest.approx([1.8, 1.3, 0.8])
    assert load_game("braess").payoffs[:, 0, 0, 1, 2].tolist() == [-1.75, -1.75, -1.5, -1.25]
    paid = {"first_price": [0, 0.5, 1], "second price": [0, 0.5, 1], "all-pay": [-1, -0.5, 0]}
    for format, payoffs in paid.items():
        assert load_game("auction", values=[1, 3, 4], actions=5, format=format).payoffs[:, 1, 2, 2].tolist() == payoffs
    assert load_game("auction", values=[1, 3, 4], actions=5, format="second_price").payoffs[2, 0, 1, 4] == 3


def test_a_hundred_firms_against_the_binomial_law():
    x = stats.binom.pmf(range(7), 6, 0.3)
    others = np.arange(99 * 6 + 1)
    exact = [a * (stats.binom.pmf(others, 99 * 6, 0.3) @ np.maximum(0, 185 - a - others) - 1) for a in range(7)]
    np.testing.assert_allclose(
        load_game("cournot", players=100, demand=185).action_values([x] * 100), [exact] * 100, atol=1e-11
    )


def test_a_hundred_unequal_drivers_against_the_second_moment():
    p = np.random.default_rng(0).uniform(size=100) ** 8
    game = CongestionGame([[[0], []]] * 100, [np.arange(100) ** 2])
    exact = (p.sum() - p) ** 2 + (p * (1 - p)).sum() - p * (1 - p)
    np.testing.assert_allclose(game.action_values(np.c_[p, 1 - p]), np.c_[-exact, 0 * p], atol=1e-11)


def test_a_hundred_bidders_against_the_symmetric_formula():
    x = np.array([0.9, 0.08, 0.015, 0.005])
    game, upto = load_game("auction", players=100, actions=4), np.cumsum(x)
    wins = (upto**100 - (upto - x) ** 100) / (100 * x)
    np.testing.assert_allclose(game.action_values([x] * 100), wins * (game.values[:, None] - game.bids), atol=1e-13)


def test_a_thousand_players_on_a_graph():
    game = load_game("random_polymatrix", players=1000)
    x, values = np.random.default_rng(0).dirichlet(np.ones(3), 1000), np.zeros((1000, 3))
    for (i, j), matrix in game.edges.items():
        values[i] += matrix @ x[j]
    regret = play(game, [Fixed(each) for each in x], 10, checkpoints=[]).regret[0, -1]
    np.testing.assert_allclose(regret, 10 * (values.max(axis=1) - (x * values).sum(axis=1)), atol=1e-12)
    assert str(game) == "random_polymatrix(players=1000) (1,000 players, 3 actions each)"
    with pytest.raises(ValueError, match=r"about 10\^480 entries"):
        _ = game.payoffs


def test_a_congestion_games_range_is_exact_for_like_players_and_else_holds_every_payoff():
    assert "range -2 to -1.01" in str(load_game("braess", players=100))
    ring = CongestionGame([[[e], [(e + 1) % 40]] for e in range(40)], [[2, 3 + e] for e in range(40)])
    assert "range -42 to -2" in str(ring)


@pytest.mark.parametrize("name", NAMED)
def test_files_copies_and_changes_keep_the_game(name, tmp_path):
    game = load_game(name, players=3, noise=0.5, payoff_range=(-100, 100))
    game.save(tmp_path / "game.json")
    assert load_game(tmp_path / "game.json") == pickle.loads(pickle.dumps(game)) == copy.deepcopy(game) == game
    assert game.replace(noise=0) != game
    game.save(tmp_path / "game.nfg")
    np.testing.assert_array_equal(load_game(tmp_path / "game.nfg").payoffs, game.payoffs)


@pytest.mark.parametrize("name", NAMED)
def test_environments_pay_the_tables_payoffs(name):
    env = full_information_v0.parallel_env(game=(game := load_game(name, players=3)), actions="discrete", horizon=5)
    parallel_api_test(env)
    env.reset(seed=0)
    rewards = env.step(dict(zip(env.agents, [0, 2, 1], strict=True)))[1]
    assert list(rewards.values()) == pytest.approx(game.payoffs[:, 0, 2, 1], abs=1e-14)
    single = gym.make("FullInformation-v0", game=name, players=40)
    single.reset(seed=0)
    assert single.step(single.action_space.sample())[0] in single.observation_space


@pytest.mark.parametrize(
    "mistake, message",
    [
        (lambda: PolymatrixGame({}), "one or more pairs"),
        (lambda: PolymatrixGame({0: np.eye(2)}), "pairs of players"),
        (lambda: PolymatrixGame({(0, 0): np.eye(2)}), "to itself"),
        (lambda: PolymatrixGame([[0, 1, np.eye(2)]] * 2), "twice"),
        (lambda: PolymatrixGame({(1, 2): np.eye(2)}), "player 0 is in no edge"),
        (lambda: PolymatrixGame({(0, 10**9): np.eye(2)}), "limit"),
        (lambda: PolymatrixGame({(0, 1): np.ones((2, 3)), (1, 0): np.ones((2, 3))}), "player 1 has 3 actions"),
        (lambda: PolymatrixGame({(0, 1): [[math.nan]]}), r"edges\[0, 1\]\[0, 0\] is nan"),
        (lambda: PolymatrixGame({(0, 1): [[1e308]], (0, 2): [[1e308]]}), "more than a float"),
        (lambda: CongestionGame([[0, 1]], [[1], [1]]), r"routes\[0\]\[0\] must be a list"),
        (lambda: CongestionGame([[]], [[1]]), "not empty"),
        (lambda: CongestionGame([[[1]]], [[1]]), "uses resource 1"),
        (lambda: CongestionGame([[[0, 0]]], [[1]]), "twice"),
        (lambda: CongestionGame([[[0]]] * 3, [[1, 2]]), "has 2 entries, and needs 3"),
        (lambda: AggregativeGame(3, [0, 1], [1, 1], [0, 1]), "outcome must have 4"),
        (lambda: AuctionGame([1, 1], [1, 0]), "rise"),
        (lambda: load_game("auction", format="dutch"), "first_price"),
        (lambda: load_game("auction", players=3, values=[1, 2]), "2 bidders"),
        (lambda: load_game("cournot", actions=10**12), "limit"),
        (lambda: load_game("random_polymatrix", players=5000, degree=5000), "limit"),
        (lambda: load_game("cournot", payoff_range=(0, 1)), "hold every payoff"),
    ],
)
def test_mistakes_name_their_cause(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
