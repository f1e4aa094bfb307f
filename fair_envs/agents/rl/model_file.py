"""Reading a policy from a Stable-Baselines3 file without running anything that the file names.

The library pickles whatever JSON cannot hold. Here a pickle is only parsed: each global in it becomes an inert record
of what was asked. Arrays and spaces are then rebuilt from those records, and classes are looked up in the libraries.
"""

import base64
import importlib
import io
import json
import pickle
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

#: Where `train` of version 0.1 noted what a model saw. Now the observation space carries that note.
OLD_NOTE = "fair_envs_training"
#: All that playing needs. Schedules and buffers, which hold most of a file's code, are never opened.
_WANTED = (
    *("policy_class", "policy_kwargs", "observation_space", "action_space"),
    *("use_sde", "exploration_rate", "_last_obs", OLD_NOTE),
)
_LIBRARIES = ("stable_baselines3.", "sb3_contrib.")
_ACTIVATIONS = "torch.nn.modules.activation"
_MAX_PARTS = 100_000  # a short pickle can nest references to an astronomical number


class _UntrustedError(Exception):
    """The file holds something that only its own code could rebuild."""


def read_model(path: str | PathLike[str], trust: bool) -> tuple[dict[str, Any], Any]:
    """The model's attributes that playing needs, and its policy's weights."""
    file = Path(path) if Path(path).exists() or Path(path).suffix else Path(f"{path}.zip")  # as `model.save` names it
    if not file.is_file():
        raise FileNotFoundError(f"there is no model at {path}")
    try:
        with zipfile.ZipFile(file) as archive:
            stored = json.loads(archive.read("data"))
            data = {key: _entry(key, stored[key], trust) for key in _WANTED if key in stored}
            with archive.open("policy.pth") as weights:
                return data, torch.load(weights, map_location="cpu", weights_only=True)
    except _UntrustedError as error:
        raise ValueError(
            f"{path} holds {error}, and loading that would run code that the file chooses; "
            "if you trust the file, pass trust=True"
        ) from None
    except ImportError:
        raise
    except Exception as error:  # a damaged archive or pickle can raise almost anything
        raise ValueError(f"{path} is not a model saved by Stable-Baselines3, or is damaged ({error!r})") from error


def _entry(key: str, stored: Any, trust: bool) -> Any:
    if not (isinstance(stored, dict) and ":serialized:" in stored):
        return stored
    pickled = base64.b64decode(stored[":serialized:"])
    if trust:
        return pickle.loads(pickled)
    parsed = _Parser(io.BytesIO(pickled)).load()
    if key == "policy_kwargs" and isinstance(parsed, dict):  # a frozen policy needs no optimiser of the user's
        parsed = {name: value for name, value in parsed.items() if not name.startswith("optimizer_")}
    return _Rebuilder().rebuilt(parsed)


class _Record:
    """What a pickle did with one of its globals: the arguments that it called it on, and the state that it set."""

    place: ClassVar[tuple[str, str]]
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any, **options: Any) -> _Record:
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *arguments: Any) -> None:
        raise _UntrustedError(".".join(self.place))

    __setitem__ = append = add = __call__


class _Parser(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Record]:
        return type("Record", (_Record,), {"place": (module, name)})


class _Rebuilder:
    def __init__(self) -> None:
        self._parts = 0

    def rebuilt(self, part: Any) -> Any:
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise ValueError(f"an entry has more than {_MAX_PARTS:,} parts")
        if isinstance(part, dict):
            return {self.rebuilt(key): self.rebuilt(value) for key, value in part.items()}
        if isinstance(part, list | tuple | set | frozenset):
            return type(part)(map(self.rebuilt, part))
        if isinstance(part, type) and issubclass(part, _Record):
            return _library_class(*part.place)
        return self._instance(part) if isinstance(part, _Record) else part

    def _instance(self, record: _Record) -> Any:
        module, name = record.place
        match module.partition(".")[0], name:
            case "numpy", "_frombuffer":
                data, dtype, shape, order = record.arguments[:4]
                return np.frombuffer(data, _number_type(dtype)).reshape(shape, order=order)
            case "numpy", "_reconstruct":
                _, shape, dtype, is_fortran, data = record.state
                return np.frombuffer(data, _number_type(dtype)).reshape(shape, order="F" if is_fortran else "C")
            case "numpy", "scalar":
                return np.frombuffer(record.arguments[1], _number_type(record.arguments[0])).item()
            case "gymnasium" | "gym", "Discrete":
                return spaces.Discrete(
                    self.rebuilt(record.state["n"]), start=self.rebuilt(record.state.get("start", 0))
                )
            case "gymnasium" | "gym", "Box":
                low, high, note = (self.rebuilt(record.state.get(key)) for key in ("low", "high", "fair_envs"))
                box = spaces.Box(low, high, dtype=low.dtype.type)
                vars(box)["fair_envs"] = note
                return box
        raise _UntrustedError("a class or function of its own" if "cloudpickle" in module else f"{module}.{name}")


def _number_type(record: _Record) -> np.dtype[Any]:
    dtype = np.dtype(str(record.arguments[0])).newbyteorder(record.state[1])
    if dtype.kind not in "biuf":
        raise _UntrustedError(f"an array of {dtype}")
    return dtype


def _library_class(module: str, name: str) -> type:
    """One of the libraries' own policies, feature extractors or activations."""
    if module == _ACTIVATIONS or (module, name) == ("torch.nn.modules.linear", "Identity"):
        bases: tuple[type, ...] = (torch.nn.Module,)
    elif module.startswith(_LIBRARIES) and module.endswith((".policies", ".torch_layers")):
        bases = BaseModel, BaseFeaturesExtractor
    else:
        raise _UntrustedError(f"{module}.{name}")
    found = vars(importlib.import_module(module)).get(name)
    if not (isinstance(found, type) and issubclass(found, bases)):
        raise _UntrustedError(f"{module}.{name}")
    return found
