"""Learners that see every action's payoff."""

from agents.full_information.hedge import Hedge

__all__ = ["Hedge"]
