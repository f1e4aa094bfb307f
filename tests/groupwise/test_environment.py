import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from fair_envs import CannotPlayError, GroupwiseGame, RecordRegret, agents, load_game, play
from fair_envs.opponents import Fixed

ID = "GroupwiseExperts-v0"
LOSSES, GROUPS = [[0, 1], [1, 0], [0.5, 0.25]], [[1, 0], [1, 1], [0, 1]]
SETUPS = [
    {},
    {"game": "random"},
    {"game": "random", "groups": 30, "experts": 3},
    {"game": "two_phase", "observation": "statistics"},
    {"game": "adaptive_adversary", "actions": "mixed"},
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_gymnasiums_checker_passes(setup):
    check_env(gymnasium.make(ID, horizon=20, **setup).unwrapped, skip_render_check=bool(setup))


def test_stable_baselines3s_checker_passes():
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    checker.check_env(gymnasium.make(ID, horizon=20).unwrapped)


def test_groups_come_before_the_move_and_losses_after():
    env = gymnasium.make(ID, game=LOSSES, groups=GROUPS)
    layout, (observation, _) = env.unwrapped.layout(), env.reset(seed=0)
    assert observation.dtype == np.float64 and not observation[layout["payoffs"]].any()
    for row in range(3):
        assert observation[layout["groups"]].tolist() == GROUPS[row]
        observation, reward, terminated, truncated, info = env.step(0)
        assert observation[layout["payoffs"]].tolist() == [1 - 2 * loss for loss in LOSSES[row]]
        assert (reward, terminated, truncated) == (-LOSSES[row][0], False, row == 2)
    assert info == {"regret": 1.25}
    assert env.unwrapped.metrics()["group_regret"].tolist() == [0, 1.25]


def test_a_horizon_beyond_the_data_is_refused():
    with pytest.raises(ValueError, match="no row 3"):
        gymnasium.make(ID, game=GroupwiseGame(LOSSES, GROUPS), horizon=4)


def test_the_adversary_may_not_see_a_discrete_action():
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises(CannotPlayError, match="actions='mixed'"):
            make(ID, game="adaptive_adversary")


@pytest.mark.parametrize("name", ["overlapping_groups", "adaptive_adversary"])
@pytest.mark.parametrize("agent", [agents.AdaNormalHedge(), agents.PairHedge(anytime=False), agents.Hedge()], ids=repr)
def test_a_policy_in_the_environment_has_the_regret_of_play(agent, name):
    env = RecordRegret(gymnasium.make(ID, game=name, horizon=300, actions="mixed"))
    policy, (observation, _) = agent.policy(env), env.reset(seed=5)
    for _ in range(300):
        observation = env.step(policy.predict(observation)[0])[0]
    np.testing.assert_allclose(env.result().group_regret, play(name, agent, 300, seed=5).group_regret, atol=1e-9)


@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_the_native_vector_environment_matches_sync_mode(setup):
    native = gymnasium.make_vec(ID, 18, horizon=6, **setup)
    sync = gymnasium.make_vec(ID, 18, "sync", horizon=6, **setup)
    assert np.array_equal(native.reset(seed=1)[0], sync.reset(seed=1)[0])
    native.action_space.seed(0)
    for _ in range(14):
        actions = native.action_space.sample()
        ours, theirs = native.step(actions), sync.step(actions)
        assert all(np.array_equal(a, b) for a, b in zip(ours[:4], theirs[:4], strict=True))
        assert np.array_equal(ours[4].get("regret"), theirs[4].get("regret"))


def test_a_random_game_is_fresh_each_episode_and_is_the_one_played():
    env = gymnasium.make(ID, game="random", horizon=50)
    env.reset(seed=2)
    first = env.unwrapped.game
    for _ in range(50):
        env.step(0)
    assert np.array_equal(
        env.unwrapped.metrics()["group_regret"], play(first, Fixed(np.eye(6)[0]), 50, seed=2).group_regret[0, -1]
    )
    env.reset()
    assert env.unwrapped.game != first != load_game("random_groups")


def test_rendering_shows_each_groups_regret_and_the_coming_groups():
    env = gymnasium.make(ID, game=LOSSES, groups=GROUPS, group_names=["$north", "south"], render_mode="ansi")
    env.reset(seed=0)
    env.step(1)
    assert [line.split() for line in env.render().splitlines()[-2:]] == [
        ["$north", "yes", "1", "1"],
        ["south", "yes", "0", "0"],
    ]
    env.step(0)
    env.step(0)
    assert "yes" not in env.render()


def test_of_many_groups_those_with_most_regret_are_rendered():
    losses, groups = np.column_stack([np.linspace(0, 1, 30), np.zeros(30)]), np.eye(30)
    texts, pictures = (gymnasium.make(ID, game=losses, groups=groups, render_mode=m) for m in ("ansi", "rgb_array"))
    for env in (texts, pictures):
        env.reset(seed=0)
    blank = pictures.render()
    for _ in range(30):
        texts.step(0)
        pictures.step(0)
    assert [int(line.split()[0]) for line in texts.render().splitlines()[-12:]] == list(range(18, 30))
    assert blank.shape == pictures.render().shape and (blank != pictures.render()).any()
