"""An experiment's folder: its lock, and the record of what was asked for."""

import contextlib
import errno
import hashlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from fair_envs.storage.cell import Cell, Variant
from fair_envs.storage.files import check_format, header, reading, writing
from fair_envs.storage.store import PARTS

RECORD, HISTORY, RESULTS, FIGURES = "experiment.json", "history", "results.parquet", "figures"
REPORT, CSV, LATEX = "report.html", "scorecard.csv", "scorecard.tex"
LOCK = ".lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP, errno.EINVAL)


class Record(NamedTuple):
    """An experiment as it was run: `command` repeats it, given a file that holds `source`."""

    title: str
    command: str
    source: str
    seed: int
    cells: list[Cell]
    versions: dict[str, str]
    #: For the benchmark suite: its version, each agent's feedback and the RL settings.
    benchmark: dict[str, Any] | None = None


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder, waiting for any other command that does. The system frees it if this process dies."""
    taken = [name for name in (RECORD, RESULTS, FIGURES, REPORT, CSV, LATEX) if (folder / name).exists()]
    if taken and not (folder / PARTS).is_dir():
        raise FileExistsError(f"{folder} holds {taken[0]} but no stored experiment; choose another folder")
    (folder / PARTS).mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        if _acquired(lock, folder):
            for place in ("", PARTS, HISTORY, FIGURES):
                for draft in (folder / place).glob(".draft-*"):
                    draft.unlink()
        yield
    finally:
        lock.release()


def _acquired(lock: filelock.BaseFileLock, folder: Path) -> bool:
    """Wait for the lock. Without locks work can go on, since every file is written whole under a name of its own."""
    try:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            advice = f"If none is running, here or on another host, delete {folder / LOCK}"
            print(f"Waiting for another command that is using {folder}. {advice}", file=sys.stderr, flush=True)
            lock.acquire()
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in _NO_LOCKS:
            raise
        advice = "Going on without one, so run one command on it at a time"
        print(f"The file system of {folder} has no locks. {advice}", file=sys.stderr, flush=True)
        return False
    return True


def write_record(folder: Path, record: Record) -> None:
    """Make this the folder's experiment, and add it to the history, where it stays."""
    text = json.dumps(header() | record._asdict() | {"cells": [cell._asdict() for cell in record.cells]})
    (folder / HISTORY).mkdir(exist_ok=True)
    for path in (folder / HISTORY / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json", folder / RECORD):
        with writing(path) as draft:
            draft.write_text(text, encoding="utf-8")


def read_record(path: Path) -> tuple[Record, Path]:
    """The record of a folder, or the one in a file of its history; and the folder."""
    file = path / RECORD if path.is_dir() else path
    if not file.is_file():
        raise FileNotFoundError(f"{path} holds no finished experiment")
    with reading(file, "run the experiment again to rewrite it"):
        found = json.loads(file.read_bytes())
        check_format(found, file)
        found["cells"] = [_cell(fields) for fields in found["cells"]]
        record = Record(**{name: found[name] for name in Record._fields if name in found})
    return record, file.parent if file.name == RECORD else file.resolve().parent.parent


def _cell(fields: dict[str, Any]) -> Cell:
    variants: dict[str, Any] = {role: Variant(*fields[role]) for role in ("game", "agent", "opponent")}
    return Cell(**fields | variants)
