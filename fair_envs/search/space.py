"""The settings that a search tries: a grid, or draws from lists and distributions."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fair_envs import checks, registry
from fair_envs.experiments.spec import is_list
from fair_envs.kit.agent import Agent, as_agent
from fair_envs.seats.naming import settings

MAX_CANDIDATES = 10**5
_USUAL_DRAWS = 64

Settings = dict[str, Any]


def maker(agent: Any) -> Callable[..., Agent]:
    """What makes the agent from a candidate's settings, which override any that it already has."""
    fixed = dict(agent) if isinstance(agent, Mapping) else {"name": agent}
    if "name" not in fixed:
        raise ValueError("an agent given as a dict needs the key 'name'")
    found, _ = fixed.pop("name"), fixed.pop("label", None)
    if isinstance(found, str):
        found = registry.agent_class(found)
    elif not callable(found):
        found, fixed = type(as_agent(found)), settings(found) | fixed
    return lambda **chosen: as_agent(found(**fixed | chosen))


def candidates_in(space: Any, count: int | None, rng: np.random.Generator) -> list[Settings]:
    """The defaults, which are `{}`, and then the whole grid, or `count` distinct draws if it is larger."""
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
    distinct: dict[str, Settings] = {"{}": {}}
    for candidate in tried:
        plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in candidate.items()}
        distinct.setdefault(repr(plain), plain)
        if len(distinct) > count:
            break
    return list(distinct.values())


def _checked(grid: Any) -> Mapping[str, Any]:
    if not isinstance(grid, Mapping):
        raise TypeError(f"the space must be a dict such as {{'eta': [0.1, 1]}}, or a list of them, not {grid!r}")
    for name, values in grid.items():
        if not (len(values) > 0 if is_list(values) else hasattr(values, "rvs")):
            raise ValueError(f"{name} needs a list of values or a SciPy distribution, not {values!r}")
    return grid


def _drawn(values: Any, rng: np.random.Generator) -> Any:
    return values[rng.integers(len(values))] if is_list(values) else values.rvs(random_state=rng)
