"""Learners for groupwise regret, and the two procedures behind them."""

from fair_envs.agents.groupwise.ada_normal_hedge import AdaNormalHedge
from fair_envs.agents.groupwise.pair_hedge import PairHedge
from fair_envs.agents.groupwise.procedures import balance_objectives, bracket_value

__all__ = ["AdaNormalHedge", "PairHedge", "balance_objectives", "bracket_value"]
