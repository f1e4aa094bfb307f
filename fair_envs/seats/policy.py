"""Any agent behind Stable-Baselines3's `predict`: a recurrent policy whose memory is the learner."""

import copy
import dataclasses
import itertools
from typing import Any, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.engine.routine import Call, Routine, Rows, Step, transpose
from fair_envs.seats import wrappers
from fair_envs.seats.admission import CannotPlayError, admit
from fair_envs.seats.driver import Driver
from fair_envs.seats.observation import Kind, Observer, fields_in, fields_read, layout, size_of
from fair_envs.seats.port import Port
from fair_envs.seats.seat import Seat

_START, _GO_ON, _WAIT = range(3)


class Interface(NamedTuple):
    """What a policy must know of an environment's seat. Our environments give it as `interface(player)`."""

    game: Any
    seat: Seat
    observation: Kind
    mixed: bool
    dtype: Any

    def layout(self) -> dict[str, slice]:
        return layout(self.seat, self.observation)


def _port(interface: Interface) -> tuple[Port, list[Step]]:
    """A port that observations can fill, and the steps that work out `earned`, which they lack.

    A game whose seats reveal that field gives the steps as `rebuild_earned(port)`. Without them it is hidden.
    """
    port, shown = Port(interface.seat), interface.seat.reveals or frozenset()
    rebuild = getattr(interface.game, "rebuild_earned", None)
    steps = rebuild(port) if rebuild and "earned" in shown else None
    if steps is None:
        port = Port(dataclasses.replace(port.seat, reveals=shown - {"earned"}))
    return port, steps or []


class Learners(Driver):
    """The state of a policy: one learner for each copy of the environment, which reads observations."""

    def __init__(self, agent: Any, interface: Interface, copies: int) -> None:
        port, earning = _port(interface)
        observer, wiring = Observer(port, interface.observation), agent.wire(port)
        chosen = port.strategy if interface.mixed else port.submitted
        self.observations = Rows(np.zeros((copies, observer.size)))
        self.actions = Rows(np.zeros((copies, len(chosen)), interface.dtype if interface.mixed else np.int64))
        reading = Call(transpose, self.observations, observer.vector.raw)
        hearing, sensing = [reading, *observer.read_feedback(), *earning], [reading, *observer.read_context()]
        acting = [Call(transpose, chosen.raw, self.actions)]
        super().__init__(
            port, wiring, copies, draws=not interface.mixed, hearing=hearing, sensing=sensing, acting=acting
        )
        self.go_on = Routine(self.memory, dict.fromkeys(self.learning + self.choosing))
        #: How many observations it has read, the count at which each copy's episode ends, and the next of those.
        self.calls, self.ends, self.first_end = 0, np.zeros(copies, np.int64), 0
        #: Whether the caller has passed it to `predict`, and so may do that again.
        self.is_callers = False

    def is_spent(self, copies: int) -> bool:
        """Whether it is free to begin this many new episodes, which costs far less than making another."""
        return not self.is_callers and len(self.ends) == copies and self.calls >= int(self.ends.max())


def _starts(observations: Any, episode_start: Any) -> tuple[Any, int]:
    """Whether each copy begins an episode, and how many do."""
    if len(observations) == 1 and episode_start is None:  # NumPy would take longer than the learner's round
        is_first = observations.item(0) > 0.5
        return [is_first], int(is_first)
    starts = observations[:, 0] > 0.5
    if episode_start is not None:
        starts |= np.asarray(episode_start, dtype=bool)
    return starts, int(np.count_nonzero(starts))


