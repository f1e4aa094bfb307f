import gymnasium as gym
import numpy as np
import pytest

from fair_envs import CannotPlayError, load_game, play
from fair_envs.opponents import NearBoundary, Replay, Switching


def outcomes(adversary, rounds, game="spam"):
    return play(game, ["uniform", adversary], rounds, keep="trace").trace.query("seat == 1").action.tolist()


def test_switching_takes_turns():
    assert outcomes(Switching(), 6) == [0, 0, 0, 1, 1, 1]
    assert outcomes(Switching([[0, 1], [1, 0]], period=2), 7) == [1, 1, 0, 0, 1, 1, 0]


def test_switching_shares_out_a_horizon_that_its_phases_do_not_divide():
    game = load_game("dynamic_pricing", prices=5)
    assert outcomes(Switching(), 6, game) == outcomes(Switching(np.eye(5)), 6, game) == [0, 0, 1, 2, 3, 4]


def test_switching_among_many_actions_needs_no_square_table():
    assert outcomes(Switching(), 4, load_game("random_matrix", rows=1, columns=200_000)) == [
        0,
        50_000,
        100_000,
        150_000,
    ]


def test_replay_takes_names_and_refuses_to_run_out():
    assert outcomes(Replay(["spam", "ham", "spam"]), 3) == outcomes(Replay([1, 0, 1]), 3) == [1, 0, 1]
    with pytest.raises(CannotPlayError, match="3 recorded rounds, and 4"):
        outcomes(Replay([1, 0, 1]), 4)
    with pytest.raises(CannotPlayError, match="3 recorded rounds"):
        gym.make("PartialMonitoring-v0", opponent=Replay([1, 0, 1]))


@pytest.mark.parametrize(
    "adversary, cost, chances",
    [
        (NearBoundary(4), "1/2", [0.496, 0.504]),
        (NearBoundary(4), "0.7", [0.46, 0.54]),
        (NearBoundary(4, exponent=0.5, pair=(1, 0)), "0.7", [0.504, 0.496]),
        (NearBoundary(1e9, pair=(0, 2)), "1/3", [0, 2 / 3]),
    ],
)
def test_the_step_shrinks_with_the_horizon_and_stays_in_the_cells(adversary, cost, chances):
    assert adversary.distributions(load_game("spam", cost=cost).seat(1, 10**6))[:, 1] == pytest.approx(chances)


@pytest.mark.parametrize("title", ["dynamic_pricing", "label_efficient", "hopeless", "exhibit4", "dueling_bandit"])
def test_each_side_favours_its_action_and_the_neighbourhood_cannot_tell_unless_the_game_is_easy(title):
    game = load_game(title)
    verdict, sides = game.classify(), NearBoundary().distributions(game.seat(1, 10**6))
    assert sides.min() >= 0 and sides.sum(axis=1) == pytest.approx(1)
    assert tuple((sides @ game.loss.T).argmin(axis=1)) == verdict.hardest_pair
    traces = [np.bincount(game.symbols[c], sides[0] - sides[1]) for c in verdict.neighborhoods[verdict.hardest_pair]]
    assert (abs(np.concatenate(traces)).max() < 1e-12) == (verdict.kind != "easy")


def test_each_run_keeps_the_side_that_it_tossed():
    played = play("hopeless", ["uniform", NearBoundary()], 100, runs=64).strategies[1][..., 1]
    assert (played == played[:, :1]).all() and 16 < played[:, 0].sum() < 48
    assert outcomes(NearBoundary(side=1), 3, "hopeless") == [1, 1, 1]


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: play("trivial", ["uniform", "near_boundary"], 5), "no boundary"),
        (lambda: play("biased_rps", ["uniform", "near_boundary"], 5), "partial-monitoring"),
        (lambda: play("spam", ["uniform", NearBoundary(pair=(0, 1))], 5), "not neighbours"),
        (lambda: NearBoundary().distributions(load_game("spam").seat(1)), "horizon"),
        (lambda: NearBoundary(pair=1), "two actions"),
        (lambda: NearBoundary(-1), "offset"),
        (lambda: Switching([[0.5, 0.6]]), "sum to 1"),
        (lambda: play("spam", ["uniform", Switching(np.eye(3))], 5), "3 entries"),
    ],
)
def test_mistakes_name_their_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()
