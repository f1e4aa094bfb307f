"""Sweeps over games, agents, opponents, settings and horizons, with storage and a report."""

from fair_envs.experiments.comparison import Comparison
from fair_envs.experiments.running import compare, run_file
from fair_envs.experiments.suite import benchmark, shortlist

__all__ = ["Comparison", "benchmark", "compare", "run_file", "shortlist"]
