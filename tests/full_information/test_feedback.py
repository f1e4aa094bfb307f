"""What a game's options change in the feedback: noise, a pinned range, and the others' actions."""

import numpy as np
import pytest
from scipy import stats

from fair_envs import Agent, FullInformationGame, agents, load_game, play
from fair_envs.opponents import Fixed


class Listener(Agent):
    needs = ("opponent_actions",)

    def start(self, seat):
        self.heard, self.actions = [], seat.actions

    def strategy(self, context):
        return np.full(self.actions, 1 / self.actions)

    def update(self, feedback):
        self.heard.append(feedback.opponent_actions)


@pytest.mark.parametrize("name", ["random_general_sum", "cournot"])
def test_a_seat_that_asks_is_told_the_others_actions(name):
    result = play(load_game(name, players=3), Listener(), 30, keep=["trace", "learners"])
    actions = result.trace["action"].to_numpy().reshape(30, 3)
    for seat, (learner,) in enumerate(result.learners):
        np.testing.assert_array_equal(learner.heard, np.delete(actions, seat, axis=1))


@pytest.mark.parametrize("name", ["chicken", "public_goods"])
def test_noise_is_gaussian_in_all_that_a_seat_sees_and_leaves_the_metrics_exact(name):
    quiet = load_game(name)
    game, players = quiet.replace(noise=0.5), [Fixed([0.25, 0.75])] * len(quiet.shape)
    noisy, exact = (play(each, players, 4000, keep="trace", metrics="swap_regret") for each in (game, quiet))
    for metric, values in exact.metrics.items():
        np.testing.assert_array_equal(noisy.metrics[metric], values)
    errors = (noisy.trace - exact.trace)[["payoffs_0", "payoffs_1", "reward", "earned"]].to_numpy()
    seen = errors[:, :2] * game.unit
    assert stats.kstest(seen.ravel(), stats.norm(0, 0.5).cdf).pvalue > 1e-3
    correlations = np.corrcoef(seen.reshape(4000, -1).T)
    assert abs(correlations - np.eye(len(correlations))).max() < 0.06
    np.testing.assert_allclose(errors[:, 2], errors[range(len(errors)), exact.trace["action"]], atol=1e-12)
    np.testing.assert_allclose(errors[:, 3], seen @ [0.25, 0.75], atol=1e-12)


def test_under_noise_runs_differ_and_no_bound_is_claimed():
    game, hood = load_game("tilted_pennies", noise=0.1), agents.HOOD()
    assert len(set(play(game, "hedge", 100, runs=3).regret[:, -1, 0])) == 3
    assert hood.bound(game, game.seat(), [hood], np.ones(1)) is None
    assert str(game) == "tilted_pennies (2x2, noise 0.1)"
    with pytest.raises(ValueError, match="noise must be"):
        game.replace(noise=-1)


def test_a_pinned_range_keeps_regret_continuous_in_the_payoffs():
    payoffs = (load_game("tilted_pennies").payoffs + 1) / 2
    games = [FullInformationGame(factor * payoffs, payoff_range=(0, 2)) for factor in (1, 1.001)]
    first, second = (play(game, "optimistic_hedge", 5000).metrics["peak_regret"][0, -1] for game in games)
    np.testing.assert_allclose(first, second, rtol=1e-3)
    assert str(games[0]) == "FullInformationGame (2x2, range 0 to 2)"
    np.testing.assert_allclose(games[0].drawn(np.full(8, 0.75)).payoffs, 1.5)


def test_swap_regret_is_refused_for_too_many_actions():
    with pytest.raises(ValueError, match=r"10,000,000,000 in .* the limit is 100,000,000"):
        play(FullInformationGame(np.zeros((1, 10**5))), "hedge", 10, metrics="swap_regret")
