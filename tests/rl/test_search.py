import json

import pytest

from fair_envs import agents, load_game
from fair_envs.agents.rl.search import SPACES, TASKS, drawn, search
from fair_envs.cli.main import main

pytest.importorskip("stable_baselines3")


def test_the_search_repeats_and_ranks_its_finalists_first():
    trials = search("DQN", "fair_zero_sum", candidates=5, rounds=30)
    assert trials == search("DQN", "fair_zero_sum", candidates=5, rounds=30)
    assert trials[0].final <= trials[1].final and trials[2].final is None
    assert max(trials[0].heat, trials[1].heat) <= trials[2].heat <= trials[3].heat


def test_tune_enters_a_winner_for_each_family(tmp_path):
    out = tmp_path / "tuned.json"
    assert main(["tune", "--algorithm", "a2c", "--candidates", "1", "--rounds", "8", "--out", str(out)]) == 0
    assert json.loads(out.read_text())["settings"]["A2C"].keys() == TASKS.keys()


@pytest.mark.parametrize("text", ["[]", '{"format": 2, "settings": {}}', "notes"])
def test_tune_refuses_a_file_that_is_not_its_own_before_searching(tmp_path, capsys, text):
    (out := tmp_path / "tuned.json").write_text(text)
    assert main(["tune", "--out", str(out)]) == 1
    assert "does not hold tuned settings" in capsys.readouterr().err and out.read_text() == text


@pytest.mark.parametrize("game", ["vertex", "spam", "shapley", "two_phase"])
@pytest.mark.parametrize("algorithm", SPACES)
def test_every_default_is_among_the_candidates_that_the_search_draws(algorithm, game):
    assert getattr(agents, algorithm)().settings_for(load_game(game).seat()) in drawn(algorithm)
