import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import fair_envs
from fair_envs import CannotPlayError, agents, load_game, play
from fair_envs.opponents import BestResponse, Fixed, InformedHedge, Uniform

ID = "FairZeroSum-v0"
GAME = load_game("biased_rps")
LEARNERS = [agents.FairETC(), agents.FairUCB(), agents.Exp3IX(), agents.TsallisINF()]


def episode(env, policy, seed=None):
    observation, info = env.reset(seed=seed)
    observations = []
    while not info:
        observation, _, _, _, info = env.step(policy.predict(observation)[0])
        observations.append(observation)
    return np.array(observations), info["regret"]


def test_defaults():
    env = gym.make("fair_envs:" + ID).unwrapped
    assert (env.game, env.horizon, env.action_space) == (GAME, 10_000, gym.spaces.Discrete(3))
    assert list(env.layout(seat=0)) == ["first", "action", "reward", "opponent_actions"]
    assert env.observation_space.dtype == np.float32
    assert gym.make(ID, game=[[1, 2], [3, 0]], alpha=0.5).spec.to_json()


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("agent", LEARNERS)
def test_a_policy_repeats_plays_runs_episode_by_episode(agent, seat):
    env = gym.make(ID, horizon=400, seat=seat)
    policy = agent.policy(env, seed=7)
    regrets = [episode(env, policy, seed)[1] for seed in (7, None, None)]
    played = play(GAME, [agent, InformedHedge()][:: 1 - 2 * seat], 400, runs=3, seed=7)
    np.testing.assert_allclose(regrets, played.values("realised_regret", seat)[:, -1], atol=1e-9)
    assert np.isnan(env.unwrapped.metrics()["exploitability"][seat])


@pytest.mark.parametrize("copies", [1, 4])
def test_evaluate_policy_scores_an_agent_as_play_does(copies):
    sb3 = pytest.importorskip("stable_baselines3.common.env_util")
    from stable_baselines3.common.evaluation import evaluate_policy

    env = sb3.make_vec_env(ID, copies, seed=0, env_kwargs={"horizon": 500, "opponent": Fixed([0.6, 0.3, 0.1])})
    mean, deviation = evaluate_policy(agents.FairUCB().policy(env, seed=50), env, n_eval_episodes=24)
    regret = play(GAME, [agents.FairUCB(), Fixed([0.6, 0.3, 0.1])], 500, runs=256).regret[:, -1, 0]
    assert mean == pytest.approx(500 * GAME.solve().value - regret.mean(), abs=4 * deviation / np.sqrt(24))


def test_an_environment_and_an_agent_with_one_seed_are_uncorrelated():
    env = gym.make(ID, alpha=0, opponent=Uniform(), horizon=3000)
    layout, rng = env.unwrapped.layout(), np.random.default_rng(7)

    class Seeded:
        def predict(self, observation):
            return rng.choice(3, p=[1 / 3] * 3), None

    for policy in (Uniform().policy(env, seed=7), Seeded()):
        seen = episode(env, policy, seed=7)[0]
        assert (seen[:, layout["action"]] * seen[:, layout["opponent_actions"]]).sum() == pytest.approx(1000, abs=100)


def test_batched_predictions_restart_copy_by_copy():
    env = gym.make(ID, horizon=50, actions="mixed")
    seen = episode(env, Uniform().policy(env), seed=0)[0]
    policy, first = agents.Exp3IX().policy(env), env.reset()[0]
    _, state = policy.predict(np.stack([first] * 3))
    _, other_state = policy.predict(np.stack([first] * 3))
    for observation in seen[:40]:
        learnt, state = policy.predict(np.stack([observation] * 3), state)
    actions, _ = policy.predict(np.stack([seen[0], first, seen[0]]), state, episode_start=[True, False, False])
    np.testing.assert_allclose(actions[:2], 1 / 3)
    assert np.ptp(learnt[2]) > 0.05 and np.ptp(actions[2]) > 0.05
    assert other_state is not state


def test_mixed_actions_mean_their_positive_part():
    env = gym.make(ID, actions="mixed", opponent=BestResponse())
    for action, strategy in [
        (GAME.solve().free_row,) * 2,
        ([0.2, -1, 0.6], [0.25, 0, 0.75]),
        ([0, -1, 0], [1 / 3] * 3),
    ]:
        env.reset(seed=0)
        env.step(action)
        metrics, expected = env.unwrapped.metrics(), GAME.solve().value - (strategy @ GAME.fair_matrix).min()
        assert [metrics["regret"][0], metrics["exploitability"][0]] == pytest.approx([expected] * 2, abs=1e-15)
    with pytest.raises(CannotPlayError, match="actions='mixed'"):
        gym.make(ID, opponent="best_response")


def test_rewards_are_in_the_users_units_and_statistics_count_cells():
    payoffs = np.array([[10.0, -30.0], [0.0, 50.0]])
    env = gym.make(ID, game=payoffs, noise=None, observation="statistics", opponent="uniform")
    layout, counts = env.unwrapped.layout(), np.zeros((2, 2))
    env.reset(seed=0)
    for t in range(100):
        observation, reward, *_ = env.step(t % 2)
        cell = observation[layout["action"]].argmax(), observation[layout["opponent_actions"]].argmax()
        counts[cell] += 1
        assert reward == payoffs[cell]
    np.testing.assert_allclose(observation[layout["counts"]], counts.ravel() / 100)
    np.testing.assert_allclose(observation[layout["means"]], (payoffs.ravel() + 30) / 80)


@pytest.mark.parametrize("copies", [1, 20])
def test_a_random_game_is_fresh_each_episode_and_is_the_one_that_is_scored(copies):
    env = gym.make_vec(ID, copies, game="random", rows=2, columns=4, alpha=0.5, opponent="equilibrium")
    seen = []
    for seed in (0, None, 0):
        env.reset(seed=seed)
        env.step(np.ones(copies, int))
        expected = [game.solve().value - game.fair_matrix[1] @ game.solve().column for game in env.games]
        np.testing.assert_allclose(env.metrics()["regret"][:, 0], expected, atol=1e-12)
        seen.append(env.game)
    assert seen[0] == seen[2] != seen[1] and seen[0].shape == (2, 4)


def test_self_play_through_pettingzoo_is_play():
    env = fair_envs.fair_zero_sum_v0.parallel_env(horizon=300, actions="mixed")
    policies = {player: agents.FairUCB().policy(env, player) for player in env.possible_agents}
    observations, _ = env.reset(seed=2)
    while env.agents:
        observations, rewards, *_ = env.step({p: policies[p].predict(observations[p])[0] for p in env.agents})
        assert sum(rewards.values()) == 0
    expected = play(GAME, agents.FairUCB(), 300, seed=2).metrics["exploitability"][0, -1]
    np.testing.assert_allclose(env.metrics()["exploitability"], expected, rtol=1e-5)


def test_aec_refuses_a_bad_action_at_once_and_hides_the_first_move():
    env = pettingzoo.make("aec", "fair_envs/fair_zero_sum-v0")
    env.reset(seed=0)
    before = env.observe("player_1").copy()
    with pytest.raises(ValueError, match="invalid action"):
        env.step(3)
    env.step(2)
    assert env.agent_selection == "player_1"
    np.testing.assert_array_equal(env.observe("player_1"), before)
