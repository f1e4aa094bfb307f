"""The part of the kit that solves a matrix game inside a kernel."""

# ruff: noqa: F401

from fair_envs.games.simplex import (
    FLOAT_TOLERANCE,
    SMALL_GAME,
    Simplex,
    SolverError,
    run_simplex,
    solve_game,
    workspace,
)
