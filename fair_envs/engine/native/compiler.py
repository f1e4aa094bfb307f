"""Compiling kernels, with a disk cache that cannot serve stale code.

Numba's cache watches only the file that defines a function. So each compiled function is named after a
digest of all the code and constants that it can reach. `fastmath` stays off: it makes runs depend on
how they are batched.
"""

import contextlib
import functools
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import overload, register_jitable

from fair_envs.engine.native.pipeline import Pipeline

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": Pipeline}
_INLINED = _OPTIONS | {"forceinline": True}
_METHODS = ("strategy", "update")
_NATIVE = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_kernels: set[Any] = set()


def kernel(function: Function) -> Function:
    """Let compiled code call `function`, which stays an ordinary Python function too."""
    if function not in _kernels:
        _kernels.add(register_jitable(**_INLINED)(function))
    return function


def ask(learner: Any, turn: Any, out: Any) -> None:
    """Call `strategy` on a learner's state from a kernel, which cannot call methods itself."""
    learner.strategy(turn, out)


def teach(learner: Any, turn: Any) -> None:
    """Call `update` on a learner's state from a kernel."""
    learner.update(turn)


@overload(ask, jit_options=_INLINED, strict=False)
def _ask(learner: Any, turn: Any, out: Any) -> Any:
    return learner.instance_class.strategy


@overload(teach, jit_options=_INLINED, strict=False)
def _teach(learner: Any, turn: Any) -> Any:
    return learner.instance_class.update


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _describe(thing: Any, seen: dict[Any, int]) -> Any:
    """Plain data that changes whenever the compiled meaning of `thing` does. `seen` collects the functions."""
    if isinstance(thing, tuple | list):
        return [_describe(part, seen) for part in thing]
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, _describe(thing.co_consts, seen)
    if isinstance(thing, type):
        methods = [getattr(thing, name, None) for name in _METHODS]
        return thing.__module__, thing.__qualname__, getattr(thing, "_fields", ()), _describe(methods, seen)
    if isinstance(thing, FunctionType) and thing in seen:
        return seen[thing]
    if isinstance(thing, FunctionType):
        seen[thing] = len(seen)
        reached = [thing.__globals__.get(name) for name in _names(thing.__code__)]
        closed = [cell.cell_contents for cell in thing.__closure__ or ()]
        return _describe([thing.__code__, thing.__defaults__, reached, closed], seen)
    if isinstance(thing, frozenset):
        return sorted(map(repr, thing))
    return thing.tolist() if isinstance(thing, np.ndarray) else getattr(thing, "__name__", None) or repr(thing)


def specialised(template: Any, named_after: Any, identity: Any, constants: dict[str, Any], **options: Any) -> Any:
    """A dispatcher for a copy of `template` that sees `constants` as globals.

    `identity` must determine the constants. Only code that is wholly ours is cached on disk.
    """
    seen: dict[Any, int] = {}
    described = _describe([named_after, identity], seen)
    digest = hashlib.sha256(b"".join([*_NATIVE, repr([described, numba.config.BOUNDSCHECK]).encode()]))
    copy = FunctionType(template.__code__, template.__globals__ | constants)
    copy.__qualname__ = f"{named_after.__qualname__}_{digest.hexdigest()[:16]}"
    dispatcher = numba.njit(**_OPTIONS, **options)(copy)
    if all(str(function.__module__).partition(".")[0] in ("fair_envs", "agents") for function in seen):
        with contextlib.suppress(RuntimeError):  # Numba found no folder that it may write to
            dispatcher.enable_caching()
    return dispatcher


@functools.cache
def compiled(function: Callable[..., Any]) -> Any:
    """`function`, compiled for calls from Python. It releases the GIL."""
    return specialised(function, function, (), {}, nogil=True)
