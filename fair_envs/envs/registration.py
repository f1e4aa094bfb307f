"""The environments' ids. Each family's module is imported only when one of its environments is made."""

import importlib
from typing import Any

import gymnasium
import pettingzoo

from fair_envs import checks

#: For each Gymnasium id, the family's module and whether it has the seats for a PettingZoo environment.
ENVIRONMENTS = {
    "FairZeroSum-v0": ("fair_zero_sum", True),
    "PartialMonitoring-v0": ("partial_monitoring", True),
    "FullInformation-v0": ("full_information", True),
    "GroupwiseExperts-v0": ("groupwise", False),
}
_USERS_ENVIRONMENTS: dict[str, str] = {}


def family_module(family: str) -> Any:
    """The module that holds a family's environments."""
    return importlib.import_module(f"fair_envs.{family}_v0")


def family_behind(env_id: str) -> str:
    """The name of the family that has this id, in Gymnasium or in PettingZoo."""
    known = {name: family for name, (family, _) in ENVIRONMENTS.items()} | _USERS_ENVIRONMENTS
    known |= {_zoo_id(family): family for family in known.values()}
    return known[checks.one_of("environment", env_id, known)]


def register_family(family: Any, env_id: str | None = None) -> None:
    """Make a Family of your own known to `load_game`, and with an `env_id` to `gym.make` and `gym.make_vec`.

    PettingZoo then knows it as "fair_envs/<family>-v0".
    """
    importlib.import_module("fair_envs.games.family").add_family(family)
    if env_id:
        _USERS_ENVIRONMENTS[env_id], envs = family.name, "fair_envs.envs"
        places = f"{envs}.single:GameEnv", f"{envs}.vector:GameVectorEnv"
        parallel = f"{envs}.parallel:GameParallelEnv", f"{envs}.parallel:in_turns"
        _register(env_id, family.name, *places, parallel, kwargs={"family": family.name})


def register_all() -> None:
    for name, (family, has_seats) in ENVIRONMENTS.items():
        module = f"fair_envs.{family}_v0"
        parallel = (f"{module}:parallel_env", f"{module}:env") if has_seats else ()
        _register(name, family, f"{module}:Env", f"{module}:VectorEnv", parallel)


def _zoo_id(family: str) -> str:
    return f"fair_envs/{family}-v0"


def _register(env_id: str, family: str, single: str, vector: str, parallel: tuple[str, ...], **options: Any) -> None:
    # The environments check order and actions themselves; wrappers would double the cost of a step.
    checking: Any = {"order_enforce": False, "disable_env_checker": True}
    gymnasium.register(env_id, single, vector_entry_point=vector, **checking, **options)
    kinds: Any = "parallel", "aec"
    for kind, place in zip(kinds, parallel, strict=False):
        pettingzoo.register(kind, _zoo_id(family), place, **options)
