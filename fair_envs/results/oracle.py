"""Telling apart the learners that are paid the loss which partial monitoring hides."""

from typing import Any

from fair_envs.kit.agent import Agent

ORACLE = " (oracle: true loss)"


def has_oracle(game: Any, agent: Agent) -> bool:
    """Whether the agent, in seat 0, learns from what it is paid, and so would gain from `reward="true"`."""
    learns_from_pay = agent.draws_own_action or not {"reward", "earned"}.isdisjoint(agent.needs)
    return game.family == "partial_monitoring" and learns_from_pay


def is_oracle(game: Any, agent: Agent) -> bool:
    return has_oracle(game, agent) and game.reward == "true"
