import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fair_envs import CannotPlayError, agents, load_game, play, ratings, tournament
from fair_envs.opponents import Fixed, MemoryOne
from fair_envs.populations import rating

AXELROD = json.loads((Path(__file__).parents[1] / "data" / "populations.json").read_text())["axelrod"]
OTHERS = {
    "defector": Fixed([0, 1]),
    "cooperator": Fixed([1, 0]),
    "alternator": MemoryOne([0, 0, 1, 1]),
    "suspicious": MemoryOne([1, 0, 1, 0], first=0),
    "bully": MemoryOne([0, 1, 0, 1], first=0),
}


def test_scores_are_axelrods():
    found = tournament("prisoners_dilemma", {name: OTHERS.get(name, name) for name in AXELROD["players"]}, 101, 2)
    assert found.is_symmetric and list(found.payoffs.index) == AXELROD["players"]
    np.testing.assert_allclose(101 * found.payoffs, AXELROD["scores"], atol=1e-9)
    pd.testing.assert_frame_equal(found.ratings().iloc[:, :5], ratings(found.payoffs))
    assert "tit_for_tat" in str(found) and r"tit\_for\_tat" in found.to_latex()
    np.testing.assert_array_equal(found.plot().images[0].get_array(), found.payoffs)


def test_both_seatings_of_a_symmetric_zero_sum_game_are_on_one_footing():
    game = load_game("biased_rps", alpha=0).replace(payoffs=[[5, 0, 10], [10, 5, 0], [0, 10, 5]])
    found = tournament(game, {"rock": Fixed([1, 0, 0]), "paper": Fixed([0, 1, 0])}, 10, 2)
    np.testing.assert_allclose(found.payoffs, [[5, 0], [10, 5]], atol=1e-12)


def test_an_asymmetric_game_is_rated_by_seat():
    game, entrants = load_game("random_general_sum", actions=[2, 3]), {"hedge": agents.Hedge(), "exp3": agents.Exp3IX()}
    found = tournament(game, entrants | {"column only": Fixed([0, 0, 1])}, 50, 3)
    assert not found.is_symmetric and found.payoffs.shape == (2, 3)
    direct = play(game, ["exp3_ix", "hedge"], 50, 3).metrics["mean_payoff"][:, -1].mean(axis=0)
    assert [found.payoffs.loc["exp3", "hedge"], found.payoffs_in(1).loc["hedge", "exp3"]] == pytest.approx(direct)
    rated = found.ratings()
    for seat in range(2):
        np.testing.assert_allclose(rated.loc[seat, "mean"], found.payoffs_in(seat).mean(axis=1))
        assert rated.loc[seat, "alpha_rank"].sum() == pytest.approx(1)
        assert rated.loc[seat, "nash_average"].max() == pytest.approx(0, abs=1e-7)
    assert "seat 1" in str(found)
    assert not tournament("biased_rps", ["uniform"], 5, 1).is_symmetric  # only the row has a floor


def test_elo_by_seat_reads_fair_payoffs_as_chances_of_winning():
    game = load_game("biased_rps", alpha=0).replace(payoffs=[[10 / 11] * 3, [0.5] * 3, [0.5] * 3])
    rated = tournament(game, {"good": Fixed([1, 0, 0]), "even": Fixed([0, 1, 0])}, 5, 1).ratings()
    assert rated["elo"].tolist() == pytest.approx([1700, 1300, 1500, 1500])


def test_what_cannot_be_played_is_named():
    with pytest.raises(ValueError, match="two seats"):
        tournament("tilted_jordan", ["hedge"])
    with pytest.raises(CannotPlayError, match="hedge can take no seat.*payoffs"):
        tournament("biased_rps", ["uniform", "hedge"], 5, 1)
    found = tournament("biased_rps", ["uniform", "best_response"], 5, 2)
    with pytest.raises(ValueError, match="'best_response' against 'best_response'"):
        found.ratings()
    assert "has no payoff" in str(found)


SLOW = """import time, fair_envs
class Slow(fair_envs.Agent):
    def start(self, seat):
        time.sleep(0.3 * __import__("os").path.exists("be_slow"))
        self.rng = seat.rng
    def strategy(self, context):
        return self.rng.dirichlet([1, 1])
"""


def test_a_tournament_killed_halfway_resumes_to_the_same_table(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    code = "import sys, fair_envs.experiments.pieces as p, fair_envs.cli.main as m; p._BUNDLE_SECONDS = 1e-9; m.main()"
    command = [sys.executable, "-c", code, "tournament", "prisoners_dilemma", "mine=slow:Slow", "grim", "--rounds=9"]
    command += ["--runs=4", "--jobs=1", "--no-report"]
    (tmp_path / "be_slow").touch()
    with subprocess.Popen([*command, "--out=killed"], cwd=tmp_path) as process:
        while not list(tmp_path.glob("killed/parts/[!.]*.parquet")) and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    (tmp_path / "be_slow").unlink()
    resumed, whole = (
        subprocess.check_output([*command, f"--out={out}"], cwd=tmp_path, text=True) for out in ("killed", "whole")
    )
    assert resumed.split("Cells")[0] == whole.split("Cells")[0] and "mine" in whole
    assert "played now: 16" in whole and "played now: 16" not in resumed


def test_printing_rates_once_and_in_any_units(monkeypatch):
    game = load_game("prisoners_dilemma")
    entrants = {
        "defector": {"name": MemoryOne, "p": [[0, 0, 0, 0]], "first": 0},
        "generous": MemoryOne([1, 0.5, 1, 0.5]),
    }
    found, tables, elo = tournament(game.replace(payoffs=1e-9 * game.payoffs), entrants, 20, 4), [], rating.elo
    monkeypatch.setattr(rating, "elo", lambda chances: tables.append(chances) or elo(chances))
    assert "1e-09" in str(found) and len(tables) == 1


def test_no_entrant_is_taken_for_self_play():
    with pytest.raises(ValueError, match="'self' stands for self-play"):
        tournament("prisoners_dilemma", {"self": "grim", "other": "hedge"}, 5, 2)


def test_latex_has_greek_letters_as_mathematics_and_states_the_game_once():
    found = tournament("prisoners_dilemma", {"η=1": "hedge", "grim": "grim"}, 5, 2)
    scorecard = found.comparison.to_latex()
    assert r"\ensuremath{\eta}=1" in found.to_latex() and scorecard.isascii()
    assert scorecard.count("range 0 to 5") == 1 and r"\multicolumn{2}{c}{5 rounds}" in scorecard
