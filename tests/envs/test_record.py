"""RecordRegret on every kind of environment, and its one long run."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

from fair_envs import (
    GroupwiseGame,
    RecordRegret,
    load_game,
    make_parallel_vec,
    make_self_play_env,
    make_vec_env,
    play,
    ranking,
)
from fair_envs.opponents import Fixed, Replay

FAIR, ZOO = "FairZeroSum-v0", "fair_envs/fair_zero_sum-v0"
ALONE = {"horizon": 6, "opponent": Fixed([0, 1, 0])}
MOVES = [0, 1, 2, 2, 0, 0]


def gymnasium_vector(mode, **options):
    env = RecordRegret(gym.make_vec(FAIR, 2, mode, **ALONE, **options))
    env.reset(seed=0)
    for move in [*MOVES, *[0] * (not options), *MOVES]:  # by default one step is spent on the reset
        env.step([move] * 2)
    assert isinstance(env, gym.vector.VectorEnv)
    return env


def vec_env(kind):
    vec_envs = pytest.importorskip("stable_baselines3.common.vec_env")
    makers = {
        "ours": lambda: vec_envs.VecNormalize(make_vec_env(FAIR, 2, **ALONE)),
        "dummy": lambda: vec_envs.DummyVecEnv([lambda: gym.make(FAIR, **ALONE)] * 2),
        "self-play": lambda: make_self_play_env(FAIR, 2, horizon=6),
    }
    env = RecordRegret(makers[kind]())
    env.reset()
    for move in MOVES * 2:
        env.step(np.array([move, 1] * 2 if kind == "self-play" else [move] * 2))
    assert isinstance(env, vec_envs.VecEnv)
    return env


def zoo(kind):
    bare = make_parallel_vec(ZOO, 2, horizon=6) if kind == "vector" else pettingzoo.make(kind, ZOO, horizon=6)
    env = RecordRegret(bare, name=["mine", "yours"])
    for _ in range(2 if kind == "vector" else 4):
        env.reset()
        for move in MOVES:
            if kind == "aec":
                env.step(move), env.step(1)
            else:
                env.step(
                    {"player_0": [move] * 2, "player_1": [1, 1]}
                    if kind == "vector"
                    else {"player_0": move, "player_1": 1}
                )
    assert env.result().names == ["mine", "yours"]
    return env


KINDS = {
    "vector": lambda: gymnasium_vector(None),
    "same-step vector": lambda: gymnasium_vector(None, autoreset_mode="SameStep"),
    "sync": lambda: gymnasium_vector("sync"),
    **{kind: lambda kind=kind: vec_env(kind) for kind in ("ours", "dummy", "self-play")},
    **{f"zoo {kind}": lambda kind=kind: zoo(kind) for kind in ("parallel", "aec", "vector")},
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_environment_is_recorded(kind):
    env, wanted = KINDS[kind](), play("biased_rps", [Replay(MOVES), ALONE["opponent"]], 6, runs=4)
    result, joined = env.result(), env.result(joined=True)
    assert result.rounds.tolist() == wanted.rounds.tolist()
    assert result.regret == pytest.approx(wanted.regret)
    assert len(joined.regret) * joined.rounds[-1] == 24 and len(joined.games) == len(joined.regret)
    assert joined.regret[:, -1].sum(axis=0) == pytest.approx(wanted.regret[:, -1].sum(axis=0))
    assert str(result).startswith("biased_rps") and len(joined.to_frame())


@pytest.mark.parametrize(
    "name, options",
    [
        (FAIR, {}),
        ("PartialMonitoring-v0", {}),
        ("FullInformation-v0", {"game": "cournot", "players": 5}),
        ("FullInformation-v0", {"game": "chicken", "metrics": ["swap_regret"]}),
        ("GroupwiseExperts-v0", {"game": GroupwiseGame(np.eye(3)[[0, 1, 1]], [[1, 0], [1, 1], [0, 1]], order="cycle")}),
    ],
)
@pytest.mark.parametrize("copies", [1, 17])
def test_joined_episodes_have_the_regret_of_one_long_run(name, options, copies):
    env = gym.make_vec(name, copies, horizon=6, actions="discrete", **options)
    env, game, rng = RecordRegret(env, range(1, 7)), env.game, np.random.default_rng(0)
    own, *others = (rng.integers(count, size=18) for count in game.shape)
    for start in (0, 6, 12):
        env.reset(options={"opponent": [Replay(each[start:]) for each in others]} if others else None)
        for move in own[:15][start : start + 6]:
            env.step([move] * copies)
    players = [Replay(each) for each in (own, *others)]
    wanted = play(game, players, 15, checkpoints=range(1, 16), metrics=options.get("metrics"))
    joined = env.result(joined=True)
    assert "peak_regret" not in joined.metrics and joined.rounds.tolist() == wanted.rounds.tolist()
    for metric in joined.metrics.keys() - {"exploitability"}:
        assert joined.values(metric) == pytest.approx(wanted.values(metric).repeat(copies, 0), abs=1e-12), metric
    assert joined.regret[-1] == pytest.approx(wanted.regret[0], abs=1e-12)
    assert joined.names[1:] == ["changing opponents"] * len(others)


def test_recording_changes_no_step_and_survives_a_copy():
    plain, env = (gym.make("FullInformation-v0", game="random", horizon=9, actions="discrete") for _ in range(2))
    env = RecordRegret(env)
    for seed in range(3):
        plain.reset(seed=seed), env.reset(seed=seed)
        for _ in range(9):
            np.testing.assert_equal(plain.step(1), env.step(1))
        env = pickle.loads(pickle.dumps(copy.deepcopy(env)))
    assert env.result(joined=True).values("mean_payoff")[0, -1] == pytest.approx(
        env.result().values("mean_payoff")[:, -1].mean()
    )
    assert len(set(env.result().regret[:, -1, 0])) == 3 and isinstance(gym.make(env.spec), RecordRegret)


def test_another_environment_is_refused():
    for env in (gym.make("CartPole-v1"), gym.make_vec("CartPole-v1", 2, "sync"), gym.make_vec("CartPole-v1", 2), 3):
        with pytest.raises(TypeError, match="environment of fair-envs"):
            RecordRegret(env)
    with pytest.raises(ValueError, match="no round"):
        RecordRegret(gym.make(FAIR)).result()


@pytest.mark.parametrize("kind", ["ours", "dummy", "self-play"])
def test_the_frame_places_each_run_in_the_training(kind):
    env = vec_env(kind)
    ends = env.result().to_frame().query("round == 6").drop_duplicates("run")
    steps = 6 * env.num_envs
    expected = [[0, 0, steps], [1, 0, steps], [0, 1, 2 * steps], [1, 1, 2 * steps]]
    assert ends[["copy", "episode", "timestep"]].to_numpy().tolist() == expected
    joined = env.result(joined=True).to_frame()
    assert "episode" not in joined and (joined.timestep == joined["round"] * env.num_envs).all()


def test_an_episode_that_is_left_out_still_counts_as_time():
    env = RecordRegret(gym.make(FAIR, **ALONE))
    for moves in (MOVES[:2], MOVES):
        env.reset(seed=0)
        for move in moves:
            env.step(move)
    frame = env.result().to_frame()
    assert set(frame.episode) == {1} and (frame.timestep == 2 + frame["round"]).all()


def test_missing_exploitability_is_explained():
    result, remedy = vec_env("self-play").result(), 'actions="mixed", or seat the model in play'
    assert remedy in str(result) and remedy in ranking([result]) and remedy not in str(play("biased_rps", "uniform", 2))
    with pytest.raises(ValueError, match=remedy):
        result.plot("exploitability")


def test_make_vec_env_takes_the_librarys_arguments():
    library = pytest.importorskip("stable_baselines3.common.env_util")

    def rewards(make, **more):
        env = make(FAIR, n_envs=3, seed=4, env_kwargs={"horizon": 6, "seat": 1}, **more)
        env.reset()
        return [env.step(np.array([move] * 3))[1].tolist() for move in MOVES * 2]

    assert rewards(make_vec_env) == rewards(library.make_vec_env)
    assert make_self_play_env(FAIR, n_envs=3, seed=0).num_envs == 6
    assert make_vec_env(FAIR, game="random_matrix", seed=3).get_attr("game") == [load_game("random_matrix", seed=3)]
    for mistake, message in [({"copies": 2}, "only one"), ({"horizon": 5}, "twice"), ({"monitor_dir": "a"}, "VecMon")]:
        with pytest.raises(TypeError, match=message):
            rewards(make_vec_env, **mistake)
