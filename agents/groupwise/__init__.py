"""Learners for groupwise regret, and the two procedures behind them."""

from agents.groupwise.ada_normal_hedge import AdaNormalHedge
from agents.groupwise.pair_hedge import PairHedge
from agents.groupwise.procedures import balance_objectives, bracket_value

__all__ = ["AdaNormalHedge", "PairHedge", "balance_objectives", "bracket_value"]
