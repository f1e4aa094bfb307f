"""Our vector environments against the library's own, and PettingZoo through SuperSuit."""

import copy

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import state_test

from fair_envs import agents
from fair_envs.envs.registration import ENVIRONMENTS
from fair_envs.envs.sb3 import make_self_play_env, make_vec_env

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")
supersuit = pytest.importorskip("supersuit")

IDS = pytest.mark.parametrize("env_id", ENVIRONMENTS)
ZOO = {env_id: f"fair_envs/{family}-v0" for env_id, (family, has_seats) in ENVIRONMENTS.items() if has_seats}
SHARED = pytest.mark.parametrize("env_id", ["FairZeroSum-v0", "FullInformation-v0"])
QUICK = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}


def weights(model):
    return torch.cat([each.detach().ravel() for each in model.policy.parameters()])


def sampled(env):
    return np.array([env.action_space.sample() for _ in range(env.num_envs)])


@IDS
def test_ppo_trains_on_the_id(env_id):
    model = sb3.PPO("MlpPolicy", env_id, seed=0, **QUICK)
    untrained = weights(model)
    assert not torch.equal(weights(model.learn(32)), untrained)


@IDS
def test_ppo_trains_twice_identically_on_our_vec_env(env_id):
    def trained(seed):
        return weights(sb3.PPO("MlpPolicy", make_vec_env(env_id, 4, horizon=10), seed=seed, **QUICK).learn(128))

    assert torch.equal(trained(0), trained(0))
    assert not torch.equal(trained(0), trained(1))


@pytest.mark.parametrize("arguments", [{}, {"game": "random", "observation": "statistics"}], ids=["plain", "random"])
@IDS
def test_our_vec_env_plays_as_the_librarys_does(env_id, arguments):
    ours = make_vec_env(env_id, 3, horizon=4, **arguments)
    theirs = sb3.common.env_util.make_vec_env(lambda: gym.make(env_id, horizon=4, **arguments), 3)
    for env in (ours, theirs):
        env.seed(7)
    ours.action_space.seed(0)
    assert np.array_equal(ours.reset(), theirs.reset())
    for step in range(1, 10):
        actions = sampled(ours)
        (*arrays, infos), (*expected, expected_infos) = ours.step(actions), theirs.step(actions)
        for array, wanted in zip(arrays, expected, strict=True):
            assert np.array_equal(array, wanted) and array.dtype == wanted.dtype
        for info, wanted in zip(infos, expected_infos, strict=True):
            assert info.keys() == wanted.keys() and info["TimeLimit.truncated"] == (step % 4 == 0)
            if step % 4 == 0:
                assert np.array_equal(info["terminal_observation"], wanted["terminal_observation"])
                assert info["regret"] == wanted["regret"]
                assert info["episode"]["r"] == pytest.approx(wanted["episode"]["r"], abs=1e-6)
    assert ours.get_attr("game") == theirs.get_attr("game")
    assert ours.env_method("metrics", indices=2)[0]["regret"][0] == theirs.env_method("metrics")[2]["regret"][0]


@SHARED
def test_self_play_is_the_parallel_environment_with_each_seat_marked(env_id):
    env, zoo = make_self_play_env(env_id, 2, horizon=5), pettingzoo.make("parallel", ZOO[env_id], horizon=5)
    seats = zoo.max_num_agents
    env.seed(10), env.action_space.seed(0), env.reset(), zoo.reset(seed=11)
    for _ in range(5):
        actions = sampled(env)
        _, rewards, dones, infos = env.step(actions)
        observations, paid, _, _, zoo_infos = zoo.step(dict(zip(zoo.possible_agents, actions[seats:], strict=True)))
        assert rewards[seats:] == pytest.approx(list(paid.values()))
    assert dones.all()
    for seat, (player, info) in enumerate(zip(zoo.possible_agents, infos[seats:], strict=True)):
        marks = [1 if other == seat else -1 for other in range(seats)]
        assert info["terminal_observation"].tolist() == [*observations[player], *marks]
        assert env.observation_space.contains(info["terminal_observation"])
        assert info["TimeLimit.truncated"] and info["regret"] == zoo_infos[player]["regret"]


@pytest.mark.parametrize(
    "env_id, arguments",
    [("PartialMonitoring-v0", {}), ("GroupwiseExperts-v0", {}), ("FairZeroSum-v0", {"game": "one_good_row"})],
)
def test_self_play_refuses_seats_that_one_policy_cannot_share(env_id, arguments):
    with pytest.raises(ValueError, match="same actions and feedback"):
        make_self_play_env(env_id, **arguments)


def test_a_bad_action_plays_no_round():
    env = make_self_play_env("FairZeroSum-v0", 2)
    env.seed(0), env.reset()
    twin = copy.deepcopy(env)
    for bad in ([0, 1, 2], [0, 1, 2, 3], [0.5] * 4):
        with pytest.raises(ValueError, match="action"):
            env.step(np.array(bad))
    assert np.array_equal(env.step(np.ones(4, int))[0], twin.step(np.ones(4, int))[0])


@pytest.mark.filterwarnings("error")
def test_the_librarys_tools_work_on_our_vec_env():
    env = make_vec_env("FairZeroSum-v0", 2, game=[[1, 1], [0, 0]], alpha=0, horizon=200, render_mode="rgb_array")
    mean, _ = sb3.common.evaluation.evaluate_policy(agents.TsallisINF().policy(env, seed=0), env, 4)
    assert 170 < mean < 200
    assert env.render().ndim == 3
    assert sb3.common.vec_env.VecNormalize(env).reset().shape == (2, 6)


@pytest.mark.parametrize("env_id", ZOO)
def test_state_is_every_seats_observation(env_id):
    env = pettingzoo.make("parallel", ZOO[env_id], horizon=20)
    state_test(pettingzoo.make("aec", ZOO[env_id], horizon=20), env)
    env.reset(seed=0)
    observations = env.step({player: env.action_space(player).sample() for player in env.agents})[0]
    assert np.array_equal(env.state(), np.concatenate(list(observations.values())))


def through_supersuit(env_id, copies):
    env = pettingzoo.make("parallel", ZOO[env_id], horizon=5)
    if env_id == "PartialMonitoring-v0":
        env = supersuit.pad_action_space_v0(supersuit.pad_observations_v0(env))
    return supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), copies, 0, "stable_baselines3")


@pytest.mark.parametrize("env_id", ZOO)
def test_supersuit_passes_on_the_truncation_the_last_observation_and_the_regret(env_id):
    env = through_supersuit(env_id, 2)
    env.venv.reset(seed=0), env.action_space.seed(0)
    for _ in range(5):
        observations, _, dones, infos = env.step(sampled(env))
    assert dones.all() and (observations[:, 0] == 1).all()
    assert all(info["TimeLimit.truncated"] and info["terminal_observation"][0] == 0 for info in infos)
    assert len({info["regret"] for info in infos}) > 2
    model = sb3.PPO("MlpPolicy", env, **QUICK)
    untrained = weights(model)
    assert not torch.equal(weights(model.learn(16)), untrained)


@SHARED
def test_supersuits_copies_have_their_own_noise(env_id):
    env = through_supersuit(env_id, 8)
    env.reset()
    actions = np.ones_like(sampled(env))
    first_seats = np.hstack([env.step(actions)[0] for _ in range(4)])[:: env.num_envs // 8]
    assert len(np.unique(first_seats, axis=0)) > 1
