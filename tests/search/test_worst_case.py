"""`worst_case` comes near a known maximum, and its figure holds on other seeds."""

import dataclasses

import pytest

from fair_envs import load_game, play, worst_case
from fair_envs.cli.main import main
from fair_envs.opponents import Fixed
from fair_envs.results.statistics import half_width


def test_it_nears_the_known_worst_game_of_a_constant_policy():
    # With the first column forced, the first row loses at most 1 a round: where it pays 0 and the other row pays 1.
    like = load_game("mixed2", alpha=0, noise=None)
    found = worst_case(Fixed([1, 0]), Fixed([1, 0]), like, rounds=10, runs=1, population=20, generations=30)
    assert 9.5 < found.regret <= 10 and found.worse_than == 1
    assert (found.game.alpha, found.game.noise) == (0, None) and found.game.payoffs[0, 0] < 0.05


def test_exp3s_worst_game_is_confirmed_on_other_seeds():
    found = worst_case("exp3_ix", "informed_hedge", like="biased_rps", rounds=500, population=16, generations=12)
    again = play(found.game, ["exp3_ix", "informed_hedge"], 500, runs=128, seed=7).regret[:, -1, 0]
    random = [load_game("random_matrix", seed=seed) for seed in range(100) for _ in range(8)]
    usual = play(random, ["exp3_ix", "informed_hedge"], 500, seed=7).regret[:, -1, 0].reshape(100, 8).mean(axis=1)
    assert (usual < again.mean()).mean() >= 0.95 and abs(found.regret - again.mean()) < 3 * half_width(again)


@pytest.mark.parametrize(
    ("changed", "message"),
    [({"like": "spam"}, "no games like spam"), ({"rounds": [5, 6]}, "one horizon"), ({"population": 2}, "5 or more")],
)
def test_a_mistake_is_named(changed, message):
    with pytest.raises(ValueError, match=message):
        worst_case("uniform", "uniform", **changed)


def test_the_command_saves_the_game(tmp_path, capsys):
    words = "worst-case uniform mixed2 alpha=0.1 --against uniform --rounds 5 --population 5 --generations 2 --out"
    assert main([*words.split(), str(tmp_path / "worst.json")]) == 0
    found = worst_case("uniform", "uniform", load_game("mixed2", alpha=0.1), 5, population=5, generations=2)
    assert load_game(tmp_path / "worst.json") == found.game and str(found) in capsys.readouterr().out


def test_the_default_search_sees_through_the_noise_of_single_runs():
    found = worst_case("tsallis_inf", "informed_hedge", rounds=100)
    assert found.worse_than == 1 and "More runs" not in str(found)
    assert "More runs" in str(dataclasses.replace(found, worse_than=0.9))
