"""Learners for bandit feedback, in either seat of a fair zero-sum game."""

from fair_envs.agents.fair.anchored_matching import AnchoredMatching
from fair_envs.agents.fair.exp3_ix import Exp3IX
from fair_envs.agents.fair.fair_etc import FairETC
from fair_envs.agents.fair.fair_ucb import FairUCB
from fair_envs.agents.fair.history_hedge import HistoryHedge
from fair_envs.agents.fair.tsallis_inf import TsallisINF

__all__ = ["AnchoredMatching", "Exp3IX", "FairETC", "FairUCB", "HistoryHedge", "TsallisINF"]
