"""Finding one of our environments under its wrappers, and what those do to its observations."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

_TRANSFORMING = gymnasium.ObservationWrapper, gymnasium.vector.VectorObservationWrapper, wrappers.FrameStackObservation
_HARMLESS = (
    *(wrappers.FlattenObservation, wrappers.DtypeObservation),
    *(wrappers.vector.FlattenObservation, wrappers.vector.DtypeObservation),
)


def interface_of(env: Any, player: str | int | None) -> Any:
    """The Interface of a seat in any environment of ours, however it is wrapped or vectorised."""
    if hasattr(env, "env_method"):  # Stable-Baselines3's vector environments
        return env.env_method("interface", player, indices=[0])[0]
    base = env.unwrapped
    if hasattr(base, "interface"):
        return base.interface(player)
    if hasattr(base, "call"):  # Gymnasium's sync and async vector environments
        return base.call("interface", player)[0]
    raise TypeError(f"{env} is not a fair-envs environment, so its observations cannot be read")


def _layers(env: Any) -> Iterator[Any]:
    while env is not None:
        yield env
        own = getattr(env, "__dict__", {})
        env = next((own[name] for name in ("venv", "env") if name in own), own.get("envs", [None])[0])


def transforms_of(env: Any) -> list[Any]:
    """The wrappers that change `env`'s observations, from the outermost in."""

    def transforms(layer: Any) -> bool:
        if isinstance(layer, _TRANSFORMING):
            return not isinstance(layer, _HARMLESS)
        return bool(vars(layer).get("norm_obs")) or "stacked_obs" in vars(layer)  # VecNormalize and VecFrameStack

    return list(filter(transforms, _layers(env)))


def normaliser_of(env: Any) -> Any:
    """The VecNormalize that scales `env`'s observations, or None. Transforms that cannot be undone are refused."""
    layers = transforms_of(env)
    normaliser = next((layer for layer in layers if "norm_obs" in vars(layer)), None)
    for layer in layers:
        if layer is not normaliser:
            raise ValueError(
                f"{type(layer).__name__} transforms the observations, from which a policy reads its feedback; "
                "give the policy an environment without that wrapper"
            )
    return normaliser


def before_normalising(normaliser: Any, observations: Any) -> Any:
    """The observations behind the ones that a VecNormalize gave last. Its clipping rules out computing them."""
    original = normaliser.get_original_obs()
    if not np.array_equal(normaliser.normalize_obs(original), observations):
        raise ValueError("under VecNormalize, predict takes the observations that the environment returned last")
    return original
