"""Following the regularised leader, and the agents that do."""

from typing import Any, NamedTuple, Self

from fair_envs.agents.parts.migration import from_version_1
from fair_envs.agents.parts.steps import FixedStep, per_payoff
from fair_envs.kit import Bound, CompiledAgent, Game, Numbers, Seat, Turn


class Leader(NamedTuple):
    scores: Any
    step: Any
    regulariser: Any

    def strategy(self, turn: Turn, out: Numbers) -> None:
        self.regulariser.choose(self.step.at(turn.t), self.scores.s, out)

    def update(self, turn: Turn) -> None:
        self.scores.update(turn)


class LeaderAgent(CompiledAgent):
    """An agent made of parts."""

    vectorised = True
    state_version = 2

    def step_size(self, seat: Seat) -> float | None:
        """The step for payoffs in the standard range, if the agent has such a setting."""
        return getattr(self, "eta", None)

    def migrated(self, saved: dict[str, Any], version: int, seat: Seat) -> tuple[Self, dict[str, Any]]:
        return from_version_1(self, saved, seat) if version == 1 else (self, saved)


class FullInformationLearner(LeaderAgent):
    """One that sees every action's payoff."""

    needs = ("payoffs",)

    def fixed_step(self, seat: Seat) -> FixedStep:
        return FixedStep((self.step_size(seat) or 1.0) * per_payoff(seat))

    @staticmethod
    def regret_bound(game: Game, values: Numbers, *also: str) -> Bound | None:
        """A bound on external regret that never falls, so that it covers the running peak too.

        Other families measure something else: the worst group's regret, or regret against strategies that the
        learner sees only samples of.
        """
        return Bound(values, ("regret", "peak_regret", *also)) if game.family == "full_information" else None
