"""The families of games: rules, exact solutions and named examples. Importing a family lists its named games."""

from fair_envs.games import fair_zero_sum, partial_monitoring, full_information, groupwise  # noqa: I001 (the order of listings)

__all__ = ["fair_zero_sum", "full_information", "groupwise", "partial_monitoring"]
