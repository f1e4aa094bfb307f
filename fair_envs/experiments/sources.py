"""Where code comes from, and stamps that change when it does: ours by its source, a library's by its version."""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import secrets
import site
import sys
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import fair_envs
from fair_envs.storage.files import version_of

ENGINE = "fair_envs"
_HOME = Path(fair_envs.__file__).resolve().parent
_DECIDE_NUMBERS = (
    *(f"{package}/**/*.py" for package in ("engine", "seats", "kit", "agents", "opponents", "games", "matches")),
    "agents/**/*.json",
    "formats/**/*.py",
    "checks.py",
    *(f"results/{module}.py" for module in ("measures", "result")),
    *(f"experiments/{module}.py" for module in ("pieces", "plan", "playing")),
)
_LIBRARY_FOLDERS = [Path(p).resolve() for p in (sysconfig.get_path("stdlib"), *site.getsitepackages())]


def location(package: str) -> Path | None:
    """A top-level module's file, or a package's folder. Nothing is imported."""
    try:
        spec = importlib.util.find_spec(package)
    except ValueError, ImportError:  # a module made in memory, such as a notebook's
        return None
    if spec is None:
        return None
    places = [*(spec.submodule_search_locations or ()), *[spec.origin] * spec.has_location]
    return Path(str(places[0])).resolve() if places else None


def is_library(package: str) -> bool:
    """Whether a top-level package is installed, as opposed to being the user's own work."""
    place = None if package == "__main__" else location(package)
    if place is None:
        return package in sys.stdlib_module_names or package in sys.builtin_module_names
    return "site-packages" in place.parts or any(place.is_relative_to(folder) for folder in _LIBRARY_FOLDERS)


def files_imported(module: str) -> Iterator[tuple[str, Path]]:
    """The name and file of each module that importing this one runs: its packages, and itself."""
    names = module.split(".")
    if (top := location(names[0])) is None:
        return
    for depth in range(len(names)):
        place = top.joinpath(*names[1 : depth + 1])
        for file in (place / "__init__.py", place.with_name(f"{place.name}.py"), place):
            if file.is_file() and file.suffix:
                yield ".".join(names[: depth + 1]), file
                break


class Syntax(NamedTuple):
    """A source file without its comments and layout: a digest, the modules that it imports, its names and its texts."""

    digest: str
    imports: frozenset[str]
    names: frozenset[str]
    texts: frozenset[str]


@functools.lru_cache(maxsize=1024)
def syntax(source: bytes, package: str) -> Syntax:
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:  # half written, or a compiled extension
        return Syntax(hashlib.sha256(source).hexdigest(), frozenset(), frozenset(), frozenset())
    imports, names, texts = set(), set(), set()
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                imports |= {alias.name for alias in node.names}
            case ast.ImportFrom():
                names |= {alias.name for alias in node.names}
                with contextlib.suppress(ImportError):  # relative, outside any package
                    base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                    imports |= {f"{base}.{alias.name}" for alias in node.names}
            case ast.Name(id=name) | ast.Attribute(attr=name):
                names.add(name)
            case ast.Constant(value=str() as text):
                texts.add(text)
    digest = hashlib.sha256(ascii(ast.dump(tree)).encode()).hexdigest()
    return Syntax(digest, frozenset(imports), frozenset(names), frozenset(texts))


@functools.cache
def _deciding(home: Path) -> list[Path]:
    return sorted((file for pattern in _DECIDE_NUMBERS for file in home.glob(pattern)), key=Path.as_posix)


def own_stamp() -> str:
    """Our source's stamp; or a new one each time if it was edited since the import, as then nobody knows what runs."""
    with contextlib.suppress(FileNotFoundError):
        changes, now = [file.stat().st_mtime for file in _deciding(_HOME)], time.time()
        if not any(fair_envs._IMPORTED < change <= now for change in changes):
            return stamp(ENGINE)
    return f"edited since it was imported, {secrets.token_hex(8)}"


def own_source(home: Path) -> str:
    """A digest of those of our files that a result depends on."""
    texts = [(file.name, file.read_text(encoding="utf-8")) for file in _deciding(home)]
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:16]


@functools.cache
def stamp(module: str) -> str:
    """A digest of our own source, or a library's version. It is read once, as the code itself is."""
    if module == ENGINE:
        return own_source(_HOME)
    if module in sys.stdlib_module_names:
        return "standard"
    return version_of(module) or str(getattr(sys.modules.get(module), "__version__", "unknown"))
