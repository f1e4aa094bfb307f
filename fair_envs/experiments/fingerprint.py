"""A digest of all that an agent's or a game's behaviour depends on.

It reads live objects, not source files, so it sees the code that will run: a notebook's classes, base classes,
helper functions, constants, settings, and the contents of files that any of these name. Libraries count by
version, and the engine by its source. Comments, line numbers and where a project's folder lies do not count.
"""

import contextlib
import copyreg
import dis
import functools
import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from fair_envs.experiments import sources

_PLAIN = frozenset({type(None), bool, int, float, complex, type(Ellipsis), range})
#: Class attributes that say nothing of behaviour, or that Python adds as a class is used.
_BOOKKEEPING = frozenset(
    "__dict__ __weakref__ __doc__ __module__ __slotnames__ __annotations__ __annotate_func__ __annotations_cache__ "  # noqa: SIM905
    "__firstlineno__ __orig_bases__ __dataclass_fields__ __dataclass_params__ _abc_impl".split()
)
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")
#: Files that agents write rather than read.
_OUTPUT_ENDINGS = ("", ".log")


class Fingerprint(NamedTuple):
    """The digest, and what another process needs in order to behave alike.

    Attributes:
        stamps: For each module that it must have, that module's `sources.stamp`.
        functions: The user's own functions, which are sent to it, as are the user's `modules`.
    """

    digest: str
    stamps: dict[str, str]
    functions: list[FunctionType]
    modules: set[str]


class Fingerprints:
    """Takes fingerprints, reading each class once. Make a new one whenever code may have changed."""

    def __init__(self) -> None:
        self._classes: dict[type, Fingerprint] = {}

    def of(self, *things: Any) -> Fingerprint:
        for kind in map(type, things):
            if kind not in self._classes:
                self._classes[kind] = _Walk([kind], {}).fingerprint(kind)
        known = {type(thing): self._classes[type(thing)] for thing in things}
        return _Walk(list(known), known).fingerprint(things)


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _imports(code: CodeType, package: str | None) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The modules that `code` imports when it runs, each with the names taken from it."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, taken, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield importlib.util.resolve_name("." * level.argval + step.argval, package), taken.argval or ()


