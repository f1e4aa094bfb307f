from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from fair_envs import PartialMonitoringGame, load_game, play
from fair_envs.opponents import Fixed

BLANK = [[0, 0], [0, 0]]


def test_symbols_may_be_any_strings_or_numbers():
    game = PartialMonitoringGame(np.eye(2, 3), [["1", 1, 1.0], [-0.5, "", "⊥"]])
    assert game.alphabet == (-0.5, 1, "", "1", "⊥")
    assert game.symbols.tolist() == [[3, 1, 1], [0, 2, 4]]


def test_one_float_makes_the_loss_inexact():
    assert PartialMonitoringGame([[0, "1/3"], [Fraction(2, 7), "0.7"]], BLANK).is_exact
    assert not PartialMonitoringGame([[0, "1/3"], [1, 0.5]], BLANK).is_exact


def test_agents_see_losses_in_the_unit_interval():
    game = PartialMonitoringGame([[-2, 6], [0, 2]], BLANK)
    assert game.seat().loss.tolist() == [[0, 1], [0.25, 0.5]] and game.unit == 8


def test_a_pinned_range_holds_whatever_the_losses(tmp_path):
    game = PartialMonitoringGame([[0, 1.001], [1, 0]], BLANK, payoff_range=(-2, 2))
    assert game.seat().loss[1].tolist() == [0.75, 0.5] and game.unit == 4 and "range -2 to 2" in str(game)
    assert "range 0 to 1.001" in str(game.replace(payoff_range=None)) and "range" not in str(load_game("spam"))
    result = play(game, [Fixed([0, 1]), Fixed([1, 0])], 10)
    assert result.regret[0, -1, 0] == 10 and result.metrics["mean_payoff"][0, -1].tolist() == [-1, 1]
    game.save(tmp_path / "game.json")
    assert load_game(tmp_path / "game.json") == game


def test_exact_losses_keep_differences_that_floats_would_lose():
    game = PartialMonitoringGame(3 * np.eye(2, dtype=object) + 10**20, BLANK)
    assert play(game, [Fixed([1, 0]), Fixed([1, 0])], 10).regret[0, -1, 0] == 30


def test_data_frames_give_their_labels_and_are_matched_by_them():
    loss = pd.DataFrame([[1, 0], [0, 1]], ["sell", "taste"], ["rotten", "good"])
    feedback = pd.DataFrame([[1, 0], [0, 0]], ["taste", "sell"], ["good", "rotten"])
    assert PartialMonitoringGame(loss, feedback, name="apple_tasting") == load_game("apple_tasting")
    assert PartialMonitoringGame(np.eye(2), feedback).action_names == (("taste", "sell"), ("good", "rotten"))
    with pytest.raises(ValueError, match=r"rows of loss are \['sell', 'taste'\]"):
        PartialMonitoringGame(loss, feedback.rename({"sell": "keep"}))


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: PartialMonitoringGame([[0, 1], [1]], BLANK), "ragged"),
        (lambda: PartialMonitoringGame([[0, 1]], BLANK), "must agree"),
        (lambda: PartialMonitoringGame([], []), "loss"),
        (lambda: PartialMonitoringGame([[0, np.nan], [1, 0]], BLANK), r"loss\[0, 1\]"),
        (lambda: PartialMonitoringGame([[0, 1], ["1/0", 0]], BLANK), r"loss\[1, 0\]"),
        (lambda: PartialMonitoringGame([[0, 1], ["1e999999999", 0]], BLANK), r"loss\[1, 0\]"),
        (lambda: load_game("spam", cost="1e-0_999999999"), "cost"),
        (lambda: load_game("spam", cost="1e-" + "\N{ARABIC-INDIC DIGIT NINE}" * 9), "cost"),
        (lambda: PartialMonitoringGame(BLANK, [[0, None], [0, 0]]), r"feedback\[0, 1\]"),
        (lambda: PartialMonitoringGame(BLANK, BLANK, "estimate"), "Did you mean 'estimated'"),
        (lambda: load_game("spam", payoff_range=(0, 0.5)), "payoff_range"),
        (lambda: load_game("spam", cost="a lot"), "cost"),
        (lambda: load_game("bandit", arms=40), "limit"),
    ],
)
def test_mistakes_name_their_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
