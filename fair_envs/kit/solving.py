"""The part of the kit that applies floors and solves a matrix game inside a kernel."""

# ruff: noqa: F401

from fair_envs.engine.memory import common
from fair_envs.games.simplex import (
    FLOAT_TOLERANCE,
    SMALL_GAME,
    Simplex,
    SolverError,
    run_simplex,
    solve_game,
    workspace,
)
from fair_envs.seats.floors import Floor, apply_floor
