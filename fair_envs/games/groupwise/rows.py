"""Checking rows of losses and memberships. Every error names its row, counted from 0."""

import numbers
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.numerics import Numbers

MAX_LOSSES = 5 * 10**8
MAX_MEMBERSHIPS = 4 * 10**9
MAX_PAIRS = 10**7


class RowTable(NamedTuple):
    """Some rounds, a row each."""

    losses: Numbers
    groups: NDArray[np.bool_]


def column_names(values: Any) -> list[Any] | None:
    """The columns of a data frame, or None for anything else."""
    return list(values.columns) if hasattr(values, "columns") else None


def checked_table(losses: Any, groups: Any, loss_range: tuple[float, float] | None, first: int = 0) -> RowTable:
    """Read-only copies of valid rows, of which the first has the number `first`."""
    given = _numbers("losses", losses, MAX_LOSSES, first)
    members = _numbers("groups", groups, MAX_MEMBERSHIPS, first)
    if len(given) != len(members):
        lacking = "losses" if len(given) < len(members) else "groups"
        raise ValueError(
            f"losses has {len(given):,} rows and groups has {len(members):,}: "
            f"row {first + min(len(given), len(members))} has no {lacking}"
        )
    if column_names(losses) and column_names(groups) and hasattr(losses, "index") and hasattr(groups, "index"):
        _check_aligned(losses.index, groups.index, first)
    checks.whole("experts x groups", given.shape[1] * members.shape[1], most=MAX_PAIRS)
    values = np.array(given, np.float64, order="C")
    _require("losses", values, np.isfinite(values), "a loss must be finite (no NaN or infinity)", first)
    if loss_range is not None:
        low, high = loss_range
        _require(
            "losses",
            values,
            (low <= values) & (values <= high),
            f"every loss must lie in the game's range, {loss_range}",
            first,
        )
    if members.dtype != bool:
        _require("groups", members, (members == 0) | (members == 1), "a membership must be 0 or 1", first)
    return RowTable(checks.frozen(values), checks.frozen(np.array(members, bool, order="C")))


def _check_aligned(left: Any, right: Any, first: int) -> None:
    """Frames that were sorted or filtered apart would pair one round's losses with another's groups."""
    if not left.equals(right):
        row = next((row for row, (a, b) in enumerate(zip(left, right, strict=True)) if a != b), 0)
        raise ValueError(
            f"the frames are not aligned: row {first + row} has the index {left[row]!r} in losses and "
            f"{right[row]!r} in groups; reindex one, or pass arrays to pair the rows by position"
        )


def _numbers(name: str, values: Any, most: int, first: int) -> NDArray[Any]:
    try:
        given = np.asarray(values)
    except ValueError:
        sizes = [np.asarray(row, object).shape for row in values]
        row = next((row for row, size in enumerate(sizes) if size != sizes[0]), 0)
        shapes = f"row {first + row} has shape {sizes[row]} and row {first} has shape {sizes[0]}"
        raise ValueError(f"{name} must be rectangular, but {shapes}") from None
    if given.ndim != 2 or given.size == 0:
        raise ValueError(f"{name} must be a table with a row for each round, and not empty; its shape is {given.shape}")
    checks.whole(f"the number of entries in {name}", given.size, most=most)
    if given.dtype.kind in "biuf":
        return given
    entries = np.asarray(values, object)  # a frame that mixes booleans and numbers arrives here too
    if not all(issubclass(kind, numbers.Real | np.bool_) for kind in set(map(type, entries.flat))):
        is_number = np.vectorize(lambda entry: isinstance(entry, numbers.Real | np.bool_))(entries)
        _require(name, entries, is_number, "it must be a number", first)
    return entries.astype(np.float64)


def _require(name: str, values: NDArray[Any], is_valid: NDArray[np.bool_], rule: str, first: int) -> None:
    if not is_valid.all():
        row, column = divmod(int(is_valid.argmin()), values.shape[1])
        raise ValueError(f"row {first + row} of {name} has {values.item(row, column)!r} in column {column}; {rule}")