class _Walk:
    """Turns objects into plain data."""

    def __init__(self, kinds: list[type], known: dict[type, Fingerprint]) -> None:
        self._known = known
        # An installed agent's own package is read like the user's, since it may change without a new version.
        self._opened = {kind.__module__.partition(".")[0] for kind in kinds} - sys.stdlib_module_names
        self._seen: dict[Any, tuple[int, Any]] = {}
        self._stamps = {sources.ENGINE: sources.stamp(sources.ENGINE)}
        self._functions: list[FunctionType] = []
        self._modules: set[str] = set()

    def fingerprint(self, thing: Any) -> Fingerprint:
        digest = hashlib.sha256(ascii([self._describe(thing), self._stamps[sources.ENGINE]]).encode()).hexdigest()
        for part in self._known.values():
            self._stamps |= part.stamps
            self._functions += part.functions
            self._modules |= part.modules
        return Fingerprint(digest, self._stamps, self._functions, self._modules)

    def _closed(self, module: str) -> str | None:
        """The stamp that stands for a module's code, or None if its code is to be read."""
        package = module.partition(".")[0]
        if sources.is_engine(module):
            return sources.ENGINE
        if sources.is_library(package):
            self._stamps[package] = sources.stamp(package)
            return None if package in self._opened else self._stamps[package]
        if package != sources.ENGINE:
            self._modules.add(module)
        return None

    def _describe(self, thing: Any, names: frozenset[str] | None = None) -> Any:
        """`names` are the attributes that may be read from `thing` if it is a module; None means any."""
        kind = type(thing)
        if kind in _PLAIN:
            return thing
        if kind is str or isinstance(thing, PurePath):
            return _file(thing) or str(thing)
        if kind is tuple:
            return tuple(map(self._describe, thing))
        if kind in (bytes, bytearray):
            return hashlib.sha256(thing).digest()
        if (kind is np.ndarray or isinstance(thing, np.generic)) and not thing.dtype.hasobject:
            return thing.dtype.str, thing.shape, hashlib.sha256(thing.tobytes()).digest()
        if kind in (set, frozenset):
            return "set", [self._describe(part) for part in sorted(thing, key=repr)]
        if kind is CodeType:
            arguments = thing.co_argcount, thing.co_kwonlyargcount, thing.co_varnames
            handlers = thing.co_exceptiontable
            return thing.co_code, handlers, thing.co_names, arguments, self._describe(thing.co_consts)
        identity = (id(thing), names) if isinstance(thing, ModuleType) else id(thing)
        if identity in self._seen:
            return "again", self._seen[identity][0]
        self._seen[identity] = len(self._seen), thing
        if kind is list:
            return list(map(self._describe, thing))
        if kind is dict:
            return "dict", [(self._describe(key), self._describe(value)) for key, value in thing.items()]
        if isinstance(thing, ModuleType):
            return self._module(thing, names)
        if isinstance(thing, type):
            return self._class(thing)
        return self._function(thing) if kind is FunctionType else self._instance(thing)

    def _module(self, module: ModuleType, names: frozenset[str] | None) -> Any:
        if stamp := self._closed(module.__name__):
            return module.__name__, stamp
        contents = vars(module)
        wanted = [name for name in contents if not name.startswith("__") and (names is None or name in names)]
        return [(name, self._describe(contents[name], names)) for name in sorted(wanted)]

    def _class(self, kind: type) -> Any:
        if kind in self._known:
            return self._known[kind].digest
        if stamp := self._closed(kind.__module__):
            return kind.__module__, kind.__qualname__, stamp
        attributes = {name: value for name, value in sorted(vars(kind).items()) if name not in _BOOKKEEPING}
        return kind.__qualname__, self._describe(kind.__bases__), self._describe(attributes)

    def _function(self, function: FunctionType) -> Any:
        scope, closed = function.__globals__, []
        module = str(scope.get("__name__"))
        codes = list(_codes(function.__code__))
        texts = {text for code in codes for text in code.co_consts if isinstance(text, str)}
        names = frozenset(texts.union(*(code.co_names for code in codes)))
        stamp = self._closed(module)
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # a variable that was never set
                closed.append(self._describe(cell.cell_contents, names))
        if stamp:
            return module, function.__qualname__, stamp, closed
        if module in self._modules:
            self._functions.append(function)
        loaded = {step.argval for code in codes for step in dis.get_instructions(code) if step.opname in _LOADS}
        reached = [(name, self._describe(scope[name], names)) for name in sorted(loaded) if name in scope]
        imported = [
            self._imported(*found, names) for code in codes for found in _imports(code, scope.get("__package__"))
        ]
        beside = [_file(Path(scope["__file__"]).parent / text) for text in sorted(texts) if scope.get("__file__")]
        own = function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)
        return self._describe(own), closed, reached, imported, beside

    def _imported(self, module: str, taken: tuple[str, ...], names: frozenset[str]) -> Any:
        """What an import inside a function brings. Only the user's own modules are loaded to find out."""
        if stamp := self._closed(module):
            return stamp
        try:
            return self._describe(__import__(module, fromlist=taken), names)
        except ImportError:
            return None

    def _instance(self, thing: Any) -> Any:
        if isinstance(thing, property):
            return self._describe((thing.fget, thing.fset))
        if isinstance(thing, staticmethod | classmethod):
            return type(thing).__name__, self._describe(thing.__func__)
        if isinstance(thing, functools.cached_property):
            return self._describe(thing.func)
        state = getattr(thing, "__dict__", {})
        if "__wrapped__" in state and type(thing).__module__.partition(".")[0] in ("functools", "numba"):
            return self._describe(state["__wrapped__"])
        if "torch" in sys.modules and sys.modules["torch"].is_tensor(thing):  # its pickle holds an address
            return self._describe(thing.detach().cpu().tolist())
        try:
            reducer = copyreg.dispatch_table.get(type(thing))
            parts = reducer(thing) if reducer else thing.__reduce_ex__(4)
        except Exception:  # locks, open files and the like
            return self._describe((type(thing), dict(state)))
        if isinstance(parts, str):
            return self._describe((type(thing), parts))
        return [self._describe(list(part) if isinstance(part, Iterator) else part) for part in parts]


def _file(path: str | PurePath) -> tuple[str, bytes] | None:
    """The name and the digest of the file at `path`, if there is one."""
    if os.path.splitext(path)[1] in _OUTPUT_ENDINGS or not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        return os.path.basename(path), hashlib.file_digest(file, "sha256").digest()
