"""The slots through which a seat and the rules talk, and the steps that every seat shares."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fair_envs.engine.memory import Slot, common, stream, zeros
from fair_envs.engine.numerics import Numbers, every_run, kernel, minimum, one_hot, sample
from fair_envs.engine.routine import Call, Step
from fair_envs.seats.fields import FEEDBACK, FIELDS, Turn
from fair_envs.seats.floors import Floor, apply_floor, floored_probability
from fair_envs.seats.seat import Seat


class Port:
    """One seat's slots. The seat writes `strategy` and `submitted`, and the rules write a slot for each field.

    The rules may point an attribute at a slot of their own, until the seat is wired.

    Attributes:
        shown: The fields that an agent in Python finds in its feedback.
    """

    def __init__(self, seat: Seat, clock: Slot | None = None) -> None:
        self.seat, self.clock = seat, common(1) if clock is None else clock
        self.t, self.shown = self.clock, FEEDBACK if seat.reveals is None else seat.reveals
        self.random, self.dice = stream(f"seat {seat.index}"), stream(f"seat {seat.index} dice")
        self.strategy = self.played = zeros(seat.actions)  # before and after the floor
        self.submitted = self.action = zeros(1)  # likewise
        self.active = common(seat.groups + 1)

    def __getattr__(self, name: str) -> Any:
        """A field's slot, made on first use."""
        if name not in FIELDS:
            raise AttributeError(name)
        return vars(self).setdefault(name, zeros(FIELDS[name].length(self.seat)))

    def __setattr__(self, name: str, value: Any) -> None:  # tells type checkers that fields can be set too
        vars(self)[name] = value

    def turn(self, needs: Collection[str]) -> Turn:
        """The Turn of a compiled learner with these needs."""
        shown = {"t", "strategy", *needs, *(["active"] if "groups" in needs else [])}
        parts: dict[str, Any] = {name: self._argument(name) if name in shown else None for name in Turn._fields}
        return Turn(**parts | {"random": self.random})

    def _argument(self, name: str) -> Any:
        slot = getattr(self, name)
        if isinstance(slot, tuple):
            return tuple(each.read_only for each in slot)
        return slot.value if name in FIELDS and not FIELDS[name].size else slot.read_only

    def commit(self, draws: bool) -> Call:
        """The step that checks the seat's strategy and, if it `draws`, submits an action from it."""
        return Call(_draw, self.strategy, self.dice, self.submitted) if draws else Call(_check, self.strategy)

    def execute(self, drawn: bool) -> list[Step]:
        """The steps that apply the floor outside a game, to an action already `drawn` or else to the strategy."""
        self.played, self.action, weights = zeros(len(self.strategy)), zeros(1), zeros(len(self.strategy))
        floor = self.seat.floor_of(self.seat.index)
        steps: list[Step] = [Call(apply_floor, self.strategy, floor, self.played)]
        if drawn:
            steps += [Call(one_hot, self.submitted.value, weights), Call(apply_floor, weights, floor, weights)]
        return [*steps, Call(_draw, weights if drawn else self.played, self.dice, self.action), self.weigh_action()]

    def weigh_action(self) -> Call:
        """The step that sets `probability`, given `action`."""
        return Call(_weigh, self.strategy, self.action.value, self.seat.floor_of(self.seat.index), self.probability)

    def list_groups(self) -> Call:
        """The step that sets `active`, given `groups`."""
        return Call(_list_groups, self.groups.raw, self.active)


@dataclass
class Wiring:
    """A player's part in a round.

    Attributes:
        strategy: The steps that write the port's strategy.
        update: The steps that learn from the port's feedback.
        state: Slots, or tuples of them, that hold all that the player has learnt.
        vectorised: Whether the steps work on lanes.
        submits: Whether the steps also write the submitted action, so that none is to be drawn.
        host: For a player in Python, the object that starts and finishes its runs.
        observed: For a player that needs the observation, the slots that this is kept in.
        beginning: Steps that run once, when a run begins.
        measures: Slots of one number each, which results report for this seat, by name.
    """

    strategy: Sequence[Step]
    update: Sequence[Step] = ()
    state: Any = ()
    vectorised: bool = False
    submits: bool = False
    host: Any = None
    observed: Any = ()
    beginning: Sequence[Step] = ()
    measures: Mapping[str, Slot] = field(default_factory=dict)


class InvalidStrategyError(ValueError):
    """A player's strategy was not a probability distribution."""


@kernel
def tick(clock: Numbers) -> None:
    clock[0] += 1


@kernel
def is_distribution(x: Numbers, tolerance: float, slack: float) -> bool:
    """Whether x sums to 1 within `tolerance` and has no entry below -`slack`. NaN fails."""
    mass = least = x[0]
    for a in range(1, len(x)):
        mass += x[a]
        least = minimum(least, x[a])
    return every_run((abs(mass - 1) <= tolerance) & (least >= -slack))


@kernel
def _check(strategy: Numbers) -> None:
    if not is_distribution(strategy, 1e-9, 0.0):
        raise InvalidStrategyError("a compiled agent's strategy is not a probability distribution")


@kernel
def _draw(strategy: Numbers, dice: Numbers, submitted: Numbers) -> None:
    _check(strategy)
    submitted[0] = sample(strategy, dice)


@kernel
def _weigh(strategy: Numbers, action: float, floor: Floor, probability: Numbers) -> None:
    probability[0] = floored_probability(strategy, floor, action)


@kernel
def _list_groups(groups: Numbers, active: Numbers) -> None:
    count = 0
    for group in range(groups.shape[0]):
        members = 0.0
        for lane in range(groups.shape[1]):
            members += groups[group, lane]
        if members > 0:
            count += 1
            active[count] = group
    active[0] = count
