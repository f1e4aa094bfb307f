"""The game, its named instances and its metrics, against enumeration and the identities between them."""

import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fair_envs import FullInformationGame, load_game, play
from fair_envs.opponents import BestResponse, Fixed, InformedHedge, Replay

seeds = st.integers(0, 10**6)
shapes = st.lists(st.integers(1, 4), min_size=1, max_size=5)
learners = st.sampled_from(["hedge", "optimistic_hedge", "regret_matching_plus", "fictitious_play", "exp3_ix"])


def random_game(shape, seed, size=1):
    return FullInformationGame(size * np.random.default_rng(seed).uniform(-1, 1, (len(shape), *shape)))


def enumerated_values(game, strategies, seat):
    values = np.zeros(game.shape[seat])
    for profile in np.ndindex(game.shape):
        chance = np.prod([strategies[other][a] for other, a in enumerate(profile) if other != seat])
        values[profile[seat]] += chance * game.payoffs[seat][profile]
    return values


@given(shapes, seeds)
def test_values_and_nash_conv_match_enumeration(shape, seed):
    game, rng = random_game(shape, seed, 7), np.random.default_rng(seed)
    strategies = [rng.dirichlet(np.ones(count)) for count in shape]
    values = [enumerated_values(game, strategies, seat) for seat in range(len(shape))]
    earned = np.array([x @ v for x, v in zip(strategies, values, strict=True)])
    gains = [v.max() for v in values] - earned
    np.testing.assert_allclose(np.hstack(game.action_values(strategies)), np.hstack(values), atol=1e-12)
    np.testing.assert_allclose(game.expected_payoffs(strategies), earned, atol=1e-12)
    assert game.nash_conv(strategies) == pytest.approx(gains.sum(), abs=1e-11)
    result = play(game, [Fixed(x) for x in strategies], 10)
    expected = {"regret": 10 * gains, "mean_payoff": earned, "welfare": earned.sum(), "nash_conv": gains.sum()}
    for metric, value in expected.items():
        np.testing.assert_allclose(result.metrics[metric][0, -1], value, atol=1e-10)


@given(shapes, seeds, st.lists(learners, min_size=5, max_size=5), st.sampled_from([1, 40]), st.integers(1, 60))
def test_regret_and_the_equilibrium_gaps_agree(shape, seed, names, size, rounds):
    game = random_game(shape, seed, size)
    options = {"checkpoints": range(1, rounds), "keep": "joint", "metrics": "swap_regret"}
    result = play(game, names[: len(shape)], rounds, **options)
    last, joint = {name: values[0, -1] for name, values in result.metrics.items()}, result.joint[0]
    for ours, exact in [
        (max(0, last["regret"].max()) / rounds, game.cce_gap(joint)),
        (last["cce_gap"], game.cce_gap(joint)),
        (last["swap_regret"].max() / rounds, game.ce_gap(joint)),
        (last["ce_gap"], game.ce_gap(joint)),
        (last["welfare"], (game.payoffs * joint).sum()),
        (last["nash_conv"], game.nash_conv([x[0, -1] for x in result.strategies])),
        (last["average_nash_conv"], game.nash_conv([x[0].mean(axis=0) for x in result.strategies])),
        (result.metrics["peak_regret"], np.maximum.accumulate(result.regret, axis=1)),
    ]:
        np.testing.assert_allclose(ours, exact, rtol=0, atol=1e-10)
    assert (result.metrics["swap_regret"] >= np.maximum(0, result.regret) - 1e-10).all()


@given(st.integers(1, 6), st.integers(1, 6), seeds, learners, learners)
def test_in_zero_sum_games_the_averages_nash_conv_is_the_mean_regret(rows, columns, seed, first, second):
    result = play(load_game("random_zero_sum", actions=[rows, columns], seed=seed), [first, second], 300)
    np.testing.assert_allclose(result.values("average_nash_conv"), result.regret.sum(2) / result.rounds, atol=1e-12)


def test_peak_regret_sees_the_rounds_between_checkpoints():
    result = play("pennies", [Replay([0, 0, 0, 1, 1, 1]), Replay([1, 1, 1, 1, 1, 1])], 6, checkpoints=[])
    assert result.values("peak_regret").item() == 6
    result = play("pennies", [Replay([0] * 6), Replay([1, 1, 1, 0, 0, 0])], 6, checkpoints=[])
    assert (result.values("peak_regret").item(), result.values().item()) == (6, 0)


def test_gaps_tell_the_textbook_equilibria_apart():
    chicken, traffic_light = load_game("chicken"), np.array([[1, 1], [1, 0]]) / 3
    assert chicken.ce_gap(traffic_light) == chicken.cce_gap(traffic_light) == 0
    assert chicken.ce_gap([[1, 0], [0, 0]]) == 1
    matrix = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    rps = FullInformationGame([matrix, -matrix])
    assert rps.cce_gap(np.eye(3) / 3) == 0 and rps.ce_gap(np.eye(3) / 3) == pytest.approx(1)


