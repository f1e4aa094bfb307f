"""Building a Stable-Baselines3 model for a seat, and choosing what moves it."""

import copy
import inspect
from typing import Any

import stable_baselines3 as sb3
from gymnasium import spaces
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import TrainFrequencyUnit
from stable_baselines3.common.vec_env import DummyVecEnv

from fair_envs.agents.rl.isolation import Isolation
from fair_envs.agents.rl.lockstep import Lockstep, ProxyEnv
from fair_envs.agents.rl.stepping import DQNStepper, OnPolicyStepper
from fair_envs.kit import Seat, checks

Driver = OnPolicyStepper | DQNStepper | Lockstep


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
    if not _logs(model):  # the library's silent logger leaves a temporary folder behind
        model.set_logger(Logger(None, []))
    return model


def _logs(model: Any) -> bool:
    return bool(model.verbose or model.tensorboard_log)


def seated(cls: Any, settings: dict[str, Any], seat: Seat, space: spaces.Box, seed: int) -> Driver:
    rounds, parameters = seat.horizon or checks.MAX_ROUNDS, inspect.signature(cls).parameters
    if "buffer_size" in parameters:  # room that the run cannot fill would only make copies large
        size = min(settings.get("buffer_size", parameters["buffer_size"].default), rounds + 1)
        settings = settings | {"buffer_size": size}
    env, isolation = ProxyEnv(space, seat.actions), Isolation(seed)
    with isolation.turn():
        model = built(cls, DummyVecEnv([lambda: env]), settings, seed)
    if not _logs(model):
        if cls in (sb3.PPO, sb3.A2C) and type(model.policy) is ActorCriticPolicy:
            return OnPolicyStepper(model, rounds, isolation)
        if cls is sb3.DQN and model.train_freq.unit is TrainFrequencyUnit.STEP:
            return DQNStepper(model, rounds, isolation)
    return Lockstep(model, rounds, isolation, env)
