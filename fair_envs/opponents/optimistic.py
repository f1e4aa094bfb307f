"""The default opponent under full information, which is a learner too."""

from fair_envs.agents.full_information import OptimisticHedge

__all__ = ["OptimisticHedge"]
