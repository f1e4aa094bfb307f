"""Learners that were saved at state version 1, before they were made of parts."""

import copy
from typing import Any

import numpy as np

from fair_envs.agents.parts.steps import per_payoff
from fair_envs.kit import Seat

_IN_A_LEADER = {
    "regrets": "scores.s",
    "losses": "scores.s",
    "scores": "scores.s",
    "memory.scores": "scores.s",
    "memory.regrets": "scores.y",
    "memory.stages": "scores.stages",
    "depth": "regulariser.z",
    "root": "regulariser.r",
    "choice.roots": "regulariser.roots",
}
_IN_A_SWITCH = {"fallback.regrets": "fallback.scores.s", "fallback.weights": "weights"}


def from_version_1(agent: Any, saved: dict[str, Any], seat: Seat) -> tuple[Any, dict[str, Any]]:
    eta, today = agent.step_size(seat), agent.initial_state(seat)
    paths = _IN_A_LEADER
    if hasattr(today, "leader"):
        paths = {old: f"leader.{new}" for old, new in paths.items()} | _IN_A_SWITCH
    elif hasattr(today.scores, "y"):
        paths = paths | {"regrets": "scores.y"}
    else:  # regret matching kept its regrets twice
        saved = {name: values for name, values in saved.items() if name != "state.scores"}
    factors = {"state.losses": -1, "state.memory.scores": 1 / (eta or 1)}
    renamed = {f"state.{old}": f"state.{new}" for old, new in paths.items()}
    state = {renamed.get(name, name): factors.get(name, 1) * values for name, values in saved.items()}
    if hasattr(today, "first"):
        state["state.first"] = np.full(seat.actions, 1 / seat.actions)
    if eta and per_payoff(seat) != 1:  # its step ignored the payoff range
        agent = copy.copy(agent)
        agent.eta = eta / per_payoff(seat)
    return agent, state
