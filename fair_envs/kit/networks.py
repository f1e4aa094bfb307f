"""The part of the kit for networks: observations, and arithmetic in float32 on arrays that are private to a run."""

# ruff: noqa: F401

from typing import Any

import numpy as np

from fair_envs.engine.memory import private_words
from fair_envs.engine.native.lean import lean, subroutine
from fair_envs.engine.native.private import WRAPPERS, own
from fair_envs.engine.native.units import UNITS, across, load, repeated, store, transpose_four, where_positive
from fair_envs.seats.observation import (
    OBSERVATION_KINDS,
    Observation,
    layout,
    observation_space,
    part_sizes,
    seat_marks,
    size_of,
)


def private(element: type, count: int) -> Any:
    """At least `count` zeros for each run, of NumPy's float32, float64 or int64. A kernel gets them through `own`."""
    cache_lines = max(1, -(-count * np.dtype(element).itemsize // 64))
    return WRAPPERS[element](private_words(8 * cache_lines))
