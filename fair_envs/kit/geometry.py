"""The part of the kit that gives the geometry of partial monitoring."""

# ruff: noqa: F401

from fair_envs.games.partial_monitoring.classification import (
    Classification,
    Wanted,
    classify,
    unclassifiable,
)
from fair_envs.games.partial_monitoring.explanation import describe_obstacle
from fair_envs.games.partial_monitoring.matrices import Codes
from fair_envs.games.partial_monitoring.signals import Decoder, Views, decode, decoder, indicators, views_of
