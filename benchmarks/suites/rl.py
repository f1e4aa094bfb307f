"""A seated model against its own `learn()`, and our VecEnv against Stable-Baselines3's."""

import copy
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common import env_util

from benchmarks.timing import Comparison, Work
from fair_envs import agents, play
from fair_envs.agents.rl.online import SB3
from fair_envs.envs.sb3 import make_vec_env

ENV_ID, ROUNDS, COPIES = "FairZeroSum-v0", 512, 64


def _same_weights(ours: Any, theirs: Any) -> None:
    torch.testing.assert_close(ours.policy.state_dict(), theirs.policy.state_dict(), rtol=0, atol=0)


def _seated_against_learn(agent: SB3, rounds: int, target: float | None) -> Comparison:
    """Both sides build the model and play the same episode."""
    env: Any = gym.make(ENV_ID, horizon=rounds)
    game = env.unwrapped.game

    def seated() -> Any:
        return play(game, [agent, "informed_hedge"], rounds, seed=0, keep="learners").learners[0][0].model

    pattern = seated()

    def native() -> Any:
        torch.set_num_threads(1)
        settings = copy.deepcopy(agent.settings_for(game.seat()))
        model = type(pattern)(pattern.policy_class, env, seed=pattern.seed, device="cpu", **settings)
        model.env.seed(0)
        model.set_logger(pattern.logger)
        return model.learn(rounds)

    ours = Work(f"agents.{agent!r} in a seat", seated, rounds)
    return Comparison(ours, Work("its own learn()", native, rounds), target, _same_weights)


def _stepping(name: str, env: Any, steps: int) -> Work:
    actions = np.zeros(COPIES, np.int64)

    def run() -> Any:
        env.seed(0)
        env.reset()
        return [env.step(actions)[1] for _ in range(steps)]

    return Work(name, run, steps * COPIES)


def comparisons() -> Iterator[Comparison]:
    yield _seated_against_learn(agents.PPO(), ROUNDS, 0.8)
    yield _seated_against_learn(agents.PPO(tuned=False), 2048, 0.8)
    yield _seated_against_learn(agents.A2C(), ROUNDS, None)
    yield _seated_against_learn(agents.DQN(), ROUNDS, None)
    yield Comparison(
        _stepping(f"make_vec_env, {COPIES} copies", make_vec_env(ENV_ID, COPIES), 5000),
        _stepping("DummyVecEnv", env_util.make_vec_env(ENV_ID, COPIES), 200),
        check=lambda ours, theirs: np.testing.assert_array_equal(ours[: len(theirs)], theirs),
    )
