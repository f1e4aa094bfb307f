"""The part of the kit that solves a matrix game inside a kernel."""

# ruff: noqa: F401

from fair_envs.games.minimax import FLOAT_TOLERANCE, Simplex, SolverError, run_simplex, workspace
