from fractions import Fraction

import numpy as np
import pytest

from fair_envs import PartialMonitoringGame, load_game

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


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: PartialMonitoringGame([[0, 1], [1]], BLANK), "ragged"),
        (lambda: PartialMonitoringGame([[0, 1]], BLANK), "must agree"),
        (lambda: PartialMonitoringGame([], []), "loss"),
        (lambda: PartialMonitoringGame([[0, np.nan], [1, 0]], BLANK), r"loss\[0, 1\]"),
        (lambda: PartialMonitoringGame([[0, 1], ["1/0", 0]], BLANK), r"loss\[1, 0\]"),
        (lambda: PartialMonitoringGame([[0, 1], ["1e999999999", 0]], BLANK), r"loss\[1, 0\]"),
        (lambda: PartialMonitoringGame(BLANK, [[0, None], [0, 0]]), r"feedback\[0, 1\]"),
        (lambda: PartialMonitoringGame(BLANK, BLANK, "estimate"), "Did you mean 'estimated'"),
        (lambda: load_game("spam", cost="a lot"), "cost"),
        (lambda: load_game("bandit", arms=40), "limit"),
    ],
)
def test_mistakes_name_their_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
