"""Following the regularised leader, and the agents that do."""

import dataclasses
from typing import Any, NamedTuple, Self

from numpy.typing import ArrayLike

from fair_envs.agents.parts.migration import from_version_1
from fair_envs.agents.parts.steps import FixedStep, per_payoff
from fair_envs.kit import (
    Bound,
    Call,
    CompiledAgent,
    Game,
    Numbers,
    Port,
    Seat,
    Turn,
    Wiring,
    checks,
    per_run,
    random_distribution,
    zeros,
)

type Initial = ArrayLike | str | None


class Leader(NamedTuple):
    scores: Any
    step: Any
    regulariser: Any

    def begin(self, x: Numbers) -> None:
        """Take on the scores that give the strategy x, which is overwritten."""
        self.regulariser.invert(self.step.at(1.0), x)
        self.scores.begin(x)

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
    """One that sees every action's payoff.

    Args:
        initial: Its first strategy, or "random" for one drawn uniformly in each run. It starts from the scores that
            give that strategy, as if after a history. The bounds are proved only for the default start.
    """

    needs = ("payoffs",)
    initial: Any = None

    def __init__(self, *, initial: Initial = None) -> None:
        if isinstance(initial, str):
            self.initial = checks.one_of("initial strategy", initial, ["random"])
        elif initial is not None:
            self.initial = checks.distribution("initial", initial)

    def refusal(self, seat: Seat) -> str | None:
        if not isinstance(self.initial, str | None) and len(self.initial) != seat.actions:
            return f"its initial strategy has {len(self.initial)} entries, and the seat has {seat.actions} actions"
        return None

    def kernels(self, port: Port) -> Wiring:
        wiring = super().kernels(port)
        if self.initial is None or port.seat.actions == 1:
            return wiring
        x = zeros(port.seat.actions) if isinstance(self.initial, str) else per_run(self.initial)
        drawing = [Call(random_distribution, port.random, x)] if isinstance(self.initial, str) else []
        return dataclasses.replace(wiring, beginning=[*drawing, Call(type(wiring.state).begin, wiring.state, x)])

    def fixed_step(self, seat: Seat) -> FixedStep:
        return FixedStep((self.step_size(seat) or 1.0) * per_payoff(seat))

    def regret_bound(self, game: Game, values: Numbers, *also: str) -> Bound | None:
        """A bound on external regret that never falls, so that it covers the running peak too.

        Other families measure something else: the worst group's regret, or regret against strategies that the
        learner sees only samples of.
        """
        holds = game.family == "full_information" and self.initial is None and not game.seat().noise_reach
        return Bound(values, ("regret", "peak_regret", *also)) if holds else None
