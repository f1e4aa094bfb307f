"""Registering an environment tests it."""

import copy
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from pettingzoo.utils import parallel_to_aec

from fair_envs import RecordRegret, agents, load_game, play
from fair_envs.envs.registration import ENVIRONMENTS, family_module

every_id = pytest.mark.parametrize("name", ENVIRONMENTS)
every_zoo_id = pytest.mark.parametrize(
    "name", [f"fair_envs/{family}-v0" for family, has_seats in ENVIRONMENTS.values() if has_seats]
)
every_form = pytest.mark.parametrize(
    "form", [{"actions": "discrete"}, {"actions": "mixed", "observation": "statistics"}], ids=["discrete", "mixed"]
)


def moves(space, count):
    space = copy.deepcopy(space)
    space.seed(0)
    return [space.sample() for _ in range(count)]


@every_id
@every_form
@pytest.mark.parametrize("game", [None, "random"])
def test_gymnasiums_checker(name, form, game):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(name, game=game, horizon=30, **form), skip_render_check=game is not None)


@every_id
@every_form
def test_stable_baselines_checker(name, form):
    pytest.importorskip("stable_baselines3.common.env_checker").check_env(
        gym.make(name, horizon=30, **form), warn=False
    )


@every_zoo_id
@every_form
@pytest.mark.filterwarnings("ignore:.*observation space.*", "ignore:.*different shapes.*")
def test_pettingzoos_checkers(name, form):
    def maker(kind):
        return lambda: pettingzoo.make(kind, name, max_cycles=20, **form)

    parallel_api_test(maker("parallel")(), num_cycles=50)
    api_test(maker("aec")(), num_cycles=50)
    parallel_seed_test(maker("parallel"))
    seed_test(maker("aec"))


@every_id
@every_form
@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"]
)
@pytest.mark.parametrize(
    "make", [gym.make, lambda name, **more: gym.make_vec(name, 19, **more)], ids=["single", "vector"]
)
def test_a_copy_taken_mid_episode_plays_on_identically(name, form, duplicate, make):
    env = make(name, game="random", horizon=25, **form)
    actions = moves(env.action_space, 25)
    env.reset(seed=3)
    for action in actions[:10]:
        env.step(action)
    twin = duplicate(env)
    endings = [[*map(each.step, actions[10:]), each.reset(), each.step(actions[0])] for each in (env, twin)]
    assert data_equivalence(*endings, exact=True)


@every_zoo_id
@every_form
def test_the_aec_form_matches_pettingzoos_own_conversion(name, form):
    ours = pettingzoo.make("aec", name, horizon=4, **form)
    theirs = parallel_to_aec(pettingzoo.make("parallel", name, horizon=4, **form))
    with pytest.raises(gym.error.ResetNeeded):
        ours.step(0)
    histories = []
    for env in (ours, theirs):
        env.reset(seed=2)
        actions, history = {player: moves(env.action_space(player), 4) for player in env.agents}, []
        for player in env.agent_iter():
            history.append([player, *env.last(), list(env.agents), list(env.rewards.values())])
            env.step(None if env.truncations[player] else actions[player].pop())
        histories.append(history)
    np.testing.assert_equal(*histories)
    assert len(histories[0]) == 5 * len(ours.possible_agents)
    with pytest.raises(gym.error.ResetNeeded):
        ours.step(None)


@every_zoo_id
def test_a_pickled_parallel_environment_plays_on_identically(name):
    env = pettingzoo.make("parallel", name, horizon=10)
    env.reset(seed=1)
    actions = {player: moves(env.action_space(player), 1)[0] for player in env.agents}
    env.step(actions)
    twin = pickle.loads(pickle.dumps(env))
    assert data_equivalence(*([each.step(actions) for _ in range(9)] for each in (env, twin)), exact=True)
    assert env.agents == twin.agents == []


