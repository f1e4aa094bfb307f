"""What can take a seat: agents in Python, for one run or for many at once."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from fair_envs import registry
from fair_envs.engine.numerics import Numbers
from fair_envs.seats.fields import Feedback
from fair_envs.seats.hosted import HostedSeat
from fair_envs.seats.live import Learner
from fair_envs.seats.naming import spelled
from fair_envs.seats.observation import wired
from fair_envs.seats.policy import Policy
from fair_envs.seats.port import Port, Wiring
from fair_envs.seats.seat import Seat

if TYPE_CHECKING:
    from fair_envs.games.game import Game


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
    #: Whether it answers the others' past actions, so that they are ranked by `policy_regret`.
    is_reactive: ClassVar[bool] = False
    #: What is proved about the agent and under which conditions, in a line.
    guarantee: ClassVar[str] = ""
    #: Raise this when saved state changes its meaning, and convert older states in `migrated`.
    state_version: ClassVar[int] = 1
    is_batched: ClassVar[bool] = False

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

    def needs_in(self, seat: Seat) -> tuple[str, ...]:
        """`needs`, and any more fields that the agent reads in this seat."""
        return self.needs

    def observation_kind(self, seat: Seat) -> str:
        """For an agent that needs "observation": "feedback", or "statistics" to add running counts and means."""
        return getattr(self, "observation", "feedback")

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

    def migrated(self, saved: dict[str, Any], version: int, seat: Seat) -> tuple[Self, dict[str, Any]]:
        """The agent and the state that go on as this one did under an older `state_version`. By default the same."""
        return self, saved

    @classmethod
    def can_be_restored(cls) -> bool:
        return cls.restore_state is not Agent.restore_state

    def wire(self, port: Port) -> Wiring:
        """The steps by which this agent plays through `port`."""
        return wired(self, port, lambda port: HostedSeat(self, port).wiring)

    def has_update(self) -> bool:
        """Whether anything would hear the feedback."""
        return getattr(self.update, "__func__", None) is not Agent.update

    def is_plain(self) -> bool:
        """Whether the agent plays in Python, where it gets all that the game reveals and not just its `needs`."""
        return True

    def __repr__(self) -> str:
        return spelled(self)


class BatchedAgent(Agent):
    """An agent in Python that plays all runs with one call a round, so that it learns at the speed of its arrays.

    `strategy` gives an array shaped (runs, actions). The context, and every field of the feedback but `t`, has a
    leading axis of runs. `seat.rng` belongs to the whole batch.
    """

    is_batched = True

    def start(self, seat: Seat, runs: int) -> None:  # type: ignore[override]
        """Begin `runs` runs."""


def is_model_file(player: Any) -> bool:
    return isinstance(player, str | os.PathLike) and os.fspath(player).endswith(".zip")


def as_agent(player: Any) -> Agent:
    """An agent from an agent, its class, its registered name, or a trained model's .zip file."""
    if is_model_file(player):
        player = registry.agent_class("pretrained")(player)
    found = registry.agent_class(player) if isinstance(player, str) else player
    if isinstance(found, type) and issubclass(found, Agent):
        found = found()
    if not isinstance(found, Agent):
        wrapper = "agents.SB3(cls)" if isinstance(player, type) else "agents.Pretrained(model)"
        hint = f"; for Stable-Baselines3 use {wrapper}" * hasattr(player, "predict")
        raise TypeError(f"a seat takes an instance of fair_envs.Agent or a registered name, not {player!r}{hint}")
    return found
