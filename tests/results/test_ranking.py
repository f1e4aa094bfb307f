"""The one ranking: its direction, its pairing, its error rate, and its tables."""

import itertools
import pickle

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from fair_envs import compare, load_game, play, ranking
from fair_envs.opponents import Fixed, Mixture
from fair_envs.results import metrics
from fair_envs.results.standings import separated, standings


def ranks(samples, metric="regret"):
    return [standing.rank for standing in standings(samples, metric)]


def order(table):
    return [line.split()[:2] for line in table.splitlines()[1:]]


def test_pairing_finds_a_gap_that_the_games_spread_hides():
    rng = np.random.default_rng(0)
    games = rng.exponential(30, (64, 1))
    first, second = games + rng.normal(size=(2, 64, 4)) + [[[0]], [[1]]]
    assert ranks([second, first]) == [2, 1] and ranks([second, rng.permutation(first)]) == [1, 1]


def test_who_differs_is_statsmodels_holm():
    rng = np.random.default_rng(1)
    for samples in rng.normal(size=(4, 6, 12)) + np.linspace(0, 2.5, 6)[:, None]:
        p_values = [stats.ttest_rel(*pair).pvalue for pair in itertools.combinations(samples, 2)]
        assert separated(samples)[np.triu_indices(6, 1)].tolist() == multipletests(p_values, 0.05, "holm")[0].tolist()


@pytest.mark.parametrize("shape", [(64, 1), (16, 4)])
def test_ten_equal_agents_are_seldom_separated(shape):
    rng = np.random.default_rng(2)
    tables = rng.lognormal(size=(400, 1, shape[0], 1)) * rng.lognormal(0, 0.5, (400, 10, *shape))
    assert np.mean([separated(samples).any() for samples in tables]) <= 0.05


def test_a_noisy_leader_does_not_tie_two_samples_that_differ():
    assert ranks([np.array([-90.0, 0, 80]), np.full(3, 1.0), np.full(3, 2.0)]) == [1, 1, 3]


def test_the_median_and_the_tail_follow_the_direction():
    sample = np.arange(20.0) ** 2
    assert [standings([sample], name)[0][1:3] for name in ("regret", "welfare")] == [(90.5, 342.5), (90.5, 0.5)]


def test_no_interval_leaves_the_metrics_range(made):
    gaps = np.array([0.001, 0.002, 0.9])
    assert standings([gaps], "regret")[0].estimate.low < 0 == standings([gaps], "cce_gap")[0].estimate.low
    result = made(cce_gap=gaps[:, None, None], rounds=(10, 100))
    assert "[0, " in str(result) and "±" not in str(result)
    assert result.plot("cce_gap").collections[0].heights(is_log=False).min() == 0


@pytest.mark.parametrize("game", ["biased_rps", "spam", "pennies", "two_phase"])
def test_every_measure_of_our_games_is_declared(game):
    result = play(game, "uniform", 1, metrics=load_game(game).optional_metrics)
    assert {*result.metrics, *result.details} <= set(metrics.METRICS)


@pytest.mark.parametrize("metric", ["mean_payoff", "welfare", "floor_margin"])
def test_more_ranks_first_where_more_is_better(made, metric):
    results = [made(name, **{metric: np.full((2, 1, 1), value)}) for name, value in (("less", 0.1), ("more", 0.2))]
    assert order(ranking(results, metric)) == [["1", "more"], ["2", "less"]]


def test_a_users_metric_is_ranked_once_it_is_declared(made, monkeypatch):
    monkeypatch.setattr(metrics, "METRICS", dict(metrics.METRICS))
    results = [made(name, coverage=np.full((2, 1, 1), value)) for name, value in (("less", 0.1), ("more", 0.2))]
    table = ranking(results, "coverage", seat=0)
    assert [standing.rank for standing in table.standings] == [None, None] and "declare('coverage'" in table
    assert ranking(results, "coverage").standings == table.standings  # nor has self-play a worst seat
    metrics.declare("coverage", "higher", 0, 1)
    assert order(ranking(results, "coverage")) == [["1", "more"], ["2", "less"]]
    with pytest.raises(ValueError, match="already declared"):
        metrics.declare("regret", "higher")


