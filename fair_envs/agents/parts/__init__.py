"""What learners are built from: `Leader(scores, step, regulariser)` plays regulariser.choose(step_t, scores)."""

from fair_envs.agents.parts.constant import Constant
from fair_envs.agents.parts.gibbs import log_odds, weigh
from fair_envs.agents.parts.leader import FullInformationLearner, Initial, Leader, LeaderAgent
from fair_envs.agents.parts.newton import ConvergenceError, newton
from fair_envs.agents.parts.regularisers import Barrier, Entropy, Euclidean, Matching
from fair_envs.agents.parts.scores import (
    Clipped,
    Forecast,
    ImportanceWeighted,
    Optimistic,
    Sum,
    credit_advantages,
    forecast,
    importance_weighted,
    optimistic,
)
from fair_envs.agents.parts.steps import AnytimeStep, FixedStep, checked_eta, checked_scale, per_payoff

__all__ = [
    "AnytimeStep",
    "Barrier",
    "Clipped",
    "Constant",
    "ConvergenceError",
    "Entropy",
    "Euclidean",
    "FixedStep",
    "Forecast",
    "FullInformationLearner",
    "ImportanceWeighted",
    "Initial",
    "Leader",
    "LeaderAgent",
    "Matching",
    "Optimistic",
    "Sum",
    "checked_eta",
    "checked_scale",
    "credit_advantages",
    "forecast",
    "importance_weighted",
    "log_odds",
    "newton",
    "optimistic",
    "per_payoff",
    "weigh",
]
