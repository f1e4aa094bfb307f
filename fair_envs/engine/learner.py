"""Live use: an agent that acts and learns in the caller's own loop, with no game behind it."""

import copy
import dataclasses
from os import PathLike
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.engine.admission import CannotPlayError, refusal
from fair_envs.engine.numerics import Numbers, compiled, normalise_positive, sample
from fair_envs.engine.port import InvalidStrategyError, is_distribution, with_floor
from fair_envs.engine.seat import ALWAYS, FIELDS, Feedback, HiddenFeedbackError, Seat
from fair_envs.engine.solo import checked_context, checked_field, checked_numbers

_ROUNDING = 1e-9  # of the range, by which a computed payoff may lie outside it


class OutOfOrderError(RuntimeError):
    """`act` and `observe` were not called in turn."""


class Learner:
    """An agent in live use. Make one with `agent.learner(seat)` or `load_learner(path)`.

    A call that is refused for its order or its arguments changes nothing, so it can be made again.

    Attributes:
        agent: The learner's own, started copy of the agent.
        seat: What it knows of its place.
        rounds: How many rounds it has observed.
        strategy: The distribution that the latest action was drawn from, floor included.
        pending: The action that awaits `observe`, or None.
    """

    def __init__(self, agent: Any, seat: Seat, seed: int | None = 0) -> None:
        if not isinstance(seat, Seat):
            raise TypeError(f"a learner needs a Seat, such as Seat(actions=3) or game.seat(), not {seat!r}")
        reason = "it is informed, so it plays only inside a match" if agent.informed else refusal(agent, seat)
        if reason:
            raise CannotPlayError(f"{agent!r} cannot take this seat: {reason}", reason)
        own, dice = np.random.SeedSequence(checks.seed(seed), spawn_key=(seat.index,)).spawn(2)
        self.seat = dataclasses.replace(seat, rng=np.random.default_rng(own), game=None)
        self._dice = np.array(np.random.SFC64(dice).state["state"]["state"]).view(np.float64)
        self.rounds = 0
        self.strategy: Numbers | None = None
        self.pending: int | None = None
        self._probability = 0.0
        self.agent = copy.deepcopy(agent)
        self._is_plain, self._needs = agent.is_plain(), frozenset(agent.needs) - ALWAYS - {"groups"}
        self.agent.start(self.seat)

    def act(self, context: Any = None) -> int:
        """Draw this round's action. `context` has a 0 or 1 for each group, if the seat has groups."""
        seat = self.seat
        if self.pending is not None:
            raise OutOfOrderError(f"act() was called twice: round {self.rounds + 1} awaits observe()")
        if self.rounds == seat.horizon:
            raise OutOfOrderError(f"all {self.rounds:,} rounds of the seat's horizon have been played")
        if context is not None and not seat.groups:
            raise ValueError(f"the seat has no groups, so act() takes no context, and it got {context!r}")
        if self._is_plain:
            strategy = self._checked(self.agent.strategy(checked_context(seat, context) if seat.groups else None))
        else:
            strategy = self.agent.strategy(context)
        played = weights = self._floored(strategy)
        if self.agent.draws_own_action:
            weights = self._floored(np.eye(1, seat.actions, self._own_action(strategy))[0])
        action = self.pending = int(compiled(sample)(weights, self._dice))
        self.strategy, self._probability = played, played.item(action)
        return action

    def _floored(self, strategy: Any) -> Any:
        return with_floor(strategy, self.seat.floor, len(strategy)) if self.seat.floor else strategy

    def _checked(self, given: Any) -> Numbers:
        strategy = checked_numbers(given, self.seat.actions, -1.0, 2.0)
        if strategy is None or not compiled(is_distribution)(strategy, 1e-5, 1e-9):
            wanted = f"a probability distribution over {self.seat.actions} actions"
            raise InvalidStrategyError(f"{self.agent!r} gave the strategy {given!r}, which is not {wanted}")
        compiled(normalise_positive)(strategy)
        return strategy

    def _own_action(self, strategy: Numbers) -> int:
        if (action := self.agent.own_action()) not in np.flatnonzero(strategy):
            raise InvalidStrategyError(f"{self.agent!r} drew {action!r}, an action that its strategy cannot give")
        return int(action)

    def observe(
        self,
        *,
        reward: float | None = None,
        payoffs: Any = None,
        losses: Any = None,
        opponent_actions: Any = None,
        symbol: int | None = None,
        earned: float | None = None,
    ) -> None:
        """Learn from the outcome of the last `act`. Give at least what the agent `needs`.

        Args:
            reward: The action's payoff, within the seat's `payoff_range`. By default its entry in `payoffs`.
            payoffs: Every action's payoff, within that range.
            losses: In place of `payoffs`, every action's loss in [0, 1].
            opponent_actions: What each of the other seats played.
            symbol: Under partial monitoring, the number of the symbol that was shown.
            earned: Under partial monitoring, what to pay an agent that learns from rewards.
        """
        if self.pending is None:
            raise OutOfOrderError(f"observe() must follow act(), and round {self.rounds + 1} has no action yet")
        seat = self.seat
        fields: dict[str, Any] = {"t": self.rounds + 1, "action": self.pending, "probability": self._probability}
        if losses is not None or payoffs is not None:
            fields["payoffs"] = self._payoffs(payoffs, losses)
            fields["reward"] = fields["payoffs"].item(self.pending)
        if reward is not None:
            fields["reward"] = self._in_range("reward", reward, 1).item()
        if opponent_actions is not None:
            fields["opponent_actions"] = checked_field(seat, "opponent_actions", opponent_actions).astype(np.int64)
        if symbol is not None:
            fields["symbol"] = int(checked_field(seat, "symbol", symbol).item())
        if earned is not None:
            fields["earned"] = checked_field(seat, "earned", earned).item()
        for name in self._needs.difference(fields):
            raise ValueError(f"{self.agent!r} needs {FIELDS[name]}: call observe({name}=...)")
        try:
            self.agent.update(Feedback(**fields))
        except HiddenFeedbackError as error:
            error.add_note("A live learner is shown only what observe() is given.")
            raise
        self.rounds, self.pending = self.rounds + 1, None

    def _payoffs(self, payoffs: Any, losses: Any) -> Numbers:
        if losses is None:
            return self._in_range("payoffs", payoffs, self.seat.actions)
        if payoffs is not None:
            raise ValueError("observe() takes payoffs or losses, not both")
        if (values := checked_numbers(losses, self.seat.actions, 0.0, 1.0)) is None:
            raise ValueError(f"losses must be {self.seat.actions} numbers from 0 to 1, not {losses!r}")
        low, high = self.seat.payoff_range
        return high - (high - low) * values

    def _in_range(self, name: str, given: Any, size: int) -> Numbers:
        """Step sizes and guarantees rest on the range, so a payoff outside it must not pass."""
        low, high = self.seat.payoff_range
        reach = self.seat.noise_reach + _ROUNDING * (high - low)
        if (values := checked_numbers(given, size, low - reach, high + reach)) is None:
            raise ValueError(
                f"{name} must be {size} number{'s' * (size != 1)} from {low:g} to {high:g}, not {given!r}; "
                "for another range, make the Seat with payoff_range=(low, high)"
            )
        return values

    def save(self, path: str | PathLike[str]) -> None:
        """Write the learner to a file, whole or not at all, for `load_learner`. It may be awaiting `observe`."""
        from fair_envs.engine import learner_file

        progress = {
            "rounds": self.rounds,
            "pending": self.pending,
            "strategy": self.strategy,
            "probability": self._probability,
            "dice": self._dice.view(np.uint64),
            "generator": self.seat.rng.bit_generator.state,
        }
        learner_file.write(path, learner_file.Saved(self.agent, self.seat, self.agent.saved_state(), progress))

    def close(self) -> None:
        """Release what the agent holds, such as a thread."""
        self.agent.finish()

    def __repr__(self) -> str:
        waiting = "" if self.pending is None else ", awaiting observe()"
        return f"<Learner: {self.agent!r} after {self.rounds:,} rounds{waiting}>"


def load_learner(path: str | PathLike[str]) -> Learner:
    """The learner that `Learner.save` wrote, which goes on exactly as the original would have."""
    from fair_envs.engine import learner_file

    with learner_file.reading(path) as (agent, seat, state, progress):
        learner = Learner(agent, seat)
        learner.agent.restore_state(state)
        learner.rounds = checks.whole("rounds", progress["rounds"], 0)
        if progress["pending"] is not None:
            learner.pending = checks.whole("the pending action", progress["pending"], 0, seat.actions - 1)
        learner.strategy, learner._probability = progress["strategy"], progress["probability"]
        learner._dice.view(np.uint64)[:] = progress["dice"]
        learner.seat.rng.bit_generator.state = progress["generator"]
    return learner
