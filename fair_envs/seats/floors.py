"""Floors: the least probability that each action is played with.

A seat whose floors f sum to s submits x and plays f + (1 - s) x. The game applies that in one step: with probability
f[a] it replaces the submitted action by a. `alpha` is short for floors of alpha / m on the m actions of seat 0.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers, kernel, minimum, take, uniform, where
from fair_envs.formats.text import number

type Floors = tuple[tuple[float, ...] | None, ...]

_ROUNDING = 1e-12  # by which floors that are meant to sum to 1 may exceed it


class Floor(NamedTuple):
    """One seat's floors, for NumPy and for kernels."""

    share: float  # their sum
    least: Numbers  # each action's
    weights: Numbers  # in proportion to `least`, and all exactly 1 if that is even


def floor_from(least: Any, share: float | None = None) -> Floor:
    least = np.array(least, np.float64)
    weights = least / least.max() if least.any() else np.ones(len(least))
    return Floor(min(1.0, math.fsum(least)) if share is None else share, checks.frozen(least), checks.frozen(weights))


def floor_for(index: int, shape: Sequence[int], alpha: float | None, floors: Floors | None) -> Floor:
    """A seat's Floor, from checked `floors`, or without them from `alpha`."""
    if floors is not None:
        return floor_from(floors[index] or np.zeros(shape[index]))
    share = alpha if alpha and index == 0 else 0.0
    return floor_from(np.full(shape[index], share / shape[index]), share)


def checked_floors(given: Any, shape: Sequence[int], action_names: Any = None) -> Floors:
    """For each seat, a tuple with each action's floor, or None.

    A seat's floors are a list, one number for every action, or a dict by name. The last two alone are seat 0's, as
    `alpha` is, and so is a list if there is no other seat.
    """
    names = action_names or [range(count) for count in shape]
    if np.isscalar(given) or _is_by_name(given):
        parts = [given] + [None] * (len(names) - 1)
    else:
        parts = list(given) if isinstance(given, list | tuple) or np.ndim(given) else []
        is_flat = bool(parts) and all(np.isscalar(part) for part in parts)
        # Numbers alone could be one for each of seat 0's actions, or in a list the values of a sweep.
        is_unclear = is_flat and (not isinstance(given, tuple) or len(parts) == len(names[0]))
        if is_flat and len(names) == 1:
            parts = [parts]
        elif is_unclear or len(parts) != len(names):
            raise ValueError(
                f"floors must hold a list, a dict by name or None for each of {len(names)} seats, as in "
                f"floors=([0.2, 0.1], None), or be one number for every row, not {checks.shown(given)}"
            )
    return tuple(_checked(f"floors[{index}]", part, names[index]) for index, part in enumerate(parts))


def _is_by_name(given: Any) -> bool:
    """A pandas Series counts if its index is of names."""
    return isinstance(given, Mapping) or (hasattr(given, "items") and all(isinstance(k, str) for k, _ in given.items()))


def _share(name: str, given: Any) -> float:
    """A number, or text such as "2%"."""
    value = number(given) if isinstance(given, str) else None
    return checks.real(name, given if value is None else value, 0, 1)


def _checked(name: str, given: Any, names: Sequence[Any]) -> tuple[float, ...] | None:
    actions = len(names)
    if given is None:
        return None
    if np.isscalar(given):
        if (each := _share(name, given)) * actions > 1 + _ROUNDING:
            raise ValueError(f"{actions} actions cannot each have a floor of {each:g}; the most is {1 / actions:g}")
        given = [each] * actions
    elif _is_by_name(given):
        names = [*map(str, names)]
        named = {checks.one_of("action", str(key), names): _share(f"{name}[{key!r}]", x) for key, x in given.items()}
        given = [named.get(action, 0.0) for action in names]
    least = checks.table(name, given, 1)
    if len(least) != actions:
        raise ValueError(f"{name} must have an entry for each of the seat's {actions} actions, not {len(least)}")
    if least.min() < 0:
        raise ValueError(f"{name}[{least.argmin()}] is {least.min():g}, and a floor cannot be negative")
    if least.max() > 1 or math.fsum(least) > 1 + _ROUNDING:
        raise ValueError(f"{name} sums to {sum(least.tolist()):.13g}, and no strategy keeps floors that sum past 1")
    return tuple(least.tolist())


@kernel
def with_floor(probability: Any, share: float, least: Any) -> Any:
    """An action's probability once the floor is applied."""
    return (1 - share) * probability + least


@kernel
def apply_floor(strategy: Numbers, floor: Floor, out: Numbers) -> None:
    for a in range(len(out)):
        out[a] = with_floor(strategy[a], floor.share, floor.least[a])


@kernel
def floored_probability(strategy: Numbers, floor: Floor, action: float) -> float:
    return with_floor(take(strategy, action), floor.share, take(floor.least, action))


@kernel
def executed_action(submitted: float, floor: Floor, random: Numbers) -> float:
    """What is played. One number decides whether the submitted action is replaced, and by which."""
    u, below, forced = uniform(random), 0.0, 0.0
    for a in range(len(floor.least) - 1):
        below += floor.least[a]
        forced += where(below <= u, 1.0, 0.0)
    return where(u < minimum(floor.share, below + floor.least[-1]), forced, submitted)
