"""Any agent behind Stable-Baselines3's `predict`: a recurrent policy whose memory is the learner."""

import copy
import dataclasses
import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.admission import CannotPlayError, admit
from fair_envs.engine.memory import Memory, common
from fair_envs.engine.observation import Observer, layout, size_of
from fair_envs.engine.port import Port, tick
from fair_envs.engine.routine import Call, Routine, Rows, Step, slots_in, transpose
from fair_envs.engine.seat import Seat


class Interface(NamedTuple):
    """What a policy must know of an environment's seat. Our environments give it as `interface(player)`."""

    game: Any
    seat: Seat
    observation: str
    mixed: bool
    dtype: Any

    def layout(self) -> dict[str, slice]:
        return layout(self.seat, self.observation)


def _interface(env: Any, player: str | int | None) -> Interface:
    if hasattr(env, "env_method"):  # Stable-Baselines3's vector environments
        return env.env_method("interface", player, indices=[0])[0]
    base = env.unwrapped
    if hasattr(base, "interface"):
        return base.interface(player)
    if hasattr(base, "call"):  # Gymnasium's sync and async vector environments
        return base.call("interface", player)[0]
    raise TypeError(f"{env} is not a fair-envs environment, so its observations cannot be read")


def _port(interface: Interface) -> tuple[Port, list[Step]]:
    """A port that observations can fill, and the steps that work out `earned`, which they lack.

    A game whose seats reveal that field gives the steps as `rebuild_earned(port)`. Without them it is hidden.
    """
    port, shown = Port(interface.seat, common(1)), interface.seat.reveals or frozenset()
    rebuild = getattr(interface.game, "rebuild_earned", None)
    steps = rebuild(port) if rebuild and "earned" in shown else None
    if steps is None:
        port.seat = dataclasses.replace(port.seat, reveals=shown - {"earned"})
    return port, steps or []


class Learners:
    """The state of a policy: one learner for each copy of the environment."""

    def __init__(self, agent: Any, interface: Interface, copies: int) -> None:
        self.copies, (port, earning) = copies, _port(interface)
        observer, self._wiring = Observer(port, interface.observation), agent.wire(port, [])
        self.observations = Rows(np.zeros((copies, observer.size)))
        chosen = port.strategy if interface.mixed else port.submitted
        self.actions = Rows(np.zeros((copies, len(chosen)), interface.dtype if interface.mixed else np.int64))
        reading = [Call(transpose, self.observations, observer.vector.raw)]
        learning = [*observer.read_feedback(), *earning, *self._wiring.update]
        acting = [Call(tick, port.clock), *observer.read_context(), *self._wiring.strategy]
        acting += [] if self._wiring.submits else [port.commit(draws=not interface.mixed)]
        acting += [Call(transpose, chosen.raw, self.actions)]
        self._memory = Memory(slots_in([reading, learning, acting]), copies, width=1)
        self._open = Routine(self._memory, reading + acting)
        self.go_on = Routine(self._memory, reading + learning + acting)

    def restart(self, first: int, last: int, seed: int, episodes: NDArray[np.uint64]) -> None:
        """Start these copies afresh and make their first moves. Copy i is seeded as a vector environment's is."""
        self._memory.keys[first:last, 0] = np.arange(first, last, dtype=np.uint64) + np.uint64(seed)
        self._memory.keys[first:last, 1] = episodes
        self._memory.restart(first, last)
        if self._wiring.host:
            self._wiring.host.start(self._memory, range(first, last), [])
        self._open.run(first, last, 1)

    def finish(self) -> None:
        if self._wiring.host:
            self._wiring.host.finish(range(self.copies))


class Policy:
    """An agent in an environment's seat. Make one with `agent.policy(env)`."""

    def __init__(self, agent: Any, env: Any, player: str | int | None, seed: int | None) -> None:
        self._interface = interface = _interface(env, player)
        if agent.informed:
            raise CannotPlayError(f"{agent!r} is informed, and observations hold no secrets; pass it as `opponent=`")
        admit(agent, interface.game, _port(interface)[0].seat)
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
        """
        if isinstance(observation, tuple) and observation and isinstance(observation[-1], dict):
            raise TypeError("predict takes the observation alone; reset and step return it first in a tuple")
        given = np.asarray(observation, dtype=np.float64)
        if given.ndim not in (1, 2) or given.shape[-1] != self._size:
            raise ValueError(f"an observation here has {self._size} entries, and this one has shape {given.shape}")
        batch = given.reshape(-1, self._size)
        starts = batch[:, 0] > 0.5
        if episode_start is not None:
            starts |= np.asarray(episode_start, dtype=bool)
        starting = int(np.count_nonzero(starts))
        if state is None:
            state = self._own
            # A state that was handed out earlier may still be in use, so a new beginning gets a new one.
            if state is None or starting == len(batch):
                state = self._own = Learners(self._agent, self._interface, len(batch))
                starts[:], starting = True, len(batch)
        if state.copies != len(batch):
            raise ValueError(f"the state is for {state.copies} copies, and this batch has {len(batch)} observations")
        state.observations.array[:] = batch
        if starting:
            self._restart_some(state, starts)
        else:
            state.go_on.once()
        actions = state.actions.array.copy() if self._interface.mixed else state.actions.array[:, 0].copy()
        return actions if given.ndim == 2 else actions[0], state

    def _restart_some(self, state: Learners, starts: NDArray[np.bool_]) -> None:
        if len(self._episodes) < len(starts):
            self._episodes = np.append(self._episodes, np.zeros(len(starts) - len(self._episodes), np.uint64))
        edges = [0, *((starts[1:] != starts[:-1]).nonzero()[0] + 1).tolist(), len(starts)]
        for first, last in itertools.pairwise(edges):
            if starts[first]:
                state.restart(first, last, self._seed, self._episodes[first:last])
                self._episodes[first:last] += np.uint64(1)
            else:
                state.go_on.run(first, last, 1)

    def close(self) -> None:
        """End the runs that the policy keeps itself."""
        if self._own is not None:
            self._own.finish()
            self._own = None
