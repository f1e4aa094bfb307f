"""The settings that a search tries: a grid, or draws from lists and distributions."""

import functools
import itertools
import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fair_envs import checks, registry
from fair_envs.experiments.spec import is_list
from fair_envs.kit.agent import Agent, as_agent, is_model_file
from fair_envs.seats.naming import settings

MAX_CANDIDATES = 10**5
_USUAL_DRAWS = 64

Settings = dict[str, Any]


def maker(agent: Any) -> Callable[..., Agent]:
    """What makes the agent from a candidate's settings, which override any that it already has."""
    make = _with_fixed_settings(agent)
    return lambda **chosen: as_agent(make(**chosen))


def default_settings(agent: Any) -> Settings:
    """What the agent has unless a candidate says otherwise, as far as its signature tells."""
    make = _with_fixed_settings(agent)
    parameters = checks.parameters(make.func).items()
    return {name: each.default for name, each in parameters if each.default is not each.empty} | make.keywords


def _with_fixed_settings(agent: Any) -> functools.partial[Any]:
    fixed = dict(agent) if isinstance(agent, Mapping) else {"name": agent}
    if "name" not in fixed:
        raise ValueError("an agent given as a dict needs the key 'name'")
    found, _ = fixed.pop("name"), fixed.pop("label", None)
    if is_model_file(found):
        found = as_agent(found)
    if isinstance(found, str):
        found = registry.agent_class(found)
    elif not callable(found):
        found, fixed = type(as_agent(found)), settings(found) | fixed
    return functools.partial(found, **fixed)


def candidates_in(
    space: Any, count: int | None, rng: np.random.Generator, defaults: Settings | None = None
) -> list[Settings]:
    """The defaults, which are `{}`, and then the whole grid, or `count` distinct draws if it is larger.

    Candidates that differ only in spelling out some of the `defaults` are one.
    """
    grids = [_checked(grid) for grid in (space if is_list(space) else [space])]
    if not any(grids):
        raise ValueError("the space has no setting to tune")
    size = sum(math.prod(len(each) if is_list(each) else math.inf for each in grid.values()) for grid in grids)
    if count is None and math.isfinite(size):
        checks.whole("the grid's size, unless candidates= samples it,", size, most=MAX_CANDIDATES)
        count = int(size)
    count = checks.whole("candidates", _USUAL_DRAWS if count is None else count, most=MAX_CANDIDATES)
    if size <= count:
        tried = (dict(zip(grid, values, strict=True)) for grid in grids for values in itertools.product(*grid.values()))
    else:  # the draws end, even if a distribution has few values
        picks = (grids[rng.integers(len(grids))] for _ in range(20 * count))
        tried = ({name: _drawn(values, rng) for name, values in grid.items()} for grid in picks)
    distinct: dict[str, Settings] = {"[]": {}}
    for candidate in tried:
        plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in candidate.items()}
        changed = [(name, plain[name]) for name in sorted(plain) if not _is_default(name, plain[name], defaults or {})]
        distinct.setdefault(repr(changed), plain)
        if len(distinct) > count:
            break
    return list(distinct.values())


def _is_default(name: str, value: Any, defaults: Settings) -> bool:
    plain = numbers.Real | str | None
    return (
        name in defaults and isinstance(value, plain) and isinstance(defaults[name], plain) and value == defaults[name]
    )


def edges(winner: Settings, tried: list[Settings], defaults: Settings) -> dict[str, str]:
    """The winner's numbers that are the "lowest" or the "highest" tried. 0 is taken to be a natural end."""
    found = {}
    for name in dict.fromkeys(name for candidate in tried for name in candidate):
        own, *others = (candidate.get(name, defaults.get(name)) for candidate in [winner, *tried])
        values: set[Any] = {value for value in others if _is_number(value)}
        if _is_number(own) and own and len(values) > 1 and own in (min(values), max(values)):
            found[name] = "lowest" if own == min(values) else "highest"
    return found


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _checked(grid: Any) -> Mapping[str, Any]:
    if not isinstance(grid, Mapping):
        raise TypeError(f"the space must be a dict such as {{'eta': [0.1, 1]}}, or a list of them, not {grid!r}")
    for name, values in grid.items():
        if not (len(values) > 0 if is_list(values) else hasattr(values, "rvs")):
            raise ValueError(f"{name} needs a list of values or a SciPy distribution, not {values!r}")
    return grid


def _drawn(values: Any, rng: np.random.Generator) -> Any:
    return values[rng.integers(len(values))] if is_list(values) else values.rvs(random_state=rng)
