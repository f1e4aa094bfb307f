"""`tune` finds known optima cheaply, and reports on what it never picked on."""

import json

import numpy as np
import pytest
from scipy import stats

import fair_envs
from fair_envs import FairZeroSumGame, agents, load_game, play, tune
from fair_envs.cli.main import main
from fair_envs.opponents import Fixed
from fair_envs.search import conditions

TOP = FairZeroSumGame([[1, 1], [0, 0]], alpha=0)  # regret is the number of rounds times the second row's probability


def leaning(top=0.5):
    return Fixed([top, 1 - top])


@pytest.fixture
def plays(monkeypatch):
    """Every match that the search plays: its games, first player, horizon and run numbers."""
    seen = []

    def watched(games, players, rounds, **options):
        seen.append((games, players[0], rounds, range(options["first_run"], options["first_run"] + len(games))))
        return play(games, players, rounds, **options)

    monkeypatch.setattr(conditions, "play", watched)
    return seen


def test_the_score_is_the_share_of_the_defaults_regret_at_any_horizon():
    found = tune(leaning, {"top": [0.1, 0.9, 0.7]}, TOP, "uniform", [10, 1000], runs=2)
    assert found.settings == {"top": 0.9} and found.agent.probabilities[0] == pytest.approx(0.9)
    assert found.score == pytest.approx((0.2, 0.2, 0.2))
    assert found.table.score.tolist() == pytest.approx([0.2, 0.6, 1, 1.8]) and found.table.settings[2] == {}
    assert found.held_out[["tuned", "defaults"]].to_numpy() == pytest.approx(np.array([[1, 5], [100, 500]]))
    assert "best of 4 candidates" in str(found)


def test_the_defaults_win_if_nothing_beats_them():
    found = tune(leaning, {"top": [0.1, 0.5]}, TOP, "uniform", 10, runs=2)
    assert found.settings == {} and found.score.value == 1


def test_a_payoff_is_maximised():
    found = tune(leaning, {"top": [0.1, 0.9]}, "prisoners_dilemma", "uniform", 10, 2, metric="mean_payoff")
    assert found.settings == {"top": 0.1} and found.score.value < 1


def test_halving_finds_the_best_of_many_draws_for_a_fraction_of_the_rounds(plays):
    found = tune(leaning, {"top": stats.uniform()}, TOP, "uniform", [10, 1000], runs=9, candidates=81)
    assert len(found.table) == 82 and found.settings["top"] == max(each.get("top", 0) for each in found.table.settings)
    assert found.table.stage.value_counts().sort_index().tolist() == [54, 18, 6, 4]
    assert sum(len(games) * rounds for games, _, rounds, _ in plays) < 0.15 * 82 * 9 * 1010


def test_no_game_or_run_is_both_picked_on_and_reported_on(plays):
    games = {"name": "random_matrix", "seed": range(6), "columns": [2, 3], "rows": 2, "alpha": [0, 0.3]}
    found = tune(leaning, {"top": [0.4, 0.6]}, games, "uniform", 10, runs=2)
    parts = [[each for each in plays if (each[3].start >= conditions.REPORTING) == late] for late in (False, True)]
    picked, reported = ({game.payoffs.tobytes() for games, *_ in part for game in games} for part in parts)
    assert len(picked) == len(reported) == 6 and picked.isdisjoint(reported)
    assert {len(games) for games, *_ in plays} == {12} and sorted(found.held_out["shape"]) == ["2x2", "2x3"]


def test_self_play_is_scored_by_its_worst_seat():
    picked, game = (load_game("random_general_sum", players=3, seed=seed) for seed in (3, 1))
    found = tune(agents.Hedge(eta=0.01), {"eta": [1.0]}, picked, "self", 200, runs=1, held_out=game)
    regrets = play(game, agents.Hedge(eta=0.01), 200).regret[0, -1]
    assert regrets.argmax() != 0 and found.held_out.defaults[0] == regrets.max()


def test_a_candidate_that_fails_loses_alone():
    with pytest.warns(RuntimeWarning, match="1 of 2 candidates failed.*probabilities"):
        found = tune(leaning, {"top": [7, 0.6]}, TOP, "uniform", 10, runs=2)
    assert found.settings == {"top": 0.6} and "ValueError" in found.table.error[2]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"space": {"tpo": [0.1]}}, "tpo"),
        ({"space": {"top": 0.1}}, "top needs a list of values"),
        ({"space": {}}, "no setting to tune"),
        ({"space": {"top": range(10**9)}}, "unless candidates= samples it"),
        ({"games": "vertx"}, "^games: .*Did you mean 'vertex'"),
        ({"agent": "hedge", "space": {"eta": [1]}}, "payoff"),
    ],
)
def test_a_mistake_is_named(changed, message):
    with pytest.raises((ValueError, fair_envs.CannotPlayError), match=message):
        tune(**{"agent": leaning, "space": {"top": [0.1]}, "games": TOP, "opponents": "uniform", "rounds": 5} | changed)


def test_the_command_writes_the_winner(tmp_path, capsys):
    words = "tune hedge random_zero_sum --games 4 --try eta=0.01..1 --candidates 3 --against self --rounds 50 --out"
    assert main([*words.split(), str(tmp_path / "best.json")]) == 0
    games = {"name": "random_zero_sum", "seed": range(4)}
    found = tune("hedge", {"eta": stats.loguniform(0.01, 1)}, games, "self", 50, candidates=3)
    assert json.loads((tmp_path / "best.json").read_text()) == found.settings and str(found) in capsys.readouterr().out


def test_held_out_games_of_one_seed_count_once():
    def score(**more):
        games = {"name": "random_zero_sum", "seed": range(8)}
        return tune("hood", {"eta": [0.5]}, games, "self", 50, runs=1, held_out=games | more).score

    assert score(action_names={"sweep": [[list(names)] * 2 for names in ("abc", "def", "ghi")]}) == pytest.approx(
        score()
    )


def test_the_defaults_spelled_out_are_no_second_candidate():
    assert tune(leaning, {"top": [0.1, 0.5]}, TOP, "uniform", 10, runs=2).table.settings.tolist() == [{}, {"top": 0.1}]
    fixed = {"name": leaning, "top": 1.0}
    assert tune(fixed, {"top": [0.5, 1]}, TOP, "uniform", 10, runs=2).table.settings.tolist() == [{}, {"top": 0.5}]


def test_a_winner_at_the_edge_of_the_space_is_remarked_on():
    def found(*offsets):
        return tune(lambda offset=5: leaning(1 - abs(offset - 2) / 10), {"offset": offsets}, TOP, "uniform", 10, 2)

    assert found(3, 4).edges == {"offset": "lowest"} and "offset is the lowest tried" in str(found(3, 4))
    assert found(-5, -3).edges == {"offset": "highest"}  # the default
    assert found(1, 2).edges == {} and "tried" not in str(found(1, 2))
