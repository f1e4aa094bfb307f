"""Learners that see a symbol in place of their loss, in seat 0 of a partial-monitoring game."""

from fair_envs.agents.partial_monitoring.cbp import CBP
from fair_envs.agents.partial_monitoring.exo import ExO
from fair_envs.agents.partial_monitoring.forced_exploration import ForcedExploration
from fair_envs.agents.partial_monitoring.ids import IDS
from fair_envs.agents.partial_monitoring.minimax import minimax_agent
from fair_envs.agents.partial_monitoring.neighborhood_watch2 import NeighborhoodWatch2
from fair_envs.agents.partial_monitoring.rand_cbp import RandCBP
from fair_envs.agents.partial_monitoring.rel_exp3 import RelExp3
from fair_envs.agents.partial_monitoring.tspm import TSPM

__all__ = [
    "CBP",
    "IDS",
    "TSPM",
    "ExO",
    "ForcedExploration",
    "NeighborhoodWatch2",
    "RandCBP",
    "RelExp3",
    "minimax_agent",
]