def test_self_play_is_ranked_by_each_runs_worst_seat(made):
    results = [made("uneven", regret=[[[0, 9]], [[9, 0]]]), made("even", regret=[[[5, 5]], [[5, 5]]])]
    table = ranking(results)
    assert "worst seat" in table and [standing.estimate.value for standing in table.standings] == [9, 5]
    assert order(ranking(results, seat=0))[0][1] == "uneven"
    payoffs = [made(mean_payoff=[[[1, 9]], [[9, 1]]])]
    assert ranking(payoffs, "mean_payoff").standings[0].estimate.value == 1


def test_an_experiment_scores_self_play_by_the_worst_seat_too():
    found = compare("tilted_jordan", "hedge", "self", 50, 2)
    seats = play("tilted_jordan", "hedge", 50, 2).regret[:, -1]
    assert found.scorecard()["mean"][0] == seats.max() > seats[0, 0] == found.final(seat=0)[0]
    assert "worst seat" in str(found) and "worst seat" in found.plot().get_ylabel()


def test_against_a_reactive_player_policy_regret_ranks():
    rivals = [Fixed([0, 1]), Fixed([1, 0])]  # defecting has no external regret, and earns 1 where cooperating earns 3
    table = ranking([play("prisoners_dilemma", [rival, "tit_for_tat"], 100, 2) for rival in rivals])
    assert "policy regret" in table and [standing.rank for standing in table.standings] == [2, 1]
    assert "range 0 to 5" in table


def test_a_mixtures_member_has_shares_and_no_mean():
    result = play("pennies", ["uniform", Mixture(["uniform", "zipf"])], 2, runs=10)
    share = np.mean(result.metrics["member"][:, -1, 1] == 0)
    assert f"member of player_1: 0 in {share:.1%}, 1 in {1 - share:.1%}" in str(result)
    assert str(result).count("member") == 1 + str(result).count("members")
    for attempt in (lambda: ranking([result], "member", 1), lambda: result.plot("member", 1)):
        with pytest.raises(ValueError, match="is an index"):
            attempt()


def test_a_ranking_is_text_html_and_latex_and_names_stay_text(made):
    values = [np.array([[[v]], [[1.01 * v]]]) for v in (0.5, 1234.0)]
    results = [made(name, regret=v) for name, v in zip(("<b>a_1&", "other"), values, strict=True)]
    table = pickle.loads(pickle.dumps(ranking(results)))
    assert isinstance(table, str) and repr(table) == table
    assert "&lt;b&gt;a_1&amp;" in table._repr_html_() and "<b>" not in table._repr_html_() + results[0]._repr_html_()
    latex = table.to_latex()
    assert r"\textless{}b\textgreater{}a\_1\& & 0.50 " in latex and "& 1,240.17 " in latex and r"\toprule" in latex


@pytest.mark.parametrize("endless", [range(1, 10**9), range(1, 10**30), itertools.count(1)])
def test_too_many_checkpoints_are_refused_without_being_listed(endless):
    with pytest.raises(ValueError, match="too many checkpoints"):
        play("pennies", "uniform", 1e12, checkpoints=endless)


def test_namesakes_are_numbered_apart():
    own = type("Fixed", (Fixed,), {})([1, 0, 0])
    ours, name = Fixed([1, 0, 0]), repr(own)

    def names(*matches):
        results = [play("biased_rps", list(players), 5, runs=2) for players in matches]
        return sorted(row[1] for row in ranking(results).table.body)

    assert names((own, "uniform"), (ours, "uniform")) == [name, f"{name} #2"]
    assert names((ours, "uniform"), (ours, "equilibrium")) == [name, name]
    meeting = play("biased_rps", [own, ours], 5)
    assert meeting.names == [name, f"{name} #2"] and not meeting.is_self_play
