"""Games in which the learner sees a symbol in place of its loss."""

from fair_envs.games.family import Family, add_family
from fair_envs.games.partial_monitoring import named
from fair_envs.games.partial_monitoring.classification import Classification, CloseCallWarning, Obstacle
from fair_envs.games.partial_monitoring.game import PartialMonitoringGame

__all__ = ["Classification", "CloseCallWarning", "Obstacle", "PartialMonitoringGame", "named"]

# The learner must know the matrices, so in a random game it is the adversary that is drawn.
add_family(Family(PartialMonitoringGame, "spam", "zipf", "spam", "random_fixed"))
