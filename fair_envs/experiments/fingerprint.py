"""A digest of all that an agent's or a game's behaviour depends on. In doubt, a thing counts.

- Settings count by value, and the user's classes and functions by the code that is loaded.
- Each module of the user's that those are in, hold or import counts by its syntax tree, so comments do not.
- In those modules, and in a script or notebook, so does the present value of every name that the code mentions.
- Files and folders that any text among all this names count by their contents.
- Libraries count by version. The source of fair-envs is left to `sources.own_stamp`, which stored keys also hold.
"""

import contextlib
import copyreg
import dis
import functools
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from fair_envs.experiments import sources
from fair_envs.experiments.named_files import NamedFiles
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent

_PLAIN = frozenset({type(None), bool, int, float, complex, type(Ellipsis), range})
_MODULE_AND_NAME = re.compile(r"([\w.]+):[\w.]+")
_CONTAINERS = (dict, list, set)
#: Those of our agents that may hand their play to libraries, and those libraries.
_RL_AGENTS, _RL_LIBRARIES = "fair_envs.agents.rl.", ("stable_baselines3", "torch")
#: Class attributes that say nothing of behaviour, or that Python adds as a class is used.
_BOOKKEEPING = frozenset(
    "__dict__ __weakref__ __doc__ __module__ __slotnames__ __annotations__ __annotate_func__ __annotations_cache__ "  # noqa: SIM905
    "__firstlineno__ __orig_bases__ __dataclass_fields__ __dataclass_params__ _abc_impl".split()
)
_NOTEBOOKS_OWN = frozenset({"In", "Out", "exit", "quit", "get_ipython"})
# Code that uses one of these can reach what it never names: any global, any attribute, or any module.
_ANY_GLOBAL = frozenset({"globals", "eval", "exec"})
_ANY_ATTRIBUTE = frozenset({"getattr", "vars", "__dict__", "attrgetter", "getmembers"})
_ANY_MODULE = frozenset({"import_module", "__import__", "resolve_name", "run_module", "spec_from_file_location"})


class Fingerprint(NamedTuple):
    """The digest, and what another process needs in order to behave alike.

    Attributes:
        stamps: For each library that it must have, that library's `sources.stamp`.
        functions: The user's own functions, which are sent to it, as are the user's `modules`.
        importable: Those of the modules that the code may import while it plays.
        is_ours: Whether all the code is that of fair-envs and of libraries that it calls.
    """

    digest: str
    stamps: dict[str, str]
    functions: list[FunctionType]
    modules: set[str]
    importable: set[str]
    is_ours: bool


class Fingerprints:
    """Takes fingerprints, reading each class and file once. Make a new one whenever code may have changed."""

    def __init__(self) -> None:
        self._walks: dict[tuple[type, ...], _Walk] = {}
        self._files = NamedFiles()

    def of(self, *things: Any) -> Fingerprint:
        kinds = tuple(map(type, things))
        if kinds not in self._walks:
            self._walks[kinds] = _Walk(kinds, self._files)
        walk = self._walks[kinds]
        if len(things) == 1 and isinstance(things[0], Game) and walk.fingerprint.is_ours:
            with contextlib.suppress(TypeError):  # our games are mostly plain data, which needs no walk
                text = walk.fingerprint.digest + _as_json(things[0].arguments())
                return Fingerprint(hashlib.sha256(text.encode()).hexdigest(), *walk.fingerprint[1:])
        return walk.continued(things)


def _array_digest(array: Any) -> tuple[str, tuple[int, ...], str]:
    if not (type(array) is np.ndarray or isinstance(array, np.generic)) or array.dtype.hasobject:
        raise TypeError(f"a {type(array).__name__} is not an array of numbers")
    return array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()


_as_json = json.JSONEncoder(default=_array_digest, check_circular=False).encode


