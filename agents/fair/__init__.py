"""Learners for bandit feedback, in either seat of a fair zero-sum game."""

from agents.fair.exp3_ix import Exp3IX
from agents.fair.fair_etc import FairETC
from agents.fair.fair_ucb import FairUCB
from agents.fair.tsallis_inf import TsallisINF

__all__ = ["Exp3IX", "FairETC", "FairUCB", "TsallisINF"]
