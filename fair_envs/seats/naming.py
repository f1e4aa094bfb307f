"""An agent's settings, and the name that tables give it."""

import inspect
from typing import Any

import numpy as np

from fair_envs import checks


def settings(agent: Any, defaults: bool = True) -> dict[str, Any]:
    """The arguments that would make `agent` again, read from its attributes of the same names."""
    found: dict[str, Any] = {}
    for name, parameter in checks.parameters(type(agent)).items():
        value = vars(agent).get(name, parameter.default)
        if parameter.kind is parameter.VAR_KEYWORD and isinstance(value, dict):
            found |= value
        elif value is not parameter.empty and (defaults or repr(value) != repr(parameter.default)):
            found[name] = value
    return found


def spelled(agent: Any) -> str:
    """The agent's class, and the settings that are not defaults."""
    changed = [f"{name}={_brief(value)}" for name, value in settings(agent, defaults=False).items()]
    return f"{type(agent).__name__}({', '.join(changed)})"


def label(agent: Any) -> str:
    """The agent's `name` if it has one, or else how it is spelled."""
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else repr(agent).removesuffix("()")


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray | list | tuple) and len(value) > 8:
        return f"<{len(value):,} values>"
    if isinstance(value, np.ndarray):
        return np.array2string(value, separator=", ", formatter={"float_kind": "{:.4g}".format})
    return value.__name__ if inspect.isclass(value) or inspect.isfunction(value) else repr(value)
