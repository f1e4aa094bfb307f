"""The slots through which a seat and the rules talk, and the steps that every seat shares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fair_envs.engine.memory import Slot, common, stream, zeros
from fair_envs.engine.numerics import Numbers, every_run, kernel, minimum, sample, take
from fair_envs.engine.routine import Call, Step
from fair_envs.engine.seat import Seat

#: Fields of the feedback that are one number, and those that hold indices.
SCALARS = frozenset({"action", "probability", "reward", "symbol", "earned"})
INDICES = frozenset({"action", "symbol", "opponent_actions"})


class Turn(NamedTuple):
    """What a compiled learner sees, before and after its move. A field that is not in its `needs` is None.

    Actions and symbols are floats, so that they fit in lanes.
    """

    t: float
    random: Numbers  # the learner's own stream
    strategy: Numbers  # its own, before the floor
    action: float
    probability: float
    reward: float
    opponent_actions: Numbers
    payoffs: Numbers
    symbol: float
    groups: Numbers  # 1 for each group that the round is in
    active: Numbers  # a count, then that many groups, among which are all that the round is in; comes with `groups`
    true_payoffs: Numbers
    current_payoffs: Numbers
    equilibrium: Numbers


class Port:
    """One seat's slots. The seat writes `strategy` and `submitted`, and the rules write the rest.

    The rules may point an attribute at a slot of their own, until the seat is wired.
    """

    def __init__(self, seat: Seat, clock: Slot) -> None:
        self.seat, self.clock = seat, clock
        self.random, self.dice = stream(f"seat {seat.index}"), stream(f"seat {seat.index} dice")
        self.strategy = self.played = zeros(seat.actions)  # before and after the floor
        self.submitted = self.action = zeros(1)  # likewise
        self.probability, self.reward, self.symbol = zeros(1), zeros(1), zeros(1)
        self.earned = zeros(1)  # what an environment pays, in the user's units
        self.opponent_actions = zeros(len(seat.shape) - 1)
        self.payoffs, self.equilibrium = zeros(seat.actions), zeros(seat.actions)
        self.true_payoffs, self.current_payoffs = zeros(seat.actions), zeros(seat.actions)
        self.groups, self.active = zeros(seat.groups), common(seat.groups + 1)

    def turn(self, needs: Collection[str]) -> Any:
        """The Turn of a compiled learner with these needs."""
        shown = {"random", "strategy", *needs, *(["active"] if "groups" in needs else [])}
        slots = [(name, getattr(self, name)) for name in Turn._fields[1:]]
        parts: list[Any] = [(s.value if name in SCALARS else s) if name in shown else None for name, s in slots]
        now: Any = self.clock.value
        return Turn(now, *parts)

    def commit(self, draws: bool) -> Call:
        """The step that checks the seat's strategy and, if it `draws`, submits an action from it."""
        return Call(_draw, self.strategy, self.dice, self.submitted) if draws else Call(_check, self.strategy)

    def weigh_action(self) -> Call:
        """The step that sets `probability`, given `action`."""
        return Call(_weigh, self.strategy, self.action.value, self.seat.floor, self.probability)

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
    """

    strategy: Sequence[Step]
    update: Sequence[Step] = ()
    state: Any = ()
    vectorised: bool = False
    submits: bool = False
    host: Any = None


class InvalidStrategyError(ValueError):
    """A player's strategy was not a probability distribution."""


@kernel
def tick(clock: Numbers) -> None:
    clock[0] += 1


@kernel
def with_floor(probability: float, floor: float, actions: int) -> float:
    """An action's probability once the floor is applied."""
    return (1 - floor) * probability + floor / actions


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
def _weigh(strategy: Numbers, action: float, floor: float, probability: Numbers) -> None:
    probability[0] = with_floor(take(strategy, action), floor, len(strategy))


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
