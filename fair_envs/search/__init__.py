"""Searches that play many matches: for an agent's best settings, and for its worst game."""

from fair_envs.search.tuning import Tuning, tune

__all__ = ["Tuning", "tune"]
