"""Equilibria against textbook answers, counting theorems and the game's own gaps."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fair_envs import FullInformationGame, load_game
from fair_envs.cli.main import main
from fair_envs.games.full_information.equilibria import bimatrix, newton


def flat(equilibria):
    return sorted(np.hstack(profile).round(9).tolist() for profile in equilibria)


@pytest.mark.parametrize(
    "name, coverage, equilibria",
    [
        ("tilted_pennies", "all", [[0.5, 0.5, 1 / 3, 2 / 3]]),
        ("tilted_shapley", "all", [[1 / 3] * 3 + [0.3, 0.4, 0.3]]),
        ("prisoners_dilemma", "all", [[0, 1, 0, 1]]),
        ("stag_hunt", "all", [[1, 0, 1, 0], [0, 1, 0, 1], [0.75, 0.25] * 2]),
        ("chicken", "all", [[1, 0, 0, 1], [0, 1, 1, 0], [2 / 3, 1 / 3] * 2]),
        ("battle_of_the_sexes", "all", [[1, 0, 1, 0], [0, 1, 0, 1], [0.6, 0.4, 0.4, 0.6]]),
        ("public_goods", "all", [[1, 0] * 3]),
        ("cournot", "extreme", [np.eye(7)[pair].ravel() for pair in ([2, 4], [3, 3], [4, 2])]),
        ("tilted_jordan", "some", [[0.5, 0.5, 4 / 7, 3 / 7, 0.5, 0.5]]),
    ],
)
def test_named_games(name, coverage, equilibria):
    game = load_game(name)
    assert (flat(game.nash_equilibria()), game.nash_coverage) == (flat(equilibria), coverage)


def test_a_coordination_game_has_an_equilibrium_for_each_set_of_actions_in_any_units():
    matrix = np.diag([1.0, 2, 3, 4, 5])
    found = FullInformationGame([1e-9 * matrix, 1e9 + matrix]).nash_equilibria()
    assert len({tuple(x > 0) for x, _ in found}) == len(found) == 2**5 - 1
    for x, y in found:
        np.testing.assert_allclose([x, y], [(x > 0) / matrix.diagonal() / ((x > 0) @ (1 / matrix.diagonal()))] * 2)


def test_a_degenerate_game_gives_the_ends_of_its_continuum():
    entry = FullInformationGame([[[0, 0], [-1, 1]], [[2, 2], [-1, 1]]])  # stay out, deterred by a fight half the time
    assert flat(entry.nash_equilibria()) == flat([[1, 0, 1, 0], [1, 0, 0.5, 0.5], [0, 1, 0, 1]])
    assert entry.nash_coverage == "extreme"


@settings(max_examples=30)
@given(st.lists(st.integers(1, 5), min_size=1, max_size=2), st.integers(0, 10**6), st.booleans())
def test_random_games_of_one_or_two_players(shape, seed, has_ties):
    payoffs = 2 * load_game("random_general_sum", actions=shape, seed=seed).payoffs
    game = FullInformationGame(payoffs.round() if has_ties else payoffs)
    found = game.nash_equilibria()
    assert max(map(game.nash_conv, found)) < 1e-12
    assert has_ties or (len(found) % 2, game.nash_coverage) == (1, "all")  # Wilson's oddness theorem
    ends = [(True, "worst"), (False, "worst"), (False, "best"), (True, "best")]
    joints = [game.correlated_equilibrium(*end) for end in ends]
    assert max(*map(game.cce_gap, joints), *map(game.ce_gap, joints[1:3])) < 1e-9
    welfare = [(joint * game.payoffs).sum() for joint in joints]
    welfare[2:2] = sorted(game.expected_payoffs(profile).sum() for profile in found)
    assert np.diff(welfare).min() > -1e-9


def test_three_players_who_coordinate():
    payoffs = np.zeros((3, 2, 2, 2))
    payoffs[:, 0, 0, 0], payoffs[:, 1, 1, 1] = 4, 1
    assert flat(FullInformationGame(payoffs).nash_equilibria()) == flat([[1, 0] * 3, [0, 1] * 3, [1 / 3, 2 / 3] * 3])


def test_quantecon_serves_larger_games_and_agrees_on_small_ones(monkeypatch):
    game = load_game("random_general_sum", actions=[6, 7])
    ours = flat(game.nash_equilibria())
    monkeypatch.setattr(bimatrix, "is_small", lambda *_: False)
    monkeypatch.setattr(newton, "searched", lambda _: [])
    again = game.replace(name="again")
    assert (flat(again.nash_equilibria()), again.nash_coverage) == (ours, "some") and len(ours) > 1
    assert flat(load_game("tilted_jordan").nash_equilibria()) == flat([[0.5, 0.5, 4 / 7, 3 / 7, 0.5, 0.5]])


def test_correlated_equilibria():
    np.testing.assert_allclose(load_game("chicken").correlated_equilibrium(), [[0.5, 0.25], [0.25, 0]], atol=1e-12)
    np.testing.assert_allclose(
        load_game("chicken").correlated_equilibrium(welfare="worst"), [[0, 0.4], [0.4, 0.2]], atol=1e-12
    )
    matrix = np.array([[0.5, -1, 1], [1, 0.5, -1], [-1, 1, 0.5]])  # a tie beats every fixed action, and no swap
    game = FullInformationGame([matrix, matrix.T])
    assert np.trace(game.correlated_equilibrium(coarse=True)) == pytest.approx(1)
    assert np.trace(game.correlated_equilibrium()) < 0.9


@pytest.mark.parametrize(
    "name, over, price",
    [
        ("prisoners_dilemma", "nash", 3),
        ("chicken", "nash", 12 / 9),
        ("chicken", "correlated", 12 / 7.2),
        ("braess", "nash", 4 / 3),
        ("public_goods", "nash", 1.6),
        ("pennies", "coarse", 1),
        ("shapley", "nash", math.inf),
    ],
)
@pytest.mark.filterwarnings("error")
def test_prices_of_anarchy(name, over, price):
    assert load_game(name).price_of_anarchy(over) == pytest.approx(price)


def test_a_price_that_rests_on_an_incomplete_list_says_so():
    game = FullInformationGame(
        np.stack([*load_game("chicken").payoffs, np.zeros((2, 2))])[..., None].repeat(2, axis=-1)
    )
    with pytest.warns(UserWarning, match="lower bound"):
        assert game.price_of_anarchy() < game.price_of_anarchy("correlated")


@pytest.mark.parametrize(
    "mistake, message",
    [
        (lambda: load_game("chicken").correlated_equilibrium(welfare="max"), "best, worst"),
        (lambda: FullInformationGame(load_game("prisoners_dilemma").payoffs - 2).price_of_anarchy(), "opposite signs"),
        (lambda: load_game("cournot", players=100).nash_equilibria(), "limit"),
        (lambda: load_game("random_general_sum", actions=100).correlated_equilibrium(), "19,800 constraints"),
        (lambda: FullInformationGame(np.zeros((2, 400, 400))).nash_equilibria(), "pure equilibria is 160,000"),
    ],
)
def test_mistakes_name_their_cause(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


@pytest.mark.parametrize(
    "arguments, status, texts",
    [
        (["chicken"], 0, ["3 (there are no others)", "yield: 0.666667", "10.5", "price of anarchy  1.333333333"]),
        (["tilted_jordan"], 0, ["may be missing", "heads: 0.571429"]),
        (["pennies"], 0, ["price of fairness"]),
        (["mixed2", "floors=([0.1, 0], [0, 0.45])"], 0, ["submits", "floor\n", "0.45\n"]),
        (["chicken", "--alpha", "0.1"], 1, ["not constant-sum"]),
        (["chicken", "nois=1"], 1, ["'nois'"]),
    ],
)
def test_solve(arguments, status, texts, capsys):
    assert main(["solve", *arguments]) == status
    printed = "".join(capsys.readouterr())
    assert [text for text in texts if text not in printed] == [], printed


def test_the_best_profile_is_the_best_correlated_equilibrium_only_if_it_is_stable():
    assert load_game("stag_hunt").correlated_equilibrium().tolist() == [[1, 0], [0, 0]]
    assert load_game("prisoners_dilemma").correlated_equilibrium() == pytest.approx(np.array([[0, 0], [0, 1]]))
