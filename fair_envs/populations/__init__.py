"""Agents against each other: tournaments, and ratings from a table of their payoffs."""

from fair_envs.populations.rating import ratings
from fair_envs.populations.round_robin import Tournament, tournament

__all__ = ["Tournament", "ratings", "tournament"]
