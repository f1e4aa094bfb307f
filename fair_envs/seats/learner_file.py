"""The file of a saved learner: a NumPy archive of arrays, and a JSON header that refers to them (see docs/live.md).

Nothing in it is pickled, and the only code that it can name is a registered agent.
"""

import contextlib
import dataclasses
import json
import zipfile
from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from fair_envs import atomic, checks, registry
from fair_envs.seats.naming import settings
from fair_envs.seats.seat import Seat

FORMAT, VERSION = "fair-envs learner", 1
_MAX_BYTES = 2**31
_COLLECTIONS = {"tuple": tuple, "set": frozenset}


class Saved(NamedTuple):
    agent: Any
    seat: Seat
    state: dict[str, Any]  # the agent's
    progress: dict[str, Any]  # the Learner's own


def write(path: str | PathLike[str], saved: Saved) -> None:
    arrays: dict[str, Any] = {}
    names = [field.name for field in dataclasses.fields(Seat) if field.name not in ("rng", "game")]
    parts = saved._replace(seat={name: getattr(saved.seat, name) for name in names})._asdict()  # type: ignore[arg-type]
    header = {"format": FORMAT, "version": VERSION} | {name: _encoded(part, arrays) for name, part in parts.items()}
    with atomic.replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


@contextlib.contextmanager
def reading(path: str | PathLike[str]) -> Iterator[Saved]:
    """The file's contents. Whatever the block finds wrong with them becomes an error that names the file."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
                if size > _MAX_BYTES:
                    raise ValueError(f"it unpacks to {size:,} bytes, and the limit is {_MAX_BYTES:,}")
                header = json.loads(archive["header"].tobytes())
                if header["format"] != FORMAT:
                    raise KeyError(FORMAT)
                if header["version"] != VERSION:
                    raise ValueError(f"its format version is {header['version']!r}, and this release reads {VERSION}")
                agent, seat, state, progress = (_decoded(header[name], archive) for name in Saved._fields)
            seat, version = Seat(**seat), header["agent"]["agent"][1]
            if version < agent.state_version:
                agent, state = agent.migrated(state, version, seat)
            yield Saved(agent, seat, state, progress)
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot load {path}: {error}") from error
        except ImportError:
            raise
        except Exception as error:  # a damaged archive can make its readers raise anything
            raise ValueError(f"cannot load {path}: it is damaged, or is not a saved learner ({error})") from error


def _encoded(value: Any, arrays: dict[str, Any]) -> Any:
    """JSON for `value`. Every object in it is a tag with one key, so no data can pass for a tag."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays[name := f"array_{len(arrays)}"] = value
        return {"array": name}
    if isinstance(value, list | tuple | frozenset):
        parts = [_encoded(part, arrays) for part in (sorted(value) if isinstance(value, frozenset) else value)]
        return parts if isinstance(value, list) else {"tuple" if isinstance(value, tuple) else "set": parts}
    if isinstance(value, dict):
        return {"dict": [[_encoded(key, arrays), _encoded(part, arrays)] for key, part in value.items()]}
    if hasattr(value, "state_version"):
        return {"agent": [_registered_name(value), value.state_version, _encoded(_inert(settings(value)), arrays)]}
    raise TypeError(f"a learner is saved as arrays and plain data, so it cannot hold {value!r}")


def _decoded(value: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_decoded(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return arrays[content]
    parts = _decoded(content, arrays)
    return _agent(*parts) if tag == "agent" else dict(parts) if tag == "dict" else _COLLECTIONS[tag](parts)


def _registered_name(agent: Any) -> str:
    for name in registry.agent_names():
        with contextlib.suppress(ImportError):
            if registry.agent_class(name) is type(agent):
                return name
    raise TypeError(f"{agent!r} cannot be saved: its class is not registered in the entry points {registry.GROUP!r}")


def _agent(name: str, state_version: int, given: dict[str, Any]) -> Any:
    kind = registry.agent_class(checks.one_of("agent", name, registry.agent_names()))
    if not kind.can_be_restored():
        raise ValueError(f"the agent {name!r} cannot be restored from a file")
    if state_version > kind.state_version:
        raise ValueError(
            f"it holds version {state_version} of {name}'s state, and this release has {kind.state_version}"
        )
    return kind(**_inert(given))


def _inert(setting: Any) -> Any:
    """`setting`, unless it has text of the form "module:Class", which a constructor might import."""
    if isinstance(setting, str) and ":" in setting:
        raise ValueError(f"the setting {setting!r} could name code to import, so a saved learner may not hold it")
    if isinstance(setting, dict | list | tuple | frozenset):
        for part in setting.values() if isinstance(setting, dict) else setting:
            _inert(part)
    return setting
