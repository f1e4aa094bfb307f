import json
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from fair_envs import GroupwiseGame, agents, load_game, play
from fair_envs.opponents import Fixed, Uniform

LOSSES = [[0, 1], [1, 0], [0.5, 0.25]]
GROUPS = [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
NAMED = ["two_phase", "rare_group", "overlapping_groups", "random_groups", "adaptive_adversary"]


def test_a_ledger_computed_by_hand():
    result = play(GroupwiseGame(LOSSES, GROUPS), Fixed([0.75, 0.25]), checkpoints=[1])
    assert result.group_regret[0].tolist() == [[0.25, 0, 0], [0, 0.9375, 0]]
    assert result.group_size[0].tolist() == [[1, 0, 0], [2, 2, 0]]
    assert result.regret[0, :, 0].tolist() == [0.25, 0.9375]
    assert result.metrics["loss"][0, -1, 0] == 1.4375
    assert result.metrics["external_regret"][0, -1, 0] == 0.1875
    assert result.metrics["mean_payoff"][0, :, 0].tolist() == [-0.25, -1.4375 / 3]


def test_measures_follow_from_the_trace():
    result = play("overlapping_groups", "ada_normal_hedge", 500, keep="trace")
    trace = result.trace
    losses, groups = (1 - trace.filter(like="payoffs_").to_numpy()) / 2, trace.filter(like="groups_").to_numpy()
    suffered = losses[np.arange(500), trace.action]
    assert np.array_equal(trace.earned, -suffered) and np.array_equal(trace.reward, 1 - 2 * suffered)
    assert result.metrics["realised_regret"][0, -1, 0] == pytest.approx((groups.T @ (suffered[:, None] - losses)).max())
    assert np.array_equal(result.group_size[0, -1], groups.sum(axis=0))


def test_regret_can_be_negative():
    game = GroupwiseGame([[0, 1], [1, 0]], [[1, 1, 0], [1, 0, 1]], order="cycle")
    assert play(game, "ada_normal_hedge", 100).group_regret[0, -1, 0] < -40


def test_losses_outside_the_standard_range_are_scored_in_their_own_units():
    plain, scaled = GroupwiseGame(LOSSES, GROUPS), GroupwiseGame(40 * np.array(LOSSES) - 8, GROUPS)
    small, large = (play(game, "ada_normal_hedge", keep="trace") for game in (plain, scaled))
    np.testing.assert_allclose(large.group_regret, 40 * small.group_regret)
    np.testing.assert_allclose(large.bound().values, 40 * small.bound().values)
    np.testing.assert_allclose(large.trace.earned, 40 * small.trace.earned + 8)
    np.testing.assert_allclose(large.metrics["loss"][0, -1], 40 * small.metrics["loss"][0, -1] - 24)
    np.testing.assert_allclose(large.metrics["mean_payoff"], 40 * small.metrics["mean_payoff"] + 8)
    assert str(scaled).endswith("3 groups, range -8 to 32)") and str(plain).endswith("3 groups)")


@pytest.mark.parametrize("option", ["loss_range", "payoff_range"])
def test_a_pinned_range_is_what_agents_see(option):
    game = GroupwiseGame(LOSSES, GROUPS).replace(**{option: (0, 4)})
    seen = play(game, Uniform(), keep="trace").trace.filter(like="payoffs_")
    assert np.array_equal(seen, 1 - np.array(LOSSES) / 2) and str(game).endswith("range 0 to 4)")


def numbered(rows, groups=1):
    """A shuffled game whose loss is the row's number, and whose group 0 holds the odd rows."""
    return GroupwiseGame(np.arange(rows)[:, None], np.outer(np.arange(rows) % 2, np.ones(groups)), order="shuffled")


def rows_played(game, runs, seed=0, rounds=None):
    rounds = rounds or game.max_rounds
    result = play(game, Uniform(), rounds, runs, seed=seed, checkpoints=range(1, rounds + 1), workers=1)
    rows = np.diff(result.metrics["loss"][..., 0], prepend=0).round().astype(int)
    assert np.array_equal(result.group_size[..., 0], np.cumsum(rows % 2, axis=1))
    return rows


@pytest.mark.parametrize("rows", [1, 2, 1023, 1024, 1500])
def test_a_shuffle_plays_every_row_once(rows):
    assert (np.sort(rows_played(numbered(rows), 2)) == np.arange(rows)).all()


def test_a_shuffle_depends_on_seed_and_run_alone():
    orders = rows_played(numbered(50), 20)
    assert len({tuple(order) for order in (*orders, *rows_played(numbered(50), 2, seed=1))}) == 22
    assert np.array_equal(rows_played(numbered(50), 2, rounds=9), orders[:2, :9])
    assert np.array_equal(rows_played(numbered(50, groups=40), 2), orders[:2])


def test_all_orders_are_equally_likely():
    counts = np.unique(rows_played(numbered(4), 12_000), axis=0, return_counts=True)[1]
    assert len(counts) == 24 and scipy.stats.chisquare(counts).pvalue > 0.001


def test_frames_give_their_names_to_results():
    losses = pd.DataFrame(LOSSES, columns=["tree", "net"])
    groups = pd.DataFrame({"young": [True, True, False], "old": [0, 1, 1], "none": pd.array([0, 0, 0], "Int64")})
    game = GroupwiseGame(losses, groups)
    assert game == GroupwiseGame(LOSSES, GROUPS, expert_names=["tree", "net"], group_names=["young", "old", "none"])
    assert game.best_experts() == {"young": "tree", "old": "net", "none": None}
    result = play(game, Uniform(), runs=2)
    assert result.group_regret.shape == (2, len(result.rounds), 3)
    assert {"group_regret[old]", "group_size[none]"} <= set(result.to_frame().metric)
    assert "group_regret[young]" in str(result)


def test_a_game_keeps_its_own_copy():
    losses, groups = np.array(LOSSES), np.array(GROUPS, bool)
    game = GroupwiseGame(losses, groups)
    losses[:], groups[:] = 0, False
    assert game == GroupwiseGame(LOSSES, GROUPS)
    assert not game.losses.flags.writeable and not game.groups.flags.writeable


@pytest.mark.parametrize("order", ["cycle", "phases"])
@pytest.mark.parametrize("rounds", [1, 2, 7, 100])
def test_group_losses_are_those_that_are_played(order, rounds):
    game = GroupwiseGame(LOSSES, GROUPS, order=order)
    trace = play(game, Uniform(), rounds, keep="trace").trace
    expected = trace.filter(like="groups_").to_numpy().T @ (1 - trace.filter(like="payoffs_").to_numpy()) / 2
    np.testing.assert_allclose(game.group_losses(rounds), expected)


@pytest.mark.parametrize("options", [{"groups": 7}, {"groups": 40}])
def test_sampled_rounds_have_the_tables_means(options):
    game = load_game("random_groups", **options)
    result = play(game, Uniform(), 50_000, runs=4)
    totals = game.group_losses(50_000)
    np.testing.assert_allclose(result.group_size[:, -1].mean(axis=0), 50_000 * game.groups.mean(axis=0), atol=300)
    np.testing.assert_allclose(
        result.group_regret[:, -1].mean(axis=0), totals.mean(axis=1) - totals.min(axis=1), atol=300
    )
    assert len(set(result.regret[:, -1, 0])) == 4


def test_the_default_game_has_a_rare_group_with_its_own_best_expert():
    game = load_game("overlapping_groups")
    assert game.groups[:, -1].mean() == 0.02
    assert list(game.best_experts().values()) == ["0", "1", "2", "3"]


def test_random_games_follow_their_seed():
    assert load_game("random_groups", seed=1) == load_game("random_groups", seed=1)
    assert not np.array_equal(load_game("random_groups", seed=1).losses, load_game("random_groups").losses)


def test_the_adversary_hits_the_favoured_experts():
    game = load_game("adaptive_adversary", experts=3)
    for strategy, payoffs in [([0.1, 0.5, 0.4], [1, -1, -1]), ([1 / 3] * 3, [-1, 1, 1])]:
        assert play(game, Fixed(strategy), 1, keep="trace").trace.filter(like="payoffs_").iloc[0].tolist() == payoffs
    with pytest.raises(ValueError, match="depend on the learner"):
        game.best_experts()


@pytest.mark.parametrize("name", NAMED)
def test_named_games_are_plain_data(name):
    game = load_game(name)
    assert GroupwiseGame(**json.loads(json.dumps(game.arguments(), default=np.ndarray.tolist))) == game
    assert pickle.loads(pickle.dumps(game)) == game


def test_a_list_of_games_is_one_run_each():
    games = [GroupwiseGame(LOSSES, GROUPS), GroupwiseGame(LOSSES[::-1], GROUPS)]
    together = play(games, agents.PairHedge()).group_regret
    assert np.array_equal(together, [play(game, agents.PairHedge()).group_regret[0] for game in games])


@pytest.mark.parametrize(
    "losses, groups, message",
    [
        (LOSSES, GROUPS[:2], "row 2 has no groups"),
        (LOSSES[:1], GROUPS, "row 1 has no losses"),
        (LOSSES, [[1], [0], [2]], "row 2 of groups has 2 in column 0; a membership must be 0 or 1"),
        (LOSSES, [[1], [0.5], [0]], "row 1 of groups has 0.5"),
        (LOSSES, [[1], [np.nan], [0]], "row 1 of groups has nan"),
        ([[0, 1], [0, 0], [1, np.nan]], GROUPS, "row 2 of losses has nan in column 1"),
        ([[0, 1], [np.inf, 0], [1, 0]], GROUPS, "row 1 of losses has inf"),
        ([[0, 1], [0, "high"], [1, 0]], GROUPS, "row 1 of losses has 'high' in column 1"),
        ([[0, 1], [0, 1], [1]], GROUPS, r"row 2 has shape \(1,\)"),
        (LOSSES, pd.DataFrame({"a": pd.array([True, None, False], "boolean")}), "row 1 of groups has <NA>"),
        (pd.DataFrame(LOSSES), pd.DataFrame(GROUPS, index=[0, 2, 1]), "not aligned: row 1"),
        ([0, 1, 0], GROUPS, "a row for each round"),
        (np.zeros((0, 2)), np.zeros((0, 2)), "not empty"),
        (LOSSES, None, "groups is missing"),
        (np.broadcast_to(0.0, (10**9, 2)), GROUPS, "limit"),
        (np.zeros((1, 4000)), np.zeros((1, 4000)), "experts x groups"),
    ],
)
def test_bad_tables_are_refused_by_row(losses, groups, message):
    with pytest.raises(ValueError, match=message):
        GroupwiseGame(losses, groups)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"loss_range": (0, 0.5)}, "row 0 of losses has 1.0 in column 1"),
        ({"payoff_range": (0, 0.5)}, "row 0 of losses has 1.0 in column 1"),
        ({"loss_range": (0, 1), "payoff_range": (0, 2)}, "two names for one setting"),
        ({"loss_range": (1, 1)}, "low below high"),
        ({"group_names": ["a", "b", "a"]}, "'a' appears twice"),
        ({"expert_names": ["a"]}, "must list 2 names"),
        ({"order": "cycles"}, "Did you mean 'cycle'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        GroupwiseGame(LOSSES, GROUPS, **options)


@pytest.mark.parametrize("order", ["once", "shuffled"])
def test_more_rounds_than_rows_are_refused(order):
    game = GroupwiseGame(LOSSES, GROUPS, order=order)
    with pytest.raises(ValueError, match="no row 3"):
        play(game, Uniform(), 4)
    with pytest.raises(ValueError, match="no row 3"):
        game.best_experts(4)


@pytest.mark.parametrize("order, groups", [("sampled", 16), ("shuffled", 3), ("sampled", 17), ("cycle", 3)])
def test_games_that_share_a_match_have_the_results_that_they_have_alone(order, groups):
    rng = np.random.default_rng(0)
    memberships = rng.random((2, 30, groups)) < 0.4
    games = [GroupwiseGame(rng.random((30, 3)), memberships[k % 2], order=order) for k in range(10)]
    assert len({game.structure() for game in games}) == (1 if groups <= 16 and order != "cycle" else 2)
    games += [
        games[0].replace(noise="bernoulli"),
        games[0].replace(adversary=True),
        games[0].replace(loss_range=(0, 2)),
    ]
    alone = [play(game, "pair_hedge", 30, first_run=k).group_regret[0] for k, game in enumerate(games)]
    np.testing.assert_array_equal(play(games, "pair_hedge", 30).group_regret, alone)
