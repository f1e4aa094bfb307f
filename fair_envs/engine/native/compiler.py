"""Compiling kernels, with caches that cannot serve stale code.

Numba's disk cache watches only the file that defines a function, and in memory it watches nothing. So each compiled
function is named after a digest of all the code and constants that it can reach. Code that is wholly ours is cached
on disk. Code that reaches a user's is compiled with bounds checks, and again whenever its digest changes.
`fastmath` stays off: it makes runs depend on how they are batched.
"""

import contextlib
import functools
import hashlib
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher
from numba.core.errors import NumbaError
from numba.core.typing.templates import builtin_registry
from numba.extending import register_jitable

from fair_envs.engine.native.access import uniform
from fair_envs.engine.native.cache import ForgivingCache
from fair_envs.engine.native.methods import allow_methods, methods_of
from fair_envs.engine.native.pipeline import Pipeline

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "pipeline_class": Pipeline}
_INLINED = _OPTIONS | {"forceinline": True}
_NATIVE = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))).digest()
_LIBRARIES = sys.stdlib_module_names | {"numba", "numpy", "scipy"}
_kernels: set[Any] = set()
_meanings: dict[Any, str] = {}  # of each user's function, when it was last compiled


class CompileError(TypeError):
    """Numba could not compile a kernel. `place` names the user's line at fault, if its report has one."""

    def __init__(self, report: str) -> None:
        lines = re.findall(r'File "(.*?)", line (\d+)', report)
        own = [(file, line) for file, line in lines if not {"fair_envs", "numba"} & set(Path(file).parts[:-1])]
        self.place = " ({}, line {})".format(*own[0]) if own else ""
        if re.search(r"(setitem|add_at|uniform|iadd|isub|imul|itruediv)[^\n]*\(readonly array|modify readonly", report):
            report = (
                f"a kernel writes to an array that is read-only{self.place}. All runs share a NumPy array in the "
                "state, and the turn's arrays are the game's; make what a run changes with per_run(values) or zeros"
            )
        super().__init__(report)


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except NumbaError as error:
        raise CompileError(str(error)) from None
    except NotImplementedError as error:
        if not (found := re.search(r"lowering .*\)\.(\w+) = ", str(error))):
            raise
        raise CompileError(
            f"a kernel assigns to the field {found[1]} of its state, which is a tuple; change the array's entries "
            f"instead, as in `self.{found[1]}[a] += x`"
        ) from None
    except AttributeError as error:  # how Numba 0.68 refuses `array += 1` on a read-only array
        if not traceback.extract_tb(error.__traceback__)[-1].filename.endswith("npydecl.py"):
            raise
        raise CompileError("cannot modify readonly array") from None


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call `function`, which stays an ordinary Python function too."""
    if function not in _kernels:
        _kernels.add(register_jitable(**_INLINED)(function))
    return function


allow_methods(kernel)


def is_ours(thing: Any) -> bool:
    return str(thing.__module__).partition(".")[0] == "fair_envs"


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _describe(thing: Any, seen: dict[Any, int], names: tuple[str, ...] = ()) -> Any:
    """Plain data that changes whenever the compiled meaning of `thing` does.

    `seen` collects the functions, and `names` are the attributes that may be read from a module.
    """
    if isinstance(thing, tuple | list):
        return [_describe(part, seen, names) for part in thing]
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, _describe(thing.co_consts, seen)
    if isinstance(thing, ModuleType) and thing.__name__.partition(".")[0] not in _LIBRARIES:
        used = [name for name in names if name in vars(thing)]
        return [_describe(vars(thing)[name], seen, tuple(other for other in names if other != name)) for name in used]
    if isinstance(thing, type):
        methods = methods_of(thing) if issubclass(thing, tuple) else {}
        members = [member.value for member in getattr(thing, "__members__", {}).values()]
        own = [getattr(thing, "_fields", ()), getattr(thing, "_field_defaults", {}), members, *methods.items()]
        return thing.__module__, thing.__qualname__, _describe(own, seen)
    if isinstance(thing, FunctionType | Dispatcher):
        return seen[thing] if thing in seen else _describe_function(thing, seen)
    if isinstance(thing, frozenset):
        return sorted(map(repr, thing))
    if isinstance(thing, np.ndarray):
        return thing.dtype.str, thing.shape, hashlib.sha256(thing.tobytes()).digest()
    return getattr(thing, "__name__", None) or repr(thing)


def _describe_function(thing: Any, seen: dict[Any, int]) -> Any:
    seen[thing], function = len(seen), getattr(thing, "py_func", thing)
    names = tuple(dict.fromkeys(_names(function.__code__)))
    reached = [function.__globals__.get(name) for name in names]
    closed = [cell.cell_contents for cell in function.__closure__ or ()]
    return _describe([function.__code__, function.__defaults__, reached, closed], seen, names)


def _meaning(thing: Any) -> tuple[str, list[Any]]:
    """A digest of `thing`, and the users' functions that it reaches."""
    seen: dict[Any, int] = {}
    digest = hashlib.sha256(_NATIVE + repr([_describe(thing, seen), numba.config.BOUNDSCHECK]).encode())
    return digest.hexdigest()[:16], [function for function in seen if not is_ours(function)]


@functools.lru_cache(maxsize=4096)
def may_draw(*code: Any) -> bool:
    """Whether these kernels and classes reach our random numbers, or any user's code, which may have its own."""
    seen: dict[Any, int] = {}
    _describe(code, seen)
    return uniform in seen or not all(map(is_ours, seen))


def _forget_changed(functions: list[Any]) -> None:
    """If any of these has changed since it was compiled, drop all code that it may have been inlined in."""
    now = {function: _meaning(function)[0] for function in functions}
    changed = [function for function in functions if _meanings.get(function, now[function]) != now[function]]
    _meanings.update(now)
    if changed:
        for template in builtin_registry.functions:
            if isinstance(template.key, FunctionType) and template.key in _kernels:
                template._impl_cache.clear()
    for function in reversed(changed):  # those that are called come first
        if isinstance(function, Dispatcher):
            function.recompile()


def remembered(make: Callable[..., Any]) -> Callable[..., Any]:
    """`make(*key)`, kept for ever if the key reaches only our code, and otherwise for as long as its meaning lasts."""
    ours: dict[Any, Any] = {}
    users: dict[Any, Any] = {}

    @functools.wraps(make)
    def recall(*key: Any) -> Any:
        if (found := ours.get(key)) is not None:
            return found
        digest, functions = _meaning(key)
        kept, name = (users, (key, digest)) if functions else (ours, key)
        if name not in kept:
            with global_compiler_lock:
                _forget_changed(functions)
                kept.setdefault(name, make(*key))
        return kept[name]

    return recall


def specialised(template: Any, named_after: Any, identity: Any, constants: dict[str, Any], **options: Any) -> Any:
    """A dispatcher for a copy of `template` that sees `constants` as globals, which `identity` must determine."""
    digest, users_functions = _meaning([named_after, identity])
    copy = FunctionType(template.__code__, template.__globals__ | constants)
    copy.__qualname__ = f"{named_after.__qualname__}_{digest}"
    dispatcher = numba.njit(**_OPTIONS, boundscheck=bool(users_functions), **options)(copy)
    if not users_functions:
        with contextlib.suppress(RuntimeError):  # Numba found no folder that it may write to
            dispatcher._cache = ForgivingCache(copy)
    return dispatcher


@remembered
def compiled(function: Callable[..., Any]) -> Any:
    """`function`, compiled for calls from Python. It releases the GIL."""
    return specialised(function, function, (), {}, nogil=True)
