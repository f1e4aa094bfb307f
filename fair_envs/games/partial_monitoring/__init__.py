"""Games in which the learner sees a symbol in place of its loss."""

from fair_envs.games.partial_monitoring import named
from fair_envs.games.partial_monitoring.classification import Classification, CloseCallWarning, Obstacle
from fair_envs.games.partial_monitoring.game import PartialMonitoringGame

__all__ = ["Classification", "CloseCallWarning", "Obstacle", "PartialMonitoringGame", "named"]
