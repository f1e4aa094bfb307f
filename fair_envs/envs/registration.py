"""The environments' ids. Each family's module is imported only when one of its environments is made."""

import importlib
from typing import Any

import gymnasium
import pettingzoo

#: For each Gymnasium id, the family's module and whether it has the seats for a PettingZoo environment.
ENVIRONMENTS = {
    "FairZeroSum-v0": ("fair_zero_sum", True),
    "PartialMonitoring-v0": ("partial_monitoring", True),
    "FullInformation-v0": ("full_information", True),
    "GroupwiseExperts-v0": ("groupwise", False),
}


def family_module(family: str) -> Any:
    """The module that holds a family's environments."""
    return importlib.import_module(f"fair_envs.{family}_v0")


def default_games() -> list[Any]:
    """Each environment's default game."""
    return [family_module(family).Env.family.choose(None, {}).game for family, _ in ENVIRONMENTS.values()]


def register_all() -> None:
    for name, (family, has_seats) in ENVIRONMENTS.items():
        module = f"fair_envs.{family}_v0"
        # The environments check order and actions themselves; wrappers would double the cost of a step.
        gymnasium.register(
            name,
            f"{module}:Env",
            vector_entry_point=f"{module}:VectorEnv",
            order_enforce=False,
            disable_env_checker=True,
        )
        if has_seats:
            pettingzoo.register("parallel", f"fair_envs/{family}-v0", f"{module}:parallel_env")
            pettingzoo.register("aec", f"fair_envs/{family}-v0", f"{module}:env")
