"""Finding a Stable-Baselines3 algorithm, and checking its settings before any round is played."""

import inspect
import pkgutil
from collections.abc import Iterable
from typing import Any

from fair_envs.kit import checks

_NOT_THE_USERS = {
    "env": "the game is its environment",
    "seed": "each model is seeded from the seed given to play, reset, policy or train",
    "device": "it runs on the CPU, where its random numbers can be kept apart",
}


def resolved(algorithm: Any) -> Any:
    """An algorithm's class, from itself, its name in Stable-Baselines3 or "module:Class"."""
    import stable_baselines3
    from stable_baselines3.common.base_class import BaseAlgorithm

    if isinstance(algorithm, str) and ":" in algorithm:
        try:
            algorithm = pkgutil.resolve_name(algorithm)
        except AttributeError as error:
            raise ImportError(f"cannot load {algorithm!r}: {error}") from error
    elif isinstance(algorithm, str):
        own = {name.lower(): cls for name, cls in inspect.getmembers(stable_baselines3, inspect.isclass)}
        known = [name for name, cls in own.items() if issubclass(cls, BaseAlgorithm)]
        algorithm = own[checks.one_of("algorithm", algorithm.lower(), known)]
    if not (isinstance(algorithm, type) and issubclass(algorithm, BaseAlgorithm)):
        raise TypeError(f"{algorithm!r} is no Stable-Baselines3 class; agents.Pretrained seats a trained model")
    return algorithm


def check_settings(cls: type, names: Iterable[str]) -> None:
    parameters = checks.parameters(cls)
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    known = [name for name in parameters if name not in _NOT_THE_USERS and not name.startswith("_")]
    check_names(cls.__name__, names, None if takes_any else known)


def check_names(algorithm: str, names: Iterable[str], known: Iterable[str] | None) -> None:
    for name in names:
        if name in _NOT_THE_USERS:
            raise ValueError(f"{algorithm} takes no {name!r} here: {_NOT_THE_USERS[name]}")
        if known is not None:
            checks.one_of(f"{algorithm} setting", name, known)
