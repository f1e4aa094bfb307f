"""What every stored file has: a format, the versions that wrote it, and errors that say what to do."""

import contextlib
import errno
import functools
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import fair_envs
from fair_envs.atomic import replacing

FORMAT = 1
_RECORDED = ("numpy", "numba", "scipy", "pyarrow", "torch", "stable-baselines3")


@functools.cache
def version_of(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def versions() -> dict[str, str]:
    """What a stored result records of the software that made it."""
    found = {name: version for name in _RECORDED if (version := version_of(name))}
    return {"fair-envs": fair_envs.__version__, "python": sys.version.split()[0]} | found


def header() -> dict[str, Any]:
    return {"format": FORMAT, "versions": versions()}


def check_format(found: Mapping[str, Any], path: Path | str) -> None:
    if found["format"] != FORMAT:
        raise NewerFormatError(f"{path} has format {found['format']}, and this fair-envs reads {FORMAT}; upgrade it")


class NewerFormatError(ValueError):
    """A later version wrote the folder."""


@contextlib.contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    """Turns whatever a damaged file raises into an error that names it."""
    try:
        yield
    except NewerFormatError, PermissionError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error}); {remedy}") from error


@contextlib.contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A draft that replaces `path` whole. If it cannot, the error says that nothing was lost."""
    try:
        with replacing(path) as draft:
            yield draft
    except OSError as error:
        cause = "the disk is full" if error.errno in (errno.ENOSPC, errno.EDQUOT) else error.strerror or error
        raise OSError(f"cannot write {path}: {cause}. Earlier results are intact; run again to go on") from error
