"""At the horizon every adapter gives the truncation flag, the last observation and the final regret.

Every seat repeats one action, but seat 0 changes its own in the last round, so that no earlier observation would do.
"""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.vector import AutoresetMode

from fair_envs import make_self_play_env, make_vec_env, play
from fair_envs.envs.registration import ENVIRONMENTS
from fair_envs.opponents import Replay

pytest.importorskip("stable_baselines3")
supersuit = pytest.importorskip("supersuit")

MOVES, SEED = [0, 0, 0, 1], 5
COMMON = {"horizon": len(MOVES), "actions": "discrete"}
OTHER = Replay([1] * len(MOVES))


def alone(env_id):
    return COMMON | ({"opponent": OTHER} if ENVIRONMENTS[env_id][1] else {})


def zoo(kind, env_id):
    return pettingzoo.make(kind, f"fair_envs/{ENVIRONMENTS[env_id][0]}-v0", **COMMON)


def single(env_id):
    env = gym.make(env_id, **alone(env_id))
    env.reset(seed=SEED)
    for move in MOVES:
        observation, _, terminated, truncated, info = env.step(move)
        yield truncated and not terminated, observation, info.get("regret")


def vector(env_id, mode=AutoresetMode.NEXT_STEP):
    env = gym.make_vec(env_id, 2, autoreset_mode=mode, **alone(env_id))
    env.reset(seed=SEED)
    for move in MOVES:
        observations, _, terminated, truncated, info = env.step([move, 0])
        regrets = info.get("final_info", info).get("regret", [None])
        yield truncated[0] and not terminated[0], info.get("final_obs", observations)[0], regrets[0]


def same_step_vector(env_id):
    return vector(env_id, AutoresetMode.SAME_STEP)


def _stepped(env):
    for move in MOVES:
        _, _, dones, (info, *_) = env.step(np.array([move] + [1] * (env.num_envs - 1)))
        yield dones[0] and info["TimeLimit.truncated"], info.get("terminal_observation"), info.get("regret")


def vec_env(env_id):
    env = make_vec_env(env_id, 2, **alone(env_id))
    env.seed(SEED), env.reset()
    return _stepped(env)


def self_play(env_id):
    env = make_self_play_env(env_id, **COMMON)
    env.seed(SEED), env.reset()
    return _stepped(env)


def through_supersuit(env_id):
    padded = supersuit.pad_action_space_v0(supersuit.pad_observations_v0(zoo("parallel", env_id)))
    env = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(padded), 1, 0, "stable_baselines3")
    env.venv.reset(seed=SEED)
    return _stepped(env)


def parallel(env_id):
    env = zoo("parallel", env_id)
    env.reset(seed=SEED)
    for move in MOVES:
        step = env.step(dict.fromkeys(env.agents, 1) | {"player_0": move})
        observation, _, terminated, truncated, info = (part["player_0"] for part in step)
        yield truncated and not terminated, observation, info.get("regret")


def in_turns(env_id):
    env = zoo("aec", env_id)
    env.reset(seed=SEED)
    for move in MOVES:
        for action in [move] + [1] * (env.max_num_agents - 1):
            env.step(action)
        observation, _, terminated, truncated, info = env.last()
        yield truncated and not terminated, observation, info.get("regret")


WITH_SEATS = [env_id for env_id, (_, has_seats) in ENVIRONMENTS.items() if has_seats]
CASES = [(adapter, env_id) for adapter in (single, vector, same_step_vector, vec_env) for env_id in ENVIRONMENTS]
CASES += [(adapter, env_id) for adapter in (parallel, in_turns, through_supersuit) for env_id in WITH_SEATS]
CASES += [(self_play, "FairZeroSum-v0"), (self_play, "FullInformation-v0")]


@pytest.mark.parametrize("adapter, env_id", CASES)
def test_the_last_step_tells_all(adapter, env_id):
    *earlier, (is_truncated, observation, regret) = adapter(env_id)
    assert is_truncated and not any(flag or early is not None for flag, _, early in earlier)

    *_, (_, before, _), (_, last, _) = single(env_id)
    assert np.array_equal(observation[: len(last)], last) and not np.array_equal(before, last)

    game = gym.make(env_id).unwrapped.game
    players = [Replay(MOVES)] + [OTHER] * (len(game.shape) - 1)
    assert regret == pytest.approx(play(game, players, len(MOVES), seed=SEED).regret[0, -1, 0]) and regret != 0
