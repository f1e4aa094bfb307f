"""Searches that play many matches: for an agent's best settings, and for its worst game."""

from fair_envs.search.tuning import Tuning, tune
from fair_envs.search.worst_game import WorstCase, worst_case

__all__ = ["Tuning", "WorstCase", "tune", "worst_case"]
