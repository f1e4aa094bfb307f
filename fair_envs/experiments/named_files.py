"""Digests of the files and folders that an agent's settings or code name."""

import functools
import hashlib
import itertools
import os
import secrets
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from fair_envs.storage.store import PARTS

_MOST_FILES = 10_000


class NamedFiles:
    """Reads each file once."""

    def __init__(self) -> None:
        self._digests: dict[str, bytes | None] = {}
        self.near = functools.cache(self._near)

    def file(self, path: str | PurePath) -> tuple[str, bytes] | None:
        """The name and the digest of the file at `path`, if there is one. A log is written, not read."""
        path = os.fspath(path)
        if path not in self._digests:
            self._digests[path], place = None, os.path.expanduser(path)
            if os.path.isfile(place) and os.access(place, os.R_OK) and not path.endswith(".log"):
                with open(place, "rb") as file:
                    self._digests[path] = hashlib.file_digest(file, "sha256").digest()
        digest = self._digests[path]
        return (os.path.basename(path), digest) if digest else None

    def _near(self, folders: frozenset[Path], texts: frozenset[str]) -> list[tuple[str, bytes]]:
        """What these texts could name from these folders: a file, all in a folder, or all with some ending."""
        endings = tuple(text for text in texts if "." in text[:-1] and not text.endswith(".py"))
        paths = [str(file) for folder in folders for file in _listed(folder) if file.name.endswith(endings)]
        for path in {os.path.join(folder, os.path.expanduser(text)) for folder in folders for text in texts}:
            if not os.path.isdir(path):
                paths.append(path)
            elif not any(folder.is_relative_to(Path(path).resolve()) for folder in folders):  # not ".", ".." or "/"
                paths += (inside := list(itertools.islice(_within(path), _MOST_FILES)))
                if len(inside) == _MOST_FILES:
                    reason = f"an agent names {path}, which holds too many files to watch for changes"
                    warnings.warn(f"{reason}, so its stored results are never used again", RuntimeWarning, stacklevel=2)
                    return [(path, secrets.token_bytes(16))]
        return sorted({*filter(None, map(self.file, paths))})


def _listed(folder: Path) -> Iterable[Path]:
    return folder.iterdir() if os.access(folder, os.R_OK) else ()


def _within(folder: str) -> Iterator[str]:
    """The files below a folder, but for hidden ones, Python's caches and experiments' results."""
    for place, folders, files in os.walk(folder):
        if PARTS in folders and {".lock", "experiment.json"}.intersection(files):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        yield from (os.path.join(place, name) for name in files if not name.startswith("."))