@every_id
@every_form
@pytest.mark.parametrize("game", [None, "random"])
@pytest.mark.parametrize(("copies", "mode"), [(18, AutoresetMode.NEXT_STEP), (2, AutoresetMode.SAME_STEP)])
def test_the_native_vector_environment_matches_sync_mode(name, form, game, copies, mode):
    options = {"game": game, "horizon": 6, **form}
    native = gym.make_vec(name, copies, autoreset_mode=mode, **options)
    sync = gym.make_vec(name, copies, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert isinstance(native, family_module(ENVIRONMENTS[name][0]).VectorEnv)
    for seed in (5, list(range(90, 90 - copies, -1))):
        np.testing.assert_equal(native.reset(seed=seed), sync.reset(seed=seed))
        for action in moves(native.action_space, 15):
            ours, theirs = native.step(action), sync.step(action)
            for info in (ours[4], theirs[4]):
                info["final_obs"] = np.stack(info.get("final_obs", [0]))
            if mode == AutoresetMode.SAME_STEP:  # ours has words only in final_info
                theirs[4].pop("reward_mode", None), theirs[4].pop("_reward_mode", None)
            np.testing.assert_equal(ours, theirs)
            assert ours[0] in native.observation_space


@every_id
@every_form
def test_mistakes_raise_and_change_nothing(name, form):
    env, twin = (gym.make(name, horizon=3, **form) for _ in range(2))
    good, size = moves(env.action_space, 1)[0], env.unwrapped.game.shape[0]
    with pytest.raises(gym.error.ResetNeeded, match="before step"):
        env.step(good)
    for each in (env, twin):
        each.reset(seed=0)
    bad = [-1, size, 0.5, [0, 1]] if form["actions"] == "discrete" else [0, [np.nan] * size, [np.inf] * size, [1] * 99]
    arrays = [np.full(size, np.nan), np.full(size, -np.inf, np.float32), np.ones((size, 1)), np.ones(size + 1)]
    bad += [*arrays, np.ones(size, complex), np.full(size, "1"), bytes(8 * size)]
    for _ in range(3):
        for action in [*bad, None, "rock"]:
            with pytest.raises(ValueError, match="invalid action"):
                env.step(action)
        step = env.step(good)
        assert data_equivalence(step, twin.step(good), exact=True)
    assert step[2:4] == (False, True)
    with pytest.raises(gym.error.ResetNeeded, match="has ended"):
        env.step(good)
    assert step[4]["regret"] == env.unwrapped.metrics()["regret"][0]


@every_id
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 0}, "horizon"),
        ({"actions": "mixd"}, "Did you mean 'mixed'"),
        ({"observation": "statistic"}, "Did you mean 'statistics'"),
        ({"game": "no_such_game"}, "unknown game"),
        ({"game": "random", "seed": 0}, r"reset\(seed"),
        ({"memory": -1}, "memory"),
        ({"horizon": 9, "max_episode_steps": 8}, "give one of them"),
        ({"seat": 9}, "seat"),
    ],
)
def test_bad_arguments_name_their_cause(name, options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(name, **options)


@every_id
def test_rendering_shows_the_round(name):
    frames = {}
    for mode in ("ansi", "rgb_array"):
        env = gym.make(name, render_mode=mode, horizon=9)
        env.reset(seed=0)
        frames[mode] = [env.render(), env.step(moves(env.action_space, 1)[0]), env.render()][::2]
    assert "round 0 of 9" in frames["ansi"][0] and "round 1 of 9" in frames["ansi"][1]
    before, after = frames["rgb_array"]
    assert before.shape == after.shape and before.shape[2] == 3 and (before != after).any()


def test_many_seats_play_as_in_a_match_and_render_as_a_few():
    game = load_game("random_polymatrix", players=200)
    env = gym.make("FullInformation-v0", game=game, seat=150, horizon=5, render_mode="ansi")
    env.reset(seed=0)
    info = [env.step(np.ones(game.shape[150])) for _ in range(5)][-1][4]
    players = ["optimistic_hedge"] * 150 + ["uniform"] + ["optimistic_hedge"] * 49
    regrets, frame = play(game, players, 5).regret[0, -1], env.render()
    assert info["regret"] == pytest.approx(regrets[150])
    assert len(frame.splitlines()) == 14 and all(f"{game.players[seat]} " in frame for seat in (150, regrets.argmax()))


def test_floors_on_both_seats_reach_environments_and_policies():
    floors = [0.2, 0, 0.1], [0.05, 0.05, 0.3]
    env = gym.make("FairZeroSum-v0", floors=floors, seat=1, actions="mixed", horizon=300)
    policy, (observation, info) = agents.Exp3IX().policy(env), env.reset(seed=0)
    while not info:
        observation, *_, info = env.step(policy.predict(observation)[0])
    wanted = play(env.unwrapped.game, ["informed_hedge", "exp3_ix"], 300).regret[0, -1, 1]
    assert info["regret"] == pytest.approx(wanted, abs=1e-4)


@every_id
def test_record_regret_keeps_every_episode(name):
    env, finals = RecordRegret(gym.make(name, horizon=40), name="mine"), []
    for episode, length in enumerate([40, 40, 7, 40, 13]):
        env.reset(seed=episode)
        for action in moves(env.action_space, length):
            env.step(action)
        finals.append(env.unwrapped.metrics()["regret"][0])
    result, joined = env.result(), env.result(joined=True)
    assert result.regret[:, -1, 0].tolist() == [finals[0], finals[1], finals[3]]
    assert (result.rounds[-1], joined.rounds[-1]) == (40, 140)
    for each in (result, joined):
        assert each.plot().lines[0].get_label() == "mine" and "mine" in str(each)
