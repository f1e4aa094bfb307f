"""The part of the kit for networks."""

# ruff: noqa: F401

from fair_envs.seats.observation import (
    OBSERVATION_KINDS,
    Observation,
    layout,
    observation_space,
    part_sizes,
    seat_marks,
    size_of,
)
