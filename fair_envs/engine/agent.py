"""The base classes of everything that can take a seat."""

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from fair_envs.engine.hosted import HostedSeat
from fair_envs.engine.learner import Learner
from fair_envs.engine.numerics import Numbers
from fair_envs.engine.policy import Policy
from fair_envs.engine.port import Port, Wiring
from fair_envs.engine.routine import Call
from fair_envs.engine.seat import Feedback, Seat
from fair_envs.engine.solo import Solo

if TYPE_CHECKING:
    from fair_envs.engine.game import Game


class Bound(NamedTuple):
    """A proved upper bound on `metrics`, at each checkpoint."""

    values: Numbers
    metrics: tuple[str, ...] = ("regret",)
    in_expectation: bool = False


class Agent:
    """A way to play. `__init__` holds settings only; each run and seat gets its own copy.

    Write `start`, `strategy` and `update`, and list in `needs` the fields of the feedback that they read.
    """

    #: Fields of the feedback, checked against the game before play.
    needs: tuple[str, ...] = ()
    #: An informed opponent may need secrets, and finds the game in `seat.game`.
    informed: ClassVar[bool] = False
    #: If set, `own_action()` is asked for the action after each `strategy`, and the game draws none.
    draws_own_action: ClassVar[bool] = False
    #: What is proved about the agent and under which conditions, in a line.
    guarantee: ClassVar[str] = ""
    #: Raise this when saved state or a default tuning changes its meaning, so that older files are refused.
    state_version: ClassVar[int] = 1

    def __init_subclass__(cls, **options: Any) -> None:
        """A subclass may play otherwise, so it has its parent's `bound` and `guarantee` only if it restates them."""
        super().__init_subclass__(**options)
        for name in ("bound", "guarantee"):
            owner = next(base for base in cls.__mro__ if name in vars(base))
            if owner not in (cls, Agent) and issubclass(owner, Agent):
                setattr(cls, name, getattr(Agent, name))

    def start(self, seat: Seat) -> None:
        """Begin a run."""

    def strategy(self, context: Any) -> Any:
        """This round's distribution over actions, before the floor. `context` is the round's groups, or None."""
        raise NotImplementedError(f"{type(self).__name__} must define strategy(self, context)")

    def update(self, feedback: Feedback) -> None:
        """Learn from the round."""

    def finish(self) -> None:
        """Release what the run held. It is called when the run ends, also by an error."""

    def own_action(self) -> int:
        """The action drawn from the last `strategy`, for an agent with `draws_own_action`."""
        raise NotImplementedError(f"{type(self).__name__} must define own_action(self)")

    def refusal(self, seat: Seat) -> str | None:
        """Why the agent cannot take this seat although its `needs` are met, or None if it can."""
        return None

    def bound(self, game: "Game", seat: Seat, others: Sequence["Agent"], rounds: Numbers) -> Bound | None:
        """The guarantee after each of `rounds`, for payoffs in the standard range, or None if its conditions fail."""
        return None

    def policy(self, env: Any, player: str | int | None = None, *, seed: int | None = None) -> Policy:
        """The agent behind Stable-Baselines3's `predict`, for `env`, or for `player` in a PettingZoo environment."""
        return Policy(self, env, player, seed)

    def learner(self, seat: Seat, seed: int | None = 0) -> Learner:
        """A fresh copy of the agent for live use, outside any game: call `act` and `observe` in turn."""
        return Learner(self, seat, seed)

    def saved_state(self) -> dict[str, Any]:
        """All that a started agent has learnt, as arrays and plain data. Define it to let a Learner be saved."""
        raise TypeError(f"{self!r} cannot be saved: it does not define saved_state and restore_state")

    def restore_state(self, saved: dict[str, Any]) -> None:
        """Go on, straight after `start`, from what `saved_state` gave."""
        raise TypeError(f"{self!r} cannot be loaded: it does not define saved_state and restore_state")

    def wire(self, port: Port, others: Sequence[Port]) -> Wiring:
        """The steps by which this agent plays through `port`."""
        return HostedSeat(self, port, others).wiring

    def is_plain(self) -> bool:
        """Whether the agent plays in Python, where it gets all that the game reveals and not just its `needs`."""
        return True

    def __repr__(self) -> str:
        changed = [f"{name}={_brief(value)}" for name, value in settings(self, defaults=False).items()]
        return f"{type(self).__name__}({', '.join(changed)})"


class CompiledAgent(Agent):
    """An agent whose state is a NamedTuple with two kernels, `strategy(turn, out)` and `update(turn)`.

    It also answers `start`, `strategy` and `update` from Python, so plain agents can wrap or subclass it.
    """

    #: Whether the kernels never branch on a run's numbers, so that they can play many runs at once.
    vectorised: bool = False

    def initial_state(self, seat: Seat) -> Any:
        """The NamedTuple, with a slot for each array that changes."""
        raise NotImplementedError(f"{type(self).__name__} must define initial_state(self, seat)")

    def kernels(self, port: Port) -> Wiring:
        """The compiled steps. Override this to build one learner out of others."""
        state, turn = self.initial_state(port.seat), port.turn(self.needs)
        update = [Call(type(state).update, state, turn)] if hasattr(state, "update") else []
        return Wiring([Call(type(state).strategy, state, turn, port.strategy)], update, state, self.vectorised)

    def wire(self, port: Port, others: Sequence[Port]) -> Wiring:
        return super().wire(port, others) if self.is_plain() else self.kernels(port)

    def is_plain(self) -> bool:
        methods = ("start", "strategy", "update", "finish")
        return any(getattr(type(self), name) is not getattr(CompiledAgent, name) for name in methods)

    def start(self, seat: Seat) -> None:
        if self.informed:
            raise ValueError(f"{self!r} is informed, so it can only play inside a match")
        if reason := self.refusal(seat):
            raise ValueError(f"{self!r} cannot take this seat: {reason}")
        self.solo = Solo(self, seat)

    def strategy(self, context: Any = None) -> Numbers:
        return self.solo.strategy(context)

    def update(self, feedback: Feedback) -> None:
        self.solo.update(feedback)

    def saved_state(self) -> dict[str, Any]:
        if self.is_plain() and type(self).saved_state is CompiledAgent.saved_state:
            return super().saved_state()  # it may have learnt things that its kernels know nothing of
        return self.solo.saved()

    def restore_state(self, saved: dict[str, Any]) -> None:
        self.solo.restore(saved)

    @property
    def state(self) -> Any:
        """What a started agent has learnt so far: its NamedTuple, filled with arrays."""
        return self.solo.state()


def settings(agent: Agent, defaults: bool = True) -> dict[str, Any]:
    """The arguments that would make `agent` again, read from its attributes of the same names."""
    found: dict[str, Any] = {}
    for name, parameter in inspect.signature(type(agent)).parameters.items():
        value = vars(agent).get(name, parameter.default)
        if parameter.kind is parameter.VAR_KEYWORD and isinstance(value, dict):
            found |= value
        elif value is not parameter.empty and (defaults or repr(value) != repr(parameter.default)):
            found[name] = value
    return found


def label(agent: Agent) -> str:
    """The agent's `name` if it has one, or else its class and the settings that are not defaults."""
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else repr(agent).removesuffix("()")


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray | list | tuple) and len(value) > 8:
        return f"<{len(value):,} values>"
    if isinstance(value, np.ndarray):
        return np.array2string(value, separator=", ", formatter={"float_kind": "{:.4g}".format})
    return value.__name__ if inspect.isclass(value) or inspect.isfunction(value) else repr(value)
