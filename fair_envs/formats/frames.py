"""A data frame, read as the file that it could have come from."""

import contextlib
from typing import Any

import numpy as np

from fair_envs.formats import csv_game
from fair_envs.formats.gaps import Gaps
from fair_envs.formats.sheet import Fillers, is_word
from fair_envs.formats.text import Stored

_SAVED_INDEX = "Unnamed: 0"  # what pandas calls an empty corner


def is_frame(given: Any) -> bool:
    return all(hasattr(given, name) for name in ("columns", "index", "to_csv"))


def parse(frame: Any, family: str | None, **options: Any) -> Stored:
    """The options are those of a CSV file. The rows' names may be the index or a column."""
    if family == "fair_zero_sum" and options.keys() <= {"missing", "constant_sum"} and _is_numeric(frame):
        payoffs, names = frame.to_numpy(float, copy=True, na_value=np.nan), [[*map(str, each)] for each in frame.axes]
        if options or np.isnan(payoffs).any():
            is_named = not any(map(_is_numbered, frame.axes))
            gaps = Gaps(payoffs, [[name * is_named for name in each] for each in names], Fillers(**options))
            gaps.fill_from_opposites()
            gaps.fill_rest(lambda row, column: f"entry [{row}, {column}] is NaN: ")
        return family, {"payoffs": payoffs, "action_names": names}
    is_headed = frame.size and is_word(str(frame.columns[0]))
    has_names = not is_headed or not (_is_numbered(frame.index) or _has_names_beside_numbers(frame))
    if has_names and not all(is_word(str(name)) for axis in frame.axes for name in axis):
        options = {"labels": "both"} | options
    return csv_game.parse(frame.to_csv(index=has_names), family, **options | {"delimiter": ","})


def _is_numeric(frame: Any) -> bool:
    with contextlib.suppress(ValueError, TypeError):
        frame.to_numpy(float, na_value=np.nan)
        return _SAVED_INDEX not in frame.columns
    return False


def _is_numbered(axis: Any) -> bool:
    """Whether its labels are only those that pandas gives by default."""
    return axis.name is None and list(axis) == list(range(len(axis)))


def _has_names_beside_numbers(frame: Any) -> bool:
    """As when rows were sorted or dropped, and left their numbers in the index."""
    return frame.index.dtype.kind == "i" and all(is_word(str(cell)) for cell in frame.iloc[:, 0])
