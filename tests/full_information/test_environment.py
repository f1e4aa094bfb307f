"""What is particular to FullInformation-v0. The libraries' checkers run on its default in tests/envs."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import api_test, parallel_api_test

from fair_envs import agents, load_game, play
from fair_envs.opponents import Replay

ZOO_ID = "fair_envs/full_information-v0"


def test_the_default_is_a_match_against_optimistic_hedge_in_the_tilted_jordan_game():
    env = gym.make("FullInformation-v0")
    policy, (observation, info), earned = agents.HOOD(0.5).policy(env), env.reset(seed=0), []
    while not info:
        observation, reward, _, _, info = env.step(policy.predict(observation)[0])
        earned.append(reward)
    result = play("tilted_jordan", [agents.HOOD(0.5), "optimistic_hedge", "optimistic_hedge"], 1000)
    assert len(earned) == 1000 and observation.dtype == np.float64
    assert info["regret"] == pytest.approx(result.regret[0, -1, 0], abs=1e-9)
    assert np.mean(earned) == pytest.approx(result.values("mean_payoff")[0, -1])


def test_a_discrete_action_counts_as_a_pure_strategy():
    game, actions = load_game("cournot", players=3), np.random.default_rng(0).integers(7, size=(20, 3))
    env = pettingzoo.make("parallel", ZOO_ID, game=game, actions="discrete", horizon=20)
    env.reset(seed=0)
    for first, second, third in actions:
        observations, rewards, *_ = env.step({"player_0": first, "player_1": second, "player_2": third})
        assert list(rewards.values()) == game.payoffs[:, first, second, third].tolist()
        shown = observations["player_1"][env.unwrapped.layout(1)["payoffs"]]
        standard = np.interp(game.payoffs[1, first, :, third], [game.payoffs.min(), game.payoffs.max()], [-1, 1])
        np.testing.assert_allclose(shown, standard, atol=1e-15)
    result = play(game, [Replay(column) for column in actions.T], 20)
    np.testing.assert_equal(env.unwrapped.metrics(), {name: x[0, -1] for name, x in result.metrics.items()})


def test_a_mixed_action_earns_its_expected_payoff_in_the_users_units():
    game, strategies = load_game("chicken"), [np.array([0.25, 0.75]), np.array([0.6, 0.4])]
    env = pettingzoo.make("parallel", ZOO_ID, game=game)
    env.reset(seed=0)
    rewards = env.step(dict(zip(env.agents, strategies, strict=True)))[1]
    assert list(rewards.values()) == pytest.approx([strategies[0] @ table @ strategies[1] for table in game.payoffs])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("actions", ["discrete", "mixed"])
def test_pettingzoos_checkers_pass_with_unequal_action_counts(actions):
    options = {"game": load_game("random_general_sum", actions=[2, 5, 1, 3]), "actions": actions, "horizon": 10}
    parallel_api_test(pettingzoo.make("parallel", ZOO_ID, **options), num_cycles=20)
    api_test(pettingzoo.make("aec", ZOO_ID, **options), num_cycles=20)