class _Walk:
    """Turns objects into plain data, and collects the modules, names and texts that they lead to."""

    def __init__(self, kinds: tuple[type, ...], files: NamedFiles) -> None:
        self._files, self._is_library = files, functools.cache(sources.is_library)
        # An installed agent's own package is read like the user's, since it may change without a new version.
        self._opened = {kind.__module__.partition(".")[0] for kind in kinds} - sys.stdlib_module_names
        self._seen: dict[int, tuple[int, Any]] = {}
        self._stamps: dict[str, str] = {}
        self._functions: list[FunctionType] = []
        self._modules: set[str] = set()
        self._scopes: dict[int, dict[str, Any]] = {}
        self._values_read: set[tuple[int, str]] = set()
        self._trees: dict[Path, str] = {}
        self._imports: set[str] = set()
        self._names: set[str] = set()
        self._globals: set[str] = set()
        self._held: set[int] = set()
        self._texts: set[str] = set()
        self._digest = ""
        self.fingerprint = self._absorb(kinds)

    def continued(self, things: Any) -> Fingerprint:
        """The fingerprint of the classes walked so far and of `things`. This walk stays as it is."""
        walk = object.__new__(_Walk)
        vars(walk).update({key: part.copy() if type(part) in _CONTAINERS else part for key, part in vars(self).items()})
        return walk._absorb(things)

    def _absorb(self, thing: Any) -> Fingerprint:
        found = [self._digest, self._describe(thing)]
        while unread := self._unread_values():
            self._values_read.update(unread)
            found += [(name, self._describe(self._scopes[scope][name])) for scope, name in unread]
        named = self._files.near(self._folders(), frozenset(self._texts)) if self._scopes else []
        found += sorted(self._trees.values()), named, sorted(self._stamps.items())
        self._digest = hashlib.sha256(ascii(found).encode()).hexdigest()
        words = self._names | {part for text in self._texts for part in re.split("[.:]", text)} if self._modules else ()
        importable = {name for name in self._modules if name.rpartition(".")[2] in words} - {"__main__"}
        is_ours = not (self._scopes or self._trees)
        return Fingerprint(self._digest, self._stamps, self._functions, self._modules, importable, is_ours)

    def _folders(self) -> frozenset[Path]:
        files = [scope.get("__file__") for scope in self._scopes.values()]
        return frozenset({Path.cwd(), *(Path(file).resolve().parent for file in files if file)})

    def _unread_values(self) -> list[tuple[int, str]]:
        finds_modules = not _ANY_MODULE.isdisjoint(self._names) or {"sys", "modules"} <= self._names
        if finds_modules:
            for name in sorted(self._modules_in_reach()):
                self._import(name)
        unread = []
        for place, scope in self._scopes.items():
            # A script's variables are many, and often named like attributes, so only true globals count there.
            has_attributes = not _is_script(scope) or place in self._held or finds_modules or "__main__" in self._names
            names = scope.keys() & (self._names | self._texts if has_attributes else self._globals)
            if self._globals & _ANY_GLOBAL or (has_attributes and self._names & _ANY_ATTRIBUTE):
                names |= {name for name in scope if name.isidentifier() and name[0] != "_"} - _NOTEBOOKS_OWN
            unread += [(place, name) for name in sorted(names) if not name.startswith("__")]
        return [value for value in unread if value not in self._values_read]

    def _modules_in_reach(self) -> Iterator[str]:
        """What a computed import might bring: any module beside the user's code, or in a package that a text names."""
        yield from (file.stem for folder in self._folders() for file in folder.glob("*.py") if file.stem.isidentifier())
        for package in {name.partition(".")[0] for name in self._texts | self._modules} - {sources.ENGINE, "__main__"}:
            if package.isidentifier() and not self._is_library(package) and (place := sources.location(package)):
                yield package
                for file in place.rglob("*.py"):
                    yield ".".join([package, *file.relative_to(place).with_suffix("").parts]).removesuffix(".__init__")

    def _closed(self, module: str) -> bool:
        """Whether a stamp stands for the module's code, which is otherwise to be read."""
        package = module.partition(".")[0]
        if package == sources.ENGINE:
            return True
        if self._is_library(package):
            self._stamps[package] = sources.stamp(package)
            return package not in self._opened
        self._modules.add(module)
        return False

    def _enter(self, scope: dict[str, Any]) -> None:
        """Take in a module's globals. A script's tree is left out, since it also holds the experiment itself."""
        if id(scope) not in self._scopes:
            self._scopes[id(scope)] = scope
            if not _is_script(scope):
                self._read(Path(scope["__file__"]).resolve(), scope.get("__package__") or "", is_loaded=True)

    def _read(self, file: Path, package: str, is_loaded: bool) -> None:
        if file not in self._trees and file.is_file():
            found = sources.syntax(file.read_bytes(), package)
            self._trees[file] = found.digest
            if not is_loaded:  # otherwise its values show what its top level read
                self._names |= found.names
                self._texts |= found.texts
            for module in sorted(found.imports):
                self._import(module)

    def _import(self, module: str) -> None:
        """Take in what importing a module would run. Nothing is imported."""
        package = module.partition(".")[0]
        if module in self._imports or not package.isidentifier():
            return
        self._imports.add(module)
        if (package in sys.modules or sources.location(package)) and not self._closed(package):
            for name, file in sources.files_imported(module):
                self._closed(name)
                if name in sys.modules:
                    self._enter(vars(sys.modules[name]))
                else:
                    self._read(file, name if file.stem == "__init__" else name.rpartition(".")[0], is_loaded=False)

    def _describe(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in _PLAIN:
            return thing
        if kind is str or isinstance(thing, PurePath):
            self._texts.add(str(thing))
            if spelled := _MODULE_AND_NAME.fullmatch(str(thing)):
                self._import(spelled[1])
            return self._files.file(thing) or str(thing)
        if kind is tuple:
            return tuple(map(self._describe, thing))
        if kind in (bytes, bytearray):
            return hashlib.sha256(thing).digest()
        if (kind is np.ndarray or isinstance(thing, np.generic)) and not thing.dtype.hasobject:
            return _array_digest(thing)
        if kind in (set, frozenset):
            return "set", [self._describe(part) for part in sorted(thing, key=repr)]
        if kind is CodeType:
            return self._code(thing)
        if id(thing) in self._seen:
            return "again", self._seen[id(thing)][0]
        self._seen[id(thing)] = len(self._seen), thing
        if kind is list:
            return list(map(self._describe, thing))
        if kind is dict:
            return "dict", [(self._key(key), self._describe(value)) for key, value in thing.items()]
        if isinstance(thing, ModuleType):
            if not self._closed(thing.__name__):
                self._enter(vars(thing))
                self._held.add(id(vars(thing)))
            return "module", thing.__name__
        if isinstance(thing, type):
            return self._class(thing)
        return self._function(thing) if kind is FunctionType else self._instance(thing)

    def _key(self, key: Any) -> Any:
        """An attribute's name is no path."""
        return key if type(key) is str and key.isidentifier() else self._describe(key)

    def _code(self, code: CodeType) -> Any:
        steps = list(dis.get_instructions(code))
        self._names.update(part for name in code.co_names for part in name.split("."))
        self._globals.update(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
        if any(step.opname == "IMPORT_NAME" for step in steps):  # a script has no tree to show its imports
            for name in code.co_names:
                self._import(name)
                for inner in code.co_names if name in self._modules else ():
                    self._import(f"{name}.{inner}")
        arguments = code.co_argcount, code.co_kwonlyargcount, code.co_varnames
        return code.co_code, code.co_exceptiontable, code.co_names, arguments, self._describe(code.co_consts)

    def _class(self, kind: type) -> Any:
        if self._closed(kind.__module__):
            return kind.__module__, kind.__qualname__
        if kind.__module__ in sys.modules:
            self._enter(vars(sys.modules[kind.__module__]))
        attributes = {name: value for name, value in sorted(vars(kind).items()) if name not in _BOOKKEEPING}
        return kind.__qualname__, self._describe(kind.__bases__), self._describe(attributes)

    def _function(self, function: FunctionType) -> Any:
        module, enclosed = str(function.__globals__.get("__name__")), []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # a variable that was never set
                enclosed.append(self._describe(cell.cell_contents))
        if self._closed(module):
            return module, function.__qualname__, enclosed
        if module in self._modules:
            self._functions.append(function)
        self._enter(function.__globals__)
        own = function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)
        return self._describe(own), enclosed

    def _instance(self, thing: Any) -> Any:
        if isinstance(thing, property):
            return self._describe((thing.fget, thing.fset))
        if isinstance(thing, staticmethod | classmethod):
            return type(thing).__name__, self._describe(thing.__func__)
        if isinstance(thing, functools.cached_property):
            return self._describe(thing.func)
        if isinstance(thing, Agent) and type(thing).__module__.startswith(_RL_AGENTS) and thing.is_plain():
            self._stamps |= {package: sources.stamp(package) for package in _RL_LIBRARIES}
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


def _is_script(scope: dict[str, Any]) -> bool:
    """Whether these globals are a script's or a notebook's, and not an imported file's."""
    return scope.get("__name__") == "__main__" or not scope.get("__file__")
