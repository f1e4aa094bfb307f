"""Agents by name, through the entry-point group `fair_envs.agents`: ours and third parties' alike."""

import functools
from collections.abc import Iterator
from importlib import metadata
from typing import Any

from fair_envs.checks import unknown

GROUP = "fair_envs.agents"


@functools.cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group=GROUP)}


def agent_names() -> list[str]:
    return sorted(_entry_points())


def agent_class(name: str) -> Any:
    """The class registered as `name`, or the one that `name` spells as "module:Class"."""
    if name.endswith(".zip"):
        raise ValueError(f"{name!r} is a model's file, not an agent's name; seat it as agents.Pretrained({name!r})")
    if ":" in name and not metadata.EntryPoint.pattern.match(name):
        raise ValueError(f"name your own agent as it is imported, such as agents.simple:Rock, not {name!r}")
    entry = metadata.EntryPoint(name, name, GROUP) if ":" in name else _entry_points().get(name)
    if entry is None:
        raise ValueError(f"{unknown('agent', name, agent_names())}, or your own as module:Class")
    try:
        return entry.load()
    except (ImportError, AttributeError) as error:
        raise ImportError(f"cannot load the agent {name!r} from {entry.value}: {error}") from error


def default_agents() -> Iterator[tuple[str, Any]]:
    """Each registered agent that can be made here without arguments."""
    for name in agent_names():
        try:
            yield name, agent_class(name)()
        except ImportError, TypeError:
            continue
