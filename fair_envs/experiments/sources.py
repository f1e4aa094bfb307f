"""Where code comes from, and a stamp that changes when it does."""

import functools
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

import fair_envs
from fair_envs.storage.files import version_of

ENGINE = "fair_envs"
_HOME = Path(fair_envs.__file__).resolve().parent
_DECIDE_NUMBERS = (
    "engine/**/*.py",
    "seats/*.py",
    "kit/*.py",
    "agents/**/*.py",
    "agents/**/*.json",
    "games/**/*.py",
    "matches/*.py",
    "opponents/*.py",
    "checks.py",
    "results/result.py",
)
_LIBRARY_FOLDERS = [Path(p).resolve() for p in (sysconfig.get_path("stdlib"), *site.getsitepackages())]


def is_engine(module: str) -> bool:
    return module.partition(".")[0] == ENGINE and not module.startswith(f"{ENGINE}.experiments")


@functools.cache
def _location(package: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:  # a module made in memory, such as a notebook's
        return None
    if spec is None:
        return None
    places = [spec.origin] if spec.has_location else list(spec.submodule_search_locations or ())
    return Path(str(places[0])).resolve() if places else None


@functools.cache
def is_library(package: str) -> bool:
    """Whether a top-level package is installed, as opposed to being the user's own work."""
    if package in sys.builtin_module_names:
        return True
    place = None if package == "__main__" else _location(package)
    if place is None:
        return package in sys.stdlib_module_names
    return package != ENGINE and (
        "site-packages" in place.parts or any(place.is_relative_to(folder) for folder in _LIBRARY_FOLDERS)
    )


def _digest(files: Iterable[Path]) -> str:
    texts = [(file.name, file.read_text(encoding="utf-8")) for file in sorted(files, key=Path.as_posix)]
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:16]


@functools.cache
def stamp(module: str) -> str:
    """A digest of our own source, or a library's version. It is read once, as the code itself is."""
    if module == ENGINE:
        return _digest(file for pattern in _DECIDE_NUMBERS for file in _HOME.glob(pattern))
    if module in sys.stdlib_module_names:
        return "standard"
    return version_of(module) or str(getattr(sys.modules.get(module), "__version__", "unknown"))
