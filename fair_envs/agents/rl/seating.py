"""Building a Stable-Baselines3 model for a seat."""

import copy
from typing import Any

from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from fair_envs.agents.rl.isolation import Isolation
from fair_envs.agents.rl.lockstep import Lockstep, ProxyEnv
from fair_envs.kit import Seat, checks, observation_space


def built(cls: Any, env: Any, settings: dict[str, Any], seed: int) -> Any:
    """A model on the CPU, to be made inside `Isolation(seed).turn()`. It equals `cls(..., seed=seed)`.

    Passing the seed would also reseed the caller's GPU generators.
    """
    policy = next((name for name in cls.policy_aliases if name.startswith("Mlp")), "MlpPolicy")
    try:
        model = cls(**{"policy": policy} | copy.deepcopy(settings), env=env, device="cpu")
    except AssertionError as error:  # how the library refuses an argument
        raise ValueError(f"cannot make {cls.__name__}: {error}") from error
    model.seed = seed
    model.action_space.seed(seed)
    model.env.seed(seed)
    if not (model.verbose or model.tensorboard_log):  # the library's silent logger leaves a temporary folder behind
        model.set_logger(Logger(None, []))
    return model


def for_seat(cls: Any, settings: dict[str, Any], seat: Seat, observation: str, seed: int) -> tuple[Any, Isolation]:
    """A new model with a seat's spaces, and its generators."""
    env, isolation = ProxyEnv(observation_space(seat, observation), seat.actions), Isolation(seed)
    with isolation.turn():
        return built(cls, DummyVecEnv([lambda: env]), settings, seed), isolation


def seated(cls: Any, settings: dict[str, Any], seat: Seat, observation: str, seed: int) -> Lockstep:
    rounds, parameters = seat.horizon or checks.MAX_ROUNDS, checks.parameters(cls)
    if "buffer_size" in parameters:  # room that the run cannot fill would only make its file large
        size = min(settings.get("buffer_size", parameters["buffer_size"].default), rounds + 1)
        settings = settings | {"buffer_size": size}
    return Lockstep(*for_seat(cls, settings, seat, observation, seed), rounds)
