"""Sending tasks to other processes so that they run the very code that was fingerprinted.

The user's own code travels with the task, so workers need no copy of it and cannot hold an old one. Our code
and libraries are imported there, and their stamps must match.
"""

import contextlib
import functools
import pickle
import secrets
import sys
import threading
from typing import Any, NamedTuple

import cloudpickle

from fair_envs.engine.native.compiler import _kernels, kernel
from fair_envs.experiments import sources
from fair_envs.experiments.entries import Entry
from fair_envs.experiments.pieces import Outcome, Task, failure, play_task

_ONE_AT_A_TIME = threading.Lock()  # agents in Python may share globals, and gain nothing from threads


class _Parcel(NamedTuple):
    contents: bytes
    stamps: dict[str, str]


class _Unpacked(NamedTuple):
    things: tuple[Any, ...]


class Shipper:
    """Packs tasks for `play_shipped`, pickling each game and player once."""

    def __init__(self) -> None:
        self._parcels: dict[Entry, _Parcel] = {}
        self._occasion = secrets.token_hex(8)  # so that a worker reuses nothing from an earlier experiment

    def packed(self, task: Task) -> bytes:
        pieces = []
        for piece in task:
            parcels: Any = {role: self._parcel(getattr(piece.recipe, role)) for role in ("game", "agent", "opponent")}
            pieces.append(piece._replace(recipe=piece.recipe._replace(**parcels)))
        return pickle.dumps(pieces)

    def _parcel(self, entry: Entry) -> _Parcel:
        if entry not in self._parcels:
            found = entry.fingerprint
            kernels = [function for function in found.functions if function in _kernels]
            with contextlib.ExitStack() as stack:
                for name in (found.modules & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value():
                    if sys.modules[name].__name__ == name:
                        cloudpickle.register_pickle_by_value(sys.modules[name])
                        stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
                self._parcels[entry] = _Parcel(cloudpickle.dumps((self._occasion, entry.things, kernels)), found.stamps)
        return self._parcels[entry]


@functools.lru_cache(maxsize=64)
def _loaded(contents: bytes) -> _Unpacked:
    """Remembered, so that a user's kernels compile once a worker."""
    _, things, kernels = pickle.loads(contents)
    for function in kernels:
        kernel(function)
    return _Unpacked(things)


def _unpacked(parcel: _Parcel) -> _Unpacked:
    unpacked = _loaded(parcel.contents)
    for module, stamp in parcel.stamps.items():
        if "unknown" not in (stamp, own := sources.stamp(module)) and own != stamp:
            raise RuntimeError(
                f"a worker's {module} ({own}) differs from this process's ({stamp}); "
                "install the same version everywhere, then restart both"
            )
    return unpacked


def play_shipped(packed: bytes) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for piece in pickle.loads(packed):
        try:
            entries = {role: _unpacked(getattr(piece.recipe, role)) for role in ("game", "agent", "opponent")}
        except Exception as error:
            outcomes.append(failure(error))
            continue
        recipe = piece.recipe._replace(**entries)
        is_plain = any(player.is_plain() for player in recipe.players)
        with _ONE_AT_A_TIME if is_plain else contextlib.nullcontext():
            outcomes += play_task([piece._replace(recipe=recipe)])
    return outcomes
