"""A wrapper that keeps regret curves across resets."""

from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium
from gymnasium.vector import VectorEnv, VectorWrapper
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper, BaseWrapper

from fair_envs.envs.recording import Recording


class RecordRegret(Recording, gymnasium.Wrapper[Any, Any, Any, Any], gymnasium.utils.RecordConstructorArgs):
    """Measures every episode for `result()`, and is a wrapper of the same kind as `env`.

    Args:
        env: Any environment of ours: Gymnasium's single or vector, a VecEnv, or PettingZoo's in any form.
        checkpoints: The rounds of an episode after which to measure. By default log-spaced.
        name: What the result calls the agent, or a name for each open seat.
    """

    def __new__(cls, env: Any = None, checkpoints: Any = None, name: Any = "agent") -> Any:
        if env is None or isinstance(env, gymnasium.Env):  # a copy is made without arguments
            return super().__new__(cls)
        wrapper = _wrapper_type(env)(env)
        wrapper._start_recording(env, _listed(checkpoints), name)
        return wrapper

    def __init__(self, env: Any, checkpoints: Iterable[int] | None = None, name: str | Sequence[str] = "agent"):
        self._start_recording(env, checkpoints := _listed(checkpoints), name)
        gymnasium.utils.RecordConstructorArgs.__init__(self, checkpoints=checkpoints, name=name)
        gymnasium.Wrapper.__init__(self, env)


def _listed(checkpoints: Any) -> Any:
    """An iterator could serve only one copy."""
    return list(checkpoints) if hasattr(checkpoints, "__next__") else checkpoints


class VectorRecordRegret(Recording, VectorWrapper):
    pass


class ParallelRecordRegret(Recording, BaseParallelWrapper[Any, Any, Any]):
    pass


class AECRecordRegret(Recording, BaseWrapper[Any, Any, Any]):
    pass


def _wrapper_type(env: Any) -> Any:
    for kind, wrapper in (
        (VectorEnv, VectorRecordRegret),
        (ParallelEnv, ParallelRecordRegret),
        (AECEnv, AECRecordRegret),
    ):
        if isinstance(env, kind):
            return wrapper
    if not hasattr(env, "env_method"):
        raise TypeError(f"RecordRegret wraps an environment of fair-envs, not {env!r}")
    from fair_envs.envs.sb3.vec_env import VecRecordRegret

    return VecRecordRegret
