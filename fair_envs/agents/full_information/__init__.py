"""Learners that see every action's payoff."""

from fair_envs.agents.full_information.blum_mansour import BlumMansour
from fair_envs.agents.full_information.cautious_optimism import CautiousOptimism
from fair_envs.agents.full_information.echo import ECHO
from fair_envs.agents.full_information.fictitious_play import FictitiousPlay
from fair_envs.agents.full_information.hedge import Hedge
from fair_envs.agents.full_information.hood import HOOD
from fair_envs.agents.full_information.log_barrier import LogBarrier
from fair_envs.agents.full_information.lrl_oftrl import LRLOFTRL
from fair_envs.agents.full_information.magnetic_mirror_descent import MagneticMirrorDescent
from fair_envs.agents.full_information.optimistic_gradient import OptimisticGradient
from fair_envs.agents.full_information.optimistic_hedge import OptimisticHedge
from fair_envs.agents.full_information.regret_matching import (
    PredictiveRegretMatchingPlus,
    RegretMatching,
    RegretMatchingPlus,
)

__all__ = [
    "ECHO",
    "HOOD",
    "LRLOFTRL",
    "BlumMansour",
    "CautiousOptimism",
    "FictitiousPlay",
    "Hedge",
    "LogBarrier",
    "MagneticMirrorDescent",
    "OptimisticGradient",
    "OptimisticHedge",
    "PredictiveRegretMatchingPlus",
    "RegretMatching",
    "RegretMatchingPlus",
]
