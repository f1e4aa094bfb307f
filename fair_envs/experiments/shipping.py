"""Sending bundles to other processes so that they run the very code that was fingerprinted.

The user's own code travels with the bundle, so workers need no copy of it and cannot hold an old one. Our code
and libraries are imported there, and their stamps must match.
"""

import contextlib
import functools
import importlib
import itertools
import pickle
import secrets
import sys
import threading
from typing import Any, NamedTuple

import cloudpickle

from fair_envs.engine.native.compiler import _kernels, kernel
from fair_envs.experiments import sources
from fair_envs.experiments.ingredients import Ingredient
from fair_envs.experiments.pieces import Bundle, Piece
from fair_envs.experiments.playing import Attempt, Failure, failure, play_bundle

_ROLES = ("game", "agent", "opponent")
_THIS_PROCESS = secrets.token_hex(8)
_ONE_AT_A_TIME = threading.Lock()  # agents in Python may share globals, and gain nothing from threads


class Undelivered(Failure):
    """The worker could not load what it was sent, or has other versions."""


class _Parcel(NamedTuple):
    contents: bytes
    sender: str
    modules: tuple[str, ...]
    stamps: dict[str, str]


class _Unpacked(NamedTuple):
    things: tuple[Any, ...]


class Shipper:
    """Packs bundles for `play_shipped`, pickling each game and player once."""

    def __init__(self) -> None:
        self._parcels: dict[Ingredient, _Parcel] = {}
        self._occasion = secrets.token_hex(8)  # so that a worker reuses nothing from an earlier experiment
        self._own_stamp = {sources.ENGINE: sources.own_stamp()}

    def packed(self, bundle: Bundle) -> bytes:
        pieces = []
        for number, (_, call) in enumerate(itertools.groupby(bundle, lambda piece: piece.call)):
            for piece in call:
                parcels: Any = {role: self._parcel(getattr(piece.recipe, role)) for role in _ROLES}
                pieces.append(piece._replace(recipe=piece.recipe._replace(**parcels), call=(number,)))
        return pickle.dumps(pieces)

    def _parcel(self, ingredient: Ingredient) -> _Parcel:
        if ingredient not in self._parcels:
            found = ingredient.fingerprint
            kernels = [function for function in found.functions if function in _kernels]
            importable = {name: sys.modules[name] for name in found.importable & sys.modules.keys()}
            with contextlib.ExitStack() as stack:
                for name in (found.modules & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value():
                    if sys.modules[name].__name__ == name:
                        cloudpickle.register_pickle_by_value(sys.modules[name])
                        stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
                contents = cloudpickle.dumps((self._occasion, ingredient.things, kernels, importable))
            modules, stamps = (*found.modules - {"__main__"},), found.stamps | self._own_stamp
            self._parcels[ingredient] = _Parcel(contents, _THIS_PROCESS, modules, stamps)
        return self._parcels[ingredient]


@functools.lru_cache(maxsize=64)
def _loaded(contents: bytes, sender: str, modules: tuple[str, ...]) -> _Unpacked:
    """Remembered, so that a user's kernels compile once a worker.

    An import, now or while playing, must find the sender's module or its present file, and never an older copy.
    """
    is_elsewhere = sender != _THIS_PROCESS
    if modules and is_elsewhere:
        importlib.invalidate_caches()
        for name in modules:
            sys.modules.pop(name, None)
    _, things, kernels, importable = pickle.loads(contents)
    sys.modules.update(importable if is_elsewhere else {})
    for function in kernels:
        kernel(function)
    return _Unpacked(things)


def _check_stamps(parcels: list[_Parcel]) -> None:
    for module, stamp in {pair for parcel in parcels for pair in parcel.stamps.items()}:
        own = sources.own_stamp() if module == sources.ENGINE else sources.stamp(module)
        if "unknown" not in (stamp, own) and own != stamp:
            raise RuntimeError(
                f"a worker's {module} ({own}) differs from this process's ({stamp}); "
                "install the same version everywhere, then restart both"
            )


def _opened(piece: Piece) -> Piece:
    ingredients: Any = {role: _loaded(*getattr(piece.recipe, role)[:3]) for role in _ROLES}
    return piece._replace(recipe=piece.recipe._replace(**ingredients))


def play_shipped(packed: bytes) -> list[Attempt]:
    attempts: list[Attempt] = []
    for _, call in itertools.groupby(pickle.loads(packed), lambda piece: piece.call):
        parcelled = list(call)
        try:
            pieces = list(map(_opened, parcelled))
            _check_stamps([getattr(piece.recipe, role) for piece in parcelled for role in _ROLES])
        except Exception as error:
            attempts += [Undelivered(*failure(error))] * len(parcelled)
            continue
        is_plain = any(player.is_plain() for player in pieces[0].recipe.players)
        with _ONE_AT_A_TIME if is_plain else contextlib.nullcontext():
            attempts += play_bundle(pieces)
    return attempts