class Policy:
    """An agent in an environment's seat. Make one with `agent.policy(env)`."""

    def __init__(self, agent: Any, env: Any, player: str | int | None, seed: int | None) -> None:
        self._interface = interface = wrappers.interface_of(env, player)
        self._normaliser = wrappers.normaliser_of(env)
        if agent.informed:
            raise CannotPlayError(f"{agent!r} is informed, and observations hold no secrets; pass it as `opponent=`")
        admit(agent, interface.game, _port(interface)[0].seat)
        if "opponent_actions" in fields_read(agent, interface.seat).difference(fields_in(interface.layout())):
            reason = "it needs the others' actions, which this environment's observation lacks"
            raise CannotPlayError(f"{agent!r} needs an environment with memory=1: {reason}", reason)
        if agent.draws_own_action and interface.mixed and "payoffs" not in interface.layout():
            reason = "it learns from the action that it draws, and this environment would draw another"
            raise CannotPlayError(f"{agent!r} needs actions='discrete': {reason}", reason)
        self._agent, self._seed = copy.deepcopy(agent), checks.seed(seed)
        self._size = size_of(interface.layout())
        self._episodes = np.zeros(0, np.uint64)  # how many each copy has begun, so that none repeats its numbers
        self._own: Learners | None = None

    def predict(
        self, observation: Any, state: Learners | None = None, episode_start: Any = None, deterministic: bool = False
    ) -> tuple[Any, Learners]:
        """Learn from `observation`, which may be a batch, then act. Returns the action and the state.

        A copy restarts at `episode_start` or at a first-round observation. The state is updated in place, and
        without one the policy keeps its own. It always samples, because the mixed strategy is the policy.
        An episode's last observation, which next-step autoreset shows, is answered with the last action again.
        """
        if isinstance(observation, tuple) and observation and isinstance(observation[-1], dict):
            raise TypeError("predict takes the observation alone; reset and step return it first in a tuple")
        given = np.asarray(observation, dtype=np.float64)
        if given.ndim not in (1, 2) or given.shape[-1] != self._size:
            raise ValueError(f"an observation here has {self._size} entries, and this one has shape {given.shape}")
        batch = given.reshape(-1, self._size)
        if self._normaliser:
            batch = wrappers.before_normalising(self._normaliser, batch)
        starts, starting = _starts(batch, episode_start)
        if state is not None:
            state.is_callers = True
        else:
            state = self._own
            # A state that was handed out earlier may still be in use, so a new beginning gets a new one.
            if state is None or (starting == len(batch) and not state.is_spent(starting)):
                state = self._own = Learners(self._agent, self._interface, len(batch))
                starts, starting = [True] * len(batch), len(batch)
        if len(state.ends) != len(batch):
            raise ValueError(f"the state is for {len(state.ends)} copies, and this batch has {len(batch)} observations")
        state.observations.array[:] = batch
        if starting or state.calls >= state.first_end:
            self._move_each(state, starts)
        else:
            state.go_on.once()
        state.calls += 1
        actions, rows = state.actions.array, slice(None) if given.ndim == 2 else 0
        return actions.copy()[rows if self._interface.mixed else (rows, 0)], state

    def _move_each(self, state: Learners, starts: Any) -> None:
        """Start the copies that begin an episode, and move those whose episodes go on."""
        horizon = self._interface.seat.horizon or checks.MAX_ROUNDS
        if len(self._episodes) < len(starts):
            self._episodes = np.append(self._episodes, np.zeros(len(starts) - len(self._episodes), np.uint64))
        moves = np.where(starts, _START, np.where(state.ends == state.calls, _WAIT, _GO_ON))
        edges = [0, *(np.diff(moves).nonzero()[0] + 1).tolist(), len(starts)]
        for first, last in itertools.pairwise(edges):
            if moves[first] == _START:  # copy i is seeded as a vector environment's is
                seeds = np.arange(first, last, dtype=np.uint64) + np.uint64(self._seed)
                state.restart(range(first, last), np.stack([seeds, self._episodes[first:last]], axis=1))
                state.choose.run(first, last, 1)
                self._episodes[first:last] += np.uint64(1)
                state.ends[first:last] = state.calls + horizon
            elif moves[first] == _GO_ON:
                state.go_on.run(first, last, 1)
        state.first_end = int(state.ends[state.ends > state.calls].min(initial=2**62))

    def close(self) -> None:
        """End the runs that the policy keeps itself."""
        if self._own is not None:
            self._own.finish()
            self._own = None
