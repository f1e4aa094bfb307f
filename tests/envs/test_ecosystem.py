"""What other libraries expect of an environment's arguments, seeds, options and infos."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import render_test

from fair_envs import CannotPlayError, GroupwiseGame, agents, load_game, make_parallel_vec, make_vec_env, play
from fair_envs.envs.registration import ENVIRONMENTS
from fair_envs.opponents import Fixed, Mixture, TitForTat

FAIR, FULL, SPAM = "FairZeroSum-v0", "FullInformation-v0", "PartialMonitoring-v0"
PURE = [Fixed(row) for row in np.eye(3)]
every_id = pytest.mark.parametrize("name", ENVIRONMENTS)


def episode(env, action=0, **resetting):
    env.reset(**resetting)
    return [env.step(action) for _ in range(env.unwrapped.horizon)]


def seen(env, action=0, **resetting):
    return np.array([step[0] for step in episode(env, action, **resetting)])


@every_id
@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
@pytest.mark.parametrize("game", [None, "random", "object"])
def test_an_unknown_keyword_is_pythons_type_error_with_a_hint(name, make, game):
    game = gym.make(name).unwrapped.game if game == "object" else game
    with pytest.raises(TypeError, match=r"unexpected keyword argument 'horizn'.*Did you mean 'horizon'"):
        make(name, game=game, horizn=1)


@pytest.mark.parametrize("game", [[[1, 0], [0, 1]], "examples/games/penalty_kicks.csv"])
def test_so_it_is_for_a_table_and_a_file(game):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gym.make(FAIR, game=game, frameskip=1)


@pytest.mark.parametrize("limit", [3, 20_000])
def test_max_episode_steps_is_the_horizon(limit):
    env = gym.make(FAIR, max_episode_steps=limit)
    others = [gym.make(env.spec), *(gym.make_vec(FAIR, 2, mode, max_episode_steps=limit) for mode in (None, "sync"))]
    horizons = [each.unwrapped.horizon for each in (env, *others[:2], others[2].envs[0])]
    assert horizons == [limit] * 4 and "regret" in episode(env)[-1][4]


def test_a_limit_that_is_never_reached_changes_nothing():
    assert gym.make(FAIR, horizon=5, max_episode_steps=9).unwrapped.horizon == 5
    assert gym.make(FAIR, max_episode_steps=-1).unwrapped.horizon == 10_000
    data = GroupwiseGame([[0, 1], [1, 0]], [[1], [1]])
    assert gym.make("GroupwiseExperts-v0", game=data, max_episode_steps=9).unwrapped.horizon == 2


def test_a_games_own_actions_option_reaches_it():
    assert gym.make(FULL, game="cournot", actions=4).action_space.shape == (4,)
    assert gym.make(FULL, game={"name": "cournot", "actions": 4}, actions="discrete").action_space.n == 4
    with pytest.raises(TypeError, match="twice"):
        gym.make(FULL, game={"name": "cournot", "actions": 4}, actions=5)


def test_human_rendering_prints_every_round(capsys):
    render_test(lambda render_mode: pettingzoo.make("aec", "fair_envs/fair_zero_sum-v0", render_mode=render_mode))
    capsys.readouterr()
    episode(gym.make(FAIR, horizon=2, render_mode="human"))
    printed = capsys.readouterr().out
    assert [printed.count(f"round {played} of 2") for played in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("make, action", [(gym.make, 0), (lambda *a, **k: gym.make_vec(*a, 2, **k), [0, 0])])
def test_np_random_and_its_seed_decide_the_episodes(make, action):
    env, twin = (make(FAIR, horizon=40) for _ in range(2))
    assert env.np_random_seed > 2**64  # Gymnasium draws 128 bits
    assert np.array_equal(seen(env, action), seen(twin, action, seed=env.np_random_seed))
    fresh = make(FAIR, horizon=40)
    assert np.array_equal(seen(fresh, action), seen(twin, action, seed=fresh.np_random_seed))
    for each in (env, twin):
        each.np_random = np.random.default_rng(3)
    first, second = seen(env, action), seen(env, action)
    assert np.array_equal(first, seen(twin, action)) and np.array_equal(second, seen(twin, action))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("seed", [2**64 - 1, 2**127])
def test_long_seeds_give_the_trajectories_of_sync_mode(seed):
    native, sync = (gym.make_vec(FAIR, 2, mode, horizon=40) for mode in (None, "sync"))
    sync.reset(seed=seed)
    assert np.array_equal(seen(native, [0, 0], seed=seed), [sync.step([0, 0])[0] for _ in range(40)])


def test_a_bool_is_a_discrete_action():
    env, envs = gym.make(FAIR, horizon=9), gym.make_vec(FAIR, 2, horizon=9)
    assert all(np.array_equal(seen(env, true, seed=0), seen(env, 1, seed=0)) for true in (True, np.True_))
    assert np.array_equal(seen(envs, [True, False], seed=0), seen(envs, [1, 0], seed=0))


def test_words_are_in_every_steps_info():  # a replay buffer can fill a gap in numbers, and not one in words
    infos = [step[4] for step in episode(gym.make(SPAM, horizon=3))]
    env = pettingzoo.make("parallel", "fair_envs/partial_monitoring-v0", horizon=3)
    env.reset()
    infos += [env.step(dict.fromkeys(env.agents, 0))[4]["player_0"] for _ in range(3)]
    assert [info["reward_mode"] for info in infos] == ["estimated"] * 6


def test_an_unknown_option_of_reset_is_named():
    for env in (gym.make(FAIR), gym.make_vec(FAIR, 2)):
        with pytest.raises(ValueError, match="Did you mean 'opponent'"):
            env.reset(options={"oponent": "uniform"})
    for env in (pettingzoo.make("aec", "fair_envs/fair_zero_sum-v0"), make_parallel_vec(FAIR, 2)):
        with pytest.warns(UserWarning, match="horizon"):
            env.reset(options={"horizon": 3})
        with pytest.raises(ValueError, match="no seat for an opponent"):
            env.reset(options={"opponent": "uniform"})


@pytest.mark.parametrize("make, action", [(gym.make, 0), (lambda *a, **k: gym.make_vec(*a, 5, **k), [0] * 5)])
def test_reset_changes_the_opponent_from_that_episode_on(make, action):
    env, wanted = make(FAIR, horizon=20), make(FAIR, horizon=20, opponent="exp3_ix")
    space, _ = env.observation_space, (episode(env, action, seed=1), episode(wanted, action, seed=1))
    assert np.array_equal(seen(env, action, options={"opponent": "exp3_ix"}), seen(wanted, action))
    with pytest.raises(CannotPlayError):
        env.reset(options={"opponent": "hedge"})
    assert np.array_equal(seen(env, action), seen(wanted, action)) and env.observation_space is space


def test_infos_say_which_member_was_drawn():
    env = gym.make(FAIR, horizon=2, opponent=Mixture(PURE))
    columns, drawn = env.unwrapped.layout()["opponent_actions"], []
    for number in range(12):
        drawn.append(env.reset(seed=None if number else 4)[1]["member"])
        *_, (observation, *_, info) = (env.step(0) for _ in range(2))
        assert info["member"] == drawn[-1] == observation[columns].argmax()
    assert drawn == play("biased_rps", ["uniform", Mixture(PURE)], 2, 12, 4).values("member", 1)[:, -1].tolist()
    envs = gym.make_vec(FAIR, 20, horizon=1, opponent=Mixture(PURE))
    members, (observations, *_, info) = envs.reset(seed=0)[1]["member"], envs.step([0] * 20)
    assert members.tolist() == info["member"].tolist() == observations[:, columns].argmax(axis=1).tolist()
    assert gym.make(FULL, opponent=Mixture(["uniform", "hedge"])).reset(seed=0)[1]["member"].shape == (2,)


def test_metrics_are_the_finished_episodes_until_the_next_first_step():
    env = gym.make(FAIR, horizon=5, opponent=PURE[1])
    final = episode(env, seed=0)[-1][4]["regret"]
    for options in (None, {"opponent": PURE[1]}):
        env.reset(options=options)
        assert env.unwrapped.metrics()["regret"][0] == final != 0
    env.step(0)
    assert env.unwrapped.metrics()["regret"][0] == pytest.approx(final / 5)


def test_a_vec_env_holds_its_seed_and_options_until_reset():
    pytest.importorskip("stable_baselines3")
    env, twin = (make_vec_env(FAIR, 3, horizon=4, alpha=0.1) for _ in range(2))
    for each in (env, twin):
        each.seed(0), each.reset()
    env.seed(5), env.set_options({"opponent": Mixture(PURE)})
    assert np.array_equal(*([each.step(np.zeros(3, int))[0] for _ in range(12)] for each in (env, twin)))
    env.reset()
    wanted = gym.make_vec(FAIR, 3, opponent=Mixture(PURE)).reset(seed=5)[1]["member"].tolist()
    assert [info["member"] for info in env.reset_infos] == wanted
    assert [info["member"] for info in [env.step(np.zeros(3, int))[3] for _ in range(4)][-1]] == wanted
    assert (
        env.get_attr("action_space") == [env.action_space] * 3 and "ansi" in env.get_attr("metadata")[0]["render_modes"]
    )
    assert gym.make(env.get_attr("spec")[0]).unwrapped.game.alpha == 0.1
    env.set_options([{"opponent": "uniform"}, {}, {}])
    with pytest.raises(ValueError, match="Mixture"):
        env.reset()


@pytest.mark.parametrize("copies", [1, 20])
def test_memory_holds_the_last_joint_actions_with_the_seats_own_first(copies):
    shape, rng = (2, 3, 4), np.random.default_rng(0)
    game = load_game("random_general_sum", actions=shape)
    env = make_parallel_vec(FULL, copies, game=game, actions="discrete", memory=2)
    observations, history = env.reset(seed=0)[0], np.zeros((copies, 18))
    for _ in range(4):
        assert np.array_equal(observations["player_1"][:, env.layout(1)["memory"]], history)
        actions = [rng.integers(count, size=copies) for count in shape]
        observations = env.step(dict(zip(env.agents, actions, strict=True)))[0]
        history = np.hstack([*(np.eye(shape[seat])[actions[seat]] for seat in (1, 0, 2)), history[:, :9]])
        assert observations["player_1"] in env.observation_space("player_1")


def test_a_reactive_policy_needs_memory():
    env = gym.make(FULL, game="prisoners_dilemma", opponent=Fixed([0, 1]), actions="discrete", memory=1)
    policy, observation, moves = TitForTat().policy(env), env.reset(seed=0)[0], []
    for _ in range(3):
        moves.append(policy.predict(observation)[0])
        observation = env.step(moves[-1])[0]
    assert moves == [0, 1, 1]
    agents.Hedge().policy(env).predict(env.reset()[0])
    with pytest.raises(CannotPlayError, match="memory=1"):
        TitForTat().policy(gym.make(FULL, game="prisoners_dilemma"))


def test_memory_never_shows_a_hidden_outcome():
    with pytest.raises(ValueError, match="not shown"):
        gym.make(SPAM, memory=1)


def test_under_same_step_resets_words_are_only_in_the_final_info():
    envs = gym.make_vec(SPAM, 2, horizon=2, autoreset_mode="SameStep")
    first, last = (step[4] for step in episode(envs, [0, 0]))
    assert first == {} and "reward_mode" not in last
    assert last["final_info"]["reward_mode"].tolist() == ["estimated"] * 2


def test_policy_regret_is_refused_with_the_way_to_get_it():
    with pytest.raises(ValueError, match=r"again for every action.*play\("):
        gym.make(FULL, metrics="policy_regret")


def test_in_turns_each_seat_sees_its_last_round_and_then_leaves():
    env = pettingzoo.make("aec", "fair_envs/full_information-v0", game="prisoners_dilemma", horizon=1)
    env.reset()
    env.step([1, 0]), env.step([0, 1])
    with pytest.raises(ValueError, match="None"):
        env.step([1, 0])
    endings = []
    for player in env.agent_iter():
        _, reward, _, truncated, info = env.last()
        endings.append((player, reward, truncated, info["regret"]))
        env.step(None)
    assert endings == [("player_0", 0, True, pytest.approx(1)), ("player_1", 5, True, 0)]
    assert not (env.agents or env.rewards or env.infos or env.truncations)
