"""A seat's feedback as a flat vector, and back.

The vector holds the last round's feedback and the next round's context. It leaves out `t` and
`probability`, which a player can work out itself, so that an episode's end is a truncation.
Its `memory`, if any, holds the last joint actions, the latest first: in each, the seat's own and then the others'.
"""

import dataclasses
import itertools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fair_envs import checks
from fair_envs.engine.memory import per_run, zeros
from fair_envs.engine.numerics import Numbers, any_run, copy, fill, fma, kernel, maximum, minimum, one_hot, outer, where
from fair_envs.engine.routine import Call, Step
from fair_envs.seats.fields import FIELDS, offered, revealed
from fair_envs.seats.port import Port, Wiring
from fair_envs.seats.seat import Seat

type Observation = NDArray[np.float32]  # as a network takes it
OBSERVATION_KINDS = ("feedback", "statistics")
#: One of OBSERVATION_KINDS, alone or with the number of joint actions that are remembered.
type Kind = str | tuple[str, int]
MAX_MEMORY = 1_000_000  # entries of one observation
#: The type of each family's observations, as `add_family` notes it. Elsewhere it is float32.
DTYPES: dict[str | None, Any] = {}


def checked_kind(seat: Seat, name: str, memory: int) -> Kind:
    checks.one_of("kind of observation:", name, OBSERVATION_KINDS)
    if not (memory := checks.whole("memory", memory, 0, MAX_MEMORY // sum(seat.shape))):
        return name
    if "opponent_actions" not in offered(seat):
        raise ValueError(f"memory holds the others' actions, which seat {seat.index} of this game is not shown")
    return name, memory


def _split(kind: Kind) -> tuple[str, int]:
    return (kind, 0) if isinstance(kind, str) else kind


def _statistics(seat: Seat) -> tuple[int, str]:
    """How many cells the statistics are kept for, and the slice that is averaged in each."""
    shown = revealed(seat)
    if "payoffs" in shown:
        return seat.groups or 1, "payoffs"
    if "symbol" in shown:
        return seat.actions, "symbol"
    return math.prod(seat.shape), "reward"


def layout(seat: Seat, kind: Kind = "feedback") -> dict[str, slice]:
    """Where each part lies in a seat's observation. Actions and symbols are one-hot."""
    shown = {name: field for name, field in FIELDS.items() if field.is_observed and name in revealed(seat)}
    sizes = {name: sum(field.choices(seat)) if field.choices else field.length(seat) for name, field in shown.items()}
    sizes = {"first": 1} | {name: size for name, size in sizes.items() if size}
    name, memory = _split(kind)
    if name == "statistics":
        cells, averaged = _statistics(seat)
        sizes |= {"counts": cells, "means": cells * sizes[averaged], "uncertainty": cells}
    if memory:
        sizes["memory"] = memory * sum(seat.shape)
    ends = np.cumsum(list(sizes.values())).tolist()
    return {name: slice(end - size, end) for (name, size), end in zip(sizes.items(), ends, strict=True)}


def size_of(parts: dict[str, slice]) -> int:
    return max(span.stop for span in parts.values())


def part_sizes(parts: dict[str, slice]) -> dict[str, int]:
    return {name: span.stop - span.start for name, span in parts.items()}


def fields_in(parts: dict[str, slice]) -> tuple[str, ...]:
    """The fields that an observation with this layout is made of."""
    return tuple(name for name in FIELDS if name in parts or (name == "opponent_actions" and "memory" in parts))


def seat_marks(seats: int) -> NDArray[np.float32]:
    """For each seat, what ends its observation when one policy plays them all."""
    return 2 * np.eye(seats, dtype=np.float32) - 1


def with_seat_marks(space: spaces.Box, seats: int) -> spaces.Box:
    """The marks start at -1, so a model's space tells that it was trained on them."""
    ones: Any = np.ones(seats, space.dtype)
    marked = spaces.Box(np.append(space.low, -ones), np.append(space.high, ones), dtype=ones.dtype)
    vars(marked)["fair_envs"] = vars(space)["fair_envs"]
    return marked


class Kept(NamedTuple):
    """The slots in which an observation is kept from round to round."""

    vector: Numbers
    visits: Numbers | None = None
    sums: Numbers | None = None


class Observer:
    """The steps that keep `vector` up to date from a port, and those that fill a port from it.

    Attributes:
        record: Steps to run once a round is settled.
        announce: Steps to run once the next round's context is set.
        low, high: Bounds on the vector.
    """

    def __init__(self, port: Port, kind: Kind = "feedback") -> None:
        self._port, seat = port, port.seat
        self.layout = layout(seat, kind)
        self.size = size_of(self.layout)
        initial, self.low, self.high = np.zeros(self.size), np.zeros(self.size), np.ones(self.size)
        initial[self.layout["first"]] = initial[self.layout.get("uncertainty", slice(0))] = 1
        self.vector = per_run(initial)
        self._parts = parts = {name: self.vector[span] for name, span in self.layout.items()}
        heard = {name: FIELDS[name] for name in parts if name in FIELDS and not FIELDS[name].is_context}
        payoffs = [name for name, field in heard.items() if not field.choices]
        low, high = seat.payoff_range[0] - seat.noise_reach, seat.payoff_range[1] + seat.noise_reach
        for name in self.layout.keys() & {*payoffs, "means"}:
            self.low[self.layout[name]], self.high[self.layout[name]] = min(low, 0), max(high, 1)

        self._numbers = [(getattr(port, name), parts[name]) for name in payoffs]
        self._indices = []
        for name, field in heard.items():
            edges = np.cumsum([0, *(field.choices(seat) if field.choices else ())]).tolist()
            pairs = enumerate(itertools.pairwise(edges))
            self._indices += [(getattr(port, name)[i], parts[name][start:end]) for i, (start, end) in pairs]
        self.kept = Kept(self.vector)

        self.record: list[Step] = [Call(fill, parts["first"], 0.0)]
        self.record += [Call(one_hot, index.value, part) for index, part in self._indices]
        self.record += [Call(_clipped, source, float(low), float(high), part) for source, part in self._numbers]
        self.record += self._count() if "counts" in parts else []
        if "memory" in parts:
            self._edges = np.cumsum([0, seat.actions, *seat.others])
            self.record.append(Call(_remember, port.action.value, port.opponent_actions, self._edges, parts["memory"]))
        self.announce: list[Step] = [Call(copy, port.groups, parts["groups"])] if "groups" in parts else []

    def space(self, dtype: Any) -> spaces.Box:
        """It carries a note of plain data, which a model's file keeps, so that the model can be seated later."""
        space = spaces.Box(self.low.astype(dtype), self.high.astype(dtype), dtype=dtype)
        vars(space)["fair_envs"] = {"format": 1, "family": self._port.seat.family, "parts": part_sizes(self.layout)}
        return space

    def _count(self) -> list[Step]:
        port, parts = self._port, self._parts
        cells, averaged = _statistics(port.seat)
        steps: list[Step] = []
        if averaged == "payoffs":
            weights = port.groups if port.seat.groups else per_run([1.0])
        elif averaged == "symbol":
            weights = parts["action"]
        else:
            weights = zeros(cells)
            steps.append(Call(outer, parts["action"], parts["opponent_actions"], weights))
        totals = zeros(cells), zeros(len(parts["means"]))
        self.kept = Kept(self.vector, *totals)
        shown = parts["counts"], parts["means"], parts["uncertainty"]
        return [*steps, Call(_accumulate, port.clock.value, weights, parts[averaged], totals, shown)]

    def read_feedback(self) -> list[Step]:
        """The steps that fill the port's feedback from the vector."""
        steps: list[Step] = [Call(_index_of, part, index) for index, part in self._indices]
        steps += [Call(copy, part, target) for target, part in self._numbers]
        if "memory" in self._parts and "opponent_actions" not in self._parts:
            latest = [self._parts["memory"][start:end] for start, end in itertools.pairwise(self._edges[1:].tolist())]
            steps += [Call(_index_of, part, self._port.opponent_actions[i]) for i, part in enumerate(latest)]
        return [*steps, self._port.weigh_action()]

    def read_context(self) -> list[Step]:
        """The steps that fill the port's context from the vector."""
        return [Call(copy, self._parts["groups"], self._port.groups)] if "groups" in self._parts else []


def observation_space(seat: Seat, kind: Kind = "feedback", dtype: Any = None) -> spaces.Box:
    """The space that the seat has in its family's environments."""
    return Observer(Port(seat), kind).space(dtype or DTYPES.get(seat.family, np.float32))


def wired(agent: Any, port: Port, wire: Callable[[Port], Wiring]) -> Wiring:
    """`wire(port)`, between the steps that keep the port's observation if `agent` needs that."""
    if "observation" not in agent.needs:
        return wire(port)
    observer = Observer(port, agent.observation_kind(port.seat))
    port.observation = observer.vector
    own = wire(port)
    strategy, update = [*observer.announce, *own.strategy], [*observer.record, *own.update]
    return dataclasses.replace(own, strategy=strategy, update=update, observed=observer.kept)


def fields_read(agent: Any, seat: Seat) -> frozenset[str]:
    """What an agent needs in a seat, with the fields that its observation is made of."""
    needs = frozenset(agent.needs_in(seat))
    return needs.union(fields_in(layout(seat, agent.observation_kind(seat)))) if "observation" in needs else needs


@kernel
def _clipped(source: Numbers, low: float, high: float, out: Numbers) -> None:
    """Rounding can leave an expected payoff just outside its range, and so outside the observation space."""
    for index in range(len(out)):
        out[index] = minimum(high, maximum(low, source[index]))


@kernel
def _remember(action: float, others: Numbers, edges: NDArray[np.int64], memory: Numbers) -> None:
    width = edges[len(edges) - 1]
    for index in range(len(memory) - 1, width - 1, -1):
        memory[index] = memory[index - width]
    for index in range(edges[1]):
        memory[index] = where(action == index, 1.0, 0.0)
    for other in range(len(others)):
        for index in range(edges[other + 1], edges[other + 2]):
            memory[index] = where(others[other] == index - edges[other + 1], 1.0, 0.0)


@kernel
def _index_of(indicator: Numbers, out: Numbers) -> None:
    marked = place = 0
    for index in range(len(indicator)):  # without branches, so that it vectorises
        marked += indicator[index] != 0
        place += index * (indicator[index] != 0)
    if marked != 1 or indicator[place] != 1:
        raise ValueError("this is not an observation as the environment gives it; has a wrapper transformed it?")
    out[0] = place


@kernel
def _accumulate(
    t: float, weights: Numbers, values: Numbers, totals: tuple[Numbers, Numbers], shown: tuple[Numbers, ...]
) -> None:
    (visits, sums), (shares, means, uncertainty) = totals, shown
    for cell in range(len(weights)):
        if any_run(weights[cell] != 0):
            visits[cell] += weights[cell]
            uncertainty[cell] = 1 / math.sqrt(1 + visits[cell])
            for index in range(len(values)):
                at = cell * len(values) + index
                sums[at] = fma(weights[cell], values[index], sums[at])
                means[at] = sums[at] / maximum(visits[cell], 1.0)
    for cell in range(len(weights)):
        shares[cell] = visits[cell] / t
