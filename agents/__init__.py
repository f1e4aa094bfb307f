"""`import agents`, the short name for `fair_envs.agents`.

It is installed as the one file `agents.py`, and steps aside for any other `agents` package or folder of Python files.
"""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any


class _ShortNames:
    """Imports `agents.x` as the very module `fair_envs.agents.x`, so that no class exists twice."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        is_short = name.startswith("agents.") and sys.modules.get("agents") is sys.modules.get("fair_envs.agents")
        loader: Any = self
        return ModuleSpec(name, loader) if is_short and importlib.util.find_spec(f"fair_envs.{name}") else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(f"fair_envs.{module.__name__}")


def _has_other_agents(folder: Path) -> bool:
    return not (folder / "fair_envs").is_dir() and any((folder / "agents").rglob("*.py"))


if _other := PathFinder.find_spec("agents", [entry for entry in sys.path if _has_other_agents(Path(entry))]):
    sys.modules["agents"] = _module = importlib.util.module_from_spec(_other)
    if _other.loader:
        _other.loader.exec_module(_module)
else:
    sys.modules["agents"] = importlib.import_module("fair_envs.agents")
    sys.meta_path.insert(0, _ShortNames())
