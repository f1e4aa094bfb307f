"""All that a seat can be shown, declared once as the fields of Turn. An agent's `needs` are their names."""

import math
import sys
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers, compiled
from fair_envs.seats.seat import Seat

_LARGEST = sys.float_info.max


class Field(NamedTuple):
    """How one field is shown.

    Attributes:
        about: What it is, for messages.
        size: Its length in a seat, or None if it is one number.
        choices: If it holds indices, how many values each entry can take in a seat.
        is_context: Whether it is shown before the move, and not after it.
        is_observed: Whether an environment's observation holds it, in the order of this declaration.
        is_secret: Whether only an agent that declares itself `informed` may need it.
    """

    about: str
    size: Callable[[Seat], int] | None = None
    choices: Callable[[Seat], Sequence[int]] | None = None
    is_context: bool = False
    is_observed: bool = False
    is_secret: bool = False

    def length(self, seat: Seat) -> int:
        return self.size(seat) if self.size else 1


def _each_action(about: str, **flags: bool) -> Field:
    return Field(about, lambda seat: seat.actions, None, **flags)


def _each_other_seat(about: str, **flags: bool) -> Field:
    return Field(about, lambda seat: len(seat.shape) - 1, lambda seat: seat.others, **flags)


class Turn(NamedTuple):
    """What a compiled learner sees, before and after its move. A field that is not in its `needs` is None.

    Actions and symbols are floats, so that they fit in lanes. Arrays are read-only, but for `random`.
    """

    random: Numbers  # the learner's own stream
    strategy: Numbers  # its own, before the floor
    active: Numbers  # a count, then that many groups, among which are all that the round is in; comes with `groups`
    t: Annotated[float, Field("the round's number")]
    action: Annotated[float, Field("its executed action", choices=lambda seat: [seat.actions], is_observed=True)]
    probability: Annotated[float, Field("the probability of its executed action")]
    reward: Annotated[float, Field("its own reward", is_observed=True)]
    earned: Annotated[float, Field("the reward that an environment would pay")]
    opponent_actions: Annotated[Numbers, _each_other_seat("the other seats' actions", is_observed=True)]
    payoffs: Annotated[Numbers, _each_action("every action's payoff", is_observed=True)]
    symbol: Annotated[float, Field("a feedback symbol", choices=lambda seat: [seat.symbol_count], is_observed=True)]
    groups: Annotated[Numbers, Field("the round's groups", lambda seat: seat.groups, is_context=True, is_observed=True)]
    observation: Annotated[Numbers, Field("an environment's observation", lambda seat: 0, is_context=True)]
    submitted_actions: Annotated[Numbers, _each_other_seat("the other seats' actions before the floor", is_secret=True)]
    true_payoffs: Annotated[
        Numbers, _each_action("every action's mean payoff against the submitted actions", is_secret=True)
    ]
    current_strategies: Annotated[
        tuple[Numbers, ...], Field("the other seats' strategies before it moves", is_context=True, is_secret=True)
    ]
    current_payoffs: Annotated[
        Numbers,
        _each_action("every action's mean payoff against the current strategies", is_context=True, is_secret=True),
    ]
    equilibrium: Annotated[Numbers, _each_action("an equilibrium strategy", is_context=True, is_secret=True)]


FIELDS: dict[str, Field] = {
    name: hint.__metadata__[0]
    for name, hint in typing.get_type_hints(Turn, include_extras=True).items()
    if hasattr(hint, "__metadata__")
}
#: What follows a move in any game, what may follow it, and what makes a seat wait for the others' strategies.
ALWAYS = frozenset({"t", "action", "probability"})
FEEDBACK = frozenset(name for name, field in FIELDS.items() if not (field.is_context or field.is_secret))
FORESIGHT = frozenset({"current_strategies", "current_payoffs"})


class HiddenFeedbackError(AttributeError):
    """An agent read a field that the game does not show its seat."""


class Feedback:
    """One round, as one seat saw it, by the names in FIELDS. Higher is better, and arrays are safe to keep."""

    def __init__(self, **fields: Any) -> None:
        self.__dict__ = fields

    def __getattr__(self, name: str) -> Any:
        if name not in FIELDS:
            raise AttributeError(f"feedback has no field {name!r}; it has {', '.join(vars(self))}")
        raise HiddenFeedbackError(
            f"this game hides {name!r} from this seat; it reveals {', '.join(vars(self))}", name=name
        )

    def __repr__(self) -> str:
        return f"Feedback({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def revealed(seat: Seat) -> frozenset[str]:
    """`seat.reveals`, or for a seat outside any game that does not say, what seats like it are shown."""
    if seat.reveals is not None:
        return seat.reveals
    shown = {"reward"} if seat.symbols is None else {"symbol", "earned"}
    return ALWAYS | shown | ({"payoffs", "groups"} if seat.groups else set())


def offered(seat: Seat) -> frozenset[str]:
    """All that an agent may need: what is revealed, and what costs enough to be shown only to those who ask."""
    on_request = seat.family == "full_information" and len(seat.shape) > 1
    return revealed(seat) | {"observation", *["opponent_actions"] * on_request}


def _lies_within(values: Numbers, low: float, high: float, is_whole: bool) -> bool:
    within = True
    for value in values:
        within &= (low <= value) & (value <= high) & ((value == np.floor(value)) | (not is_whole))
    return within


def checked_numbers(given: Any, size: int, low: float, high: float, is_whole: bool = False) -> Numbers | None:
    """A new array of `size` numbers from `low` to `high`, or None if that is not what was given."""
    try:
        values = np.array(given, np.float64, ndmin=1)
    except TypeError, ValueError:
        return None
    return values if values.shape == (size,) and compiled(_lies_within)(values, low, high, is_whole) else None


def checked_field(seat: Seat, name: str, given: Any) -> Numbers:
    """A field's value from Python, as an array. Compiled code trusts its indices, so each passes through here."""
    field = FIELDS[name]
    size = field.length(seat)
    if field.choices:
        counts, values = field.choices(seat), checked_numbers(given, size, 0.0, _LARGEST, True)
        if values is None or any(index >= count for index, count in zip(values.tolist(), counts, strict=True)):
            raise ValueError(f"{name} is {given!r}, but indices here start at 0 and stay below {tuple(counts)}")
    elif name == "groups":
        if (values := checked_numbers(given, size, 0.0, 1.0, True)) is None:
            raise ValueError(f"the context must be a 0 or 1 for each of {size} groups, not {given!r}")
    elif name == "probability":
        if (values := checked_numbers(given, size, math.ulp(0), 1 + 1e-9)) is None:
            raise ValueError(f"probability must be above 0 and at most 1, not {given!r}")
    elif (values := checked_numbers(given, size, -_LARGEST, _LARGEST)) is None:
        raise ValueError(f"{name} must be {size} finite number{'s' * (size != 1)}, not {given!r}")
    return values