@pytest.mark.parametrize(
    "name, equilibrium, payoffs",
    [
        ("pennies", [[0.5, 0.5]] * 2, [0, 0]),
        ("tilted_pennies", [[0.5, 0.5], [1 / 3, 2 / 3]], [0, 0]),
        ("shapley", [[1 / 3] * 3] * 2, [-1 / 3] * 2),
        ("tilted_shapley", [[1 / 3] * 3, [0.3, 0.4, 0.3]], [-0.4, -1 / 3]),
        ("jordan", [[0.5, 0.5]] * 3, [0, 0, 0]),
        ("tilted_jordan", [[0.5, 0.5], [4 / 7, 3 / 7], [0.5, 0.5]], [-1 / 7, 0, 0]),
        ("prisoners_dilemma", [[0, 1]] * 2, [1, 1]),
        ("stag_hunt", [[0.75, 0.25]] * 2, [3, 3]),
        ("chicken", [[2 / 3, 1 / 3]] * 2, [14 / 3] * 2),
        ("battle_of_the_sexes", [[0.6, 0.4], [0.4, 0.6]], [1.2, 1.2]),
        ("public_goods", [[1, 0]] * 3, [1, 1, 1]),
        ("cournot", [np.eye(7)[3]] * 2, [9, 9]),
    ],
)
def test_named_games_have_their_known_equilibria(name, equilibrium, payoffs):
    game = load_game(name)
    assert game.nash_conv(equilibrium) == pytest.approx(0, abs=1e-12)
    assert game.expected_payoffs(equilibrium) == pytest.approx(payoffs)


def test_blotto_lists_every_split_once_and_pays_for_the_most_fields():
    game = load_game("blotto", soldiers=6)
    splits = {"-".join(map(str, split)) for split in itertools.product(range(7), repeat=3) if sum(split) == 6}
    assert sorted(game.action_names[0]) == sorted(splits)
    even, heaped, wedge = map(game.action_names[0].index, ("2-2-2", "6-0-0", "3-3-0"))
    assert game.payoffs[0][even, [even, heaped, wedge]].tolist() == [0, 1, -1]
    np.testing.assert_array_equal(game.payoffs[1], game.payoffs[0].T)


def test_random_games_are_seeded_and_of_their_kind():
    for name in ("random_general_sum", "random_zero_sum", "random_potential"):
        assert load_game(name, seed=1) == load_game(name, seed=1) != load_game(name, seed=2)
    np.testing.assert_allclose(load_game("random_zero_sum", players=4).payoffs.sum(axis=0), 0, atol=1e-15)
    payoffs = load_game("random_potential", actions=[2, 3, 4]).payoffs
    for i, j in itertools.combinations(range(3), 2):  # Monderer and Shapley's test: every four-cycle sums to 0
        np.testing.assert_allclose(np.diff(np.diff(payoffs[i] - payoffs[j], axis=i), axis=j), 0, atol=1e-15)


def test_bandit_learners_see_the_sampled_payoff_and_learn_from_it():
    game = load_game("random_general_sum", actions=[3, 2, 4], seed=2)
    trace = play(game, ["exp3_ix", "hood", "tsallis_inf"], 200, keep="trace").trace
    actions, rewards = (trace[column].to_numpy().reshape(200, 3).T for column in ("action", "reward"))
    np.testing.assert_array_equal(rewards, game.payoffs[:, *actions])
    result = play("prisoners_dilemma", ["exp3_ix", "hedge"], 20_000, runs=32, metrics="realised_regret")
    regret, realised = (result.values(metric)[:, -1] for metric in ("regret", "realised_regret"))
    assert 0 < regret.mean() < 20_000 / 20
    assert 0 < abs((realised - regret).mean()) < 4 * (realised - regret).std() / 32**0.5


def test_informed_opponents_get_the_right_seats_payoffs():
    game, x, y = random_game((2, 4, 3), 5), [0.3, 0.7], [0.2, 0.1, 0.7]
    reply = play(game, [Fixed(x), BestResponse(), Fixed(y)], 1).strategies[1][0, 0]
    assert reply[enumerated_values(game, [x, None, y], 1).argmax()] == 1
    second = play(game, [Replay([1, 1]), InformedHedge(), Replay([2, 2])], 2).strategies[1][0, 1]
    weights = np.exp(np.sqrt(np.log(4) / 2) * game.payoffs[1][1, :, 2])
    np.testing.assert_allclose(second, weights / weights.sum())


@pytest.mark.parametrize(
    "make",
    [
        lambda: load_game("random_general_sum", players=12, actions=10),
        lambda: load_game("public_goods", players=12, actions=10).payoffs,
        lambda: FullInformationGame(np.broadcast_to(0.0, (12,) + (10,) * 12)),
        lambda: FullInformationGame([np.broadcast_to(0.0, (10,) * 12)] * 12),
    ],
)
def test_a_table_too_large_for_memory_is_refused_before_it_is_built(make):
    load_game("pennies")
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"12,000,000,000,000 entries \(96,000,000 MB\).*limit is 100,000,000"):
        make()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**7


@pytest.mark.parametrize(
    "mistake, message",
    [
        (lambda: FullInformationGame(np.eye(2)), r"pass \[A, -A\]"),
        (lambda: FullInformationGame(np.zeros((3, 2, 2))), "shape"),
        (lambda: FullInformationGame([[[0, np.nan]], [[0, 0]]]), "nan"),
        (lambda: load_game("blotto", soldiers=1000, fields=50), "limit"),
        (lambda: load_game("random_general_sum", players=3, actions=[2, 2]), "2 counts"),
        (lambda: load_game("pennies").nash_conv([[1, 0], [1, 0, 0]]), "lengths"),
        (lambda: load_game("pennies").cce_gap(np.ones((2, 2))), "sum to 1"),
        (lambda: load_game("pennies").ce_gap(np.ones(4) / 4), "shape"),
    ],
)
def test_mistakes_name_their_cause(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
