"""Live use: an agent that acts and learns in the caller's own loop, with no game behind it."""

import copy
import dataclasses
from os import PathLike
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.seats import learner_file
from fair_envs.seats.admission import CannotPlayError, refusal
from fair_envs.seats.driver import Driver
from fair_envs.seats.fields import ALWAYS, FEEDBACK, FIELDS, HiddenFeedbackError, checked_field, checked_numbers
from fair_envs.seats.hosted import HostedSeat
from fair_envs.seats.observation import fields_read
from fair_envs.seats.port import Port
from fair_envs.seats.seat import Seat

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
        self.rounds = 0
        self.strategy: Numbers | None = None
        self.pending: int | None = None
        self.agent, self._needs = copy.deepcopy(agent), (fields_read(agent, seat) & FEEDBACK) - ALWAYS
        self._port = port = Port(self.seat)
        port.shown, acting = FEEDBACK, port.execute(drawn=agent.draws_own_action)
        wiring = self.agent.wire(port)
        self._driver = Driver(port, wiring, acting=acting)
        self._driver.restart()
        self._driver.memory.write(port.dice, np.random.SFC64(dice).state["state"]["state"].view(np.float64))
        if isinstance(wiring.host, HostedSeat):
            self.agent = wiring.host.learner()
        else:
            self.agent.driver = self._driver

    def act(self, context: Any = None) -> int:
        """Draw this round's action. `context` has a 0 or 1 for each group, if the seat has groups."""
        seat = self.seat
        if self.pending is not None:
            raise OutOfOrderError(f"act() was called twice: round {self.rounds + 1} awaits observe()")
        if self.rounds == seat.horizon:
            raise OutOfOrderError(f"all {self.rounds:,} rounds of the seat's horizon have been played")
        if context is not None and not seat.groups:
            raise ValueError(f"the seat has no groups, so act() takes no context, and it got {context!r}")
        self._driver.move(context)
        self.strategy = self._driver.get(self._port.played)
        action = self.pending = int(self._driver.get(self._port.action)[0])
        return action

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
        fields: dict[str, Any] = {}
        if losses is not None or payoffs is not None:
            fields["payoffs"] = self._payoffs(payoffs, losses)
            fields["reward"] = fields["payoffs"][self.pending]
        if reward is not None:
            fields["reward"] = self._in_range("reward", reward, 1)
        for name, given in (("opponent_actions", opponent_actions), ("symbol", symbol), ("earned", earned)):
            if given is not None:
                fields[name] = checked_field(self.seat, name, given)
        for name in sorted(self._needs.difference(fields)):
            raise ValueError(f"{self.agent!r} needs {FIELDS[name].about}: call observe({name}=...)")
        self._driver.put(fields)
        self._port.shown = ALWAYS.union(fields)
        try:
            self._driver.learn.once()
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
        driver = self._driver
        progress = {
            "rounds": self.rounds,
            "pending": self.pending,
            "strategy": self.strategy,
            "probability": driver.get(self._port.probability).item(),
            "dice": driver.get(self._port.dice).view(np.uint64),
            "generator": self.seat.rng.bit_generator.state,
        }
        state = self.agent.saved_state() | (driver.saved() if driver.wiring.host else {})
        learner_file.write(path, learner_file.Saved(self.agent, self.seat, state, progress))

    def _resume(self, state: dict[str, Any], progress: dict[str, Any]) -> None:
        driver = self._driver
        if driver.wiring.host:
            driver.restore({name: state.pop(name) for name in driver.saved()})
        self.agent.restore_state(state)
        self.rounds, self.strategy = checks.whole("rounds", progress["rounds"], 0), progress["strategy"]
        if progress["pending"] is not None:
            self.pending = checks.whole("the pending action", progress["pending"], 0, self.seat.actions - 1)
        driver.put({"t": self.rounds + 1, "action": self.pending or 0, "probability": progress["probability"]})
        driver.memory.write(self._port.dice, progress["dice"].view(np.float64))
        self.seat.rng.bit_generator.state = progress["generator"]

    def close(self) -> None:
        """Release what the agent holds, such as a thread."""
        self._driver.finish()

    def __repr__(self) -> str:
        waiting = "" if self.pending is None else ", awaiting observe()"
        return f"<Learner: {self.agent!r} after {self.rounds:,} rounds{waiting}>"


def load_learner(path: str | PathLike[str]) -> Learner:
    """The learner that `Learner.save` wrote, which goes on exactly as the original would have."""
    with learner_file.reading(path) as (agent, seat, state, progress):
        learner = Learner(agent, seat)
        learner._resume(state, progress)
    return learner
