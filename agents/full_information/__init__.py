"""Learners that see every action's payoff."""

from agents.full_information.blum_mansour import BlumMansour
from agents.full_information.cautious_optimism import CautiousOptimism
from agents.full_information.echo import ECHO
from agents.full_information.fictitious_play import FictitiousPlay
from agents.full_information.hedge import Hedge
from agents.full_information.hood import HOOD
from agents.full_information.lrl_oftrl import LRLOFTRL
from agents.full_information.regret_matching import PredictiveRegretMatchingPlus, RegretMatching, RegretMatchingPlus
from fair_envs.opponents.optimistic_hedge import OptimisticHedge

__all__ = [
    "ECHO",
    "HOOD",
    "LRLOFTRL",
    "BlumMansour",
    "CautiousOptimism",
    "FictitiousPlay",
    "Hedge",
    "OptimisticHedge",
    "PredictiveRegretMatchingPlus",
    "RegretMatching",
    "RegretMatchingPlus",
]
