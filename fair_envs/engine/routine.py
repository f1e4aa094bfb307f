"""Sequences of steps over a Memory. A round is such a sequence, and so is an environment's `step`."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fair_envs.engine.memory import Memory, Slot
from fair_envs.engine.native.calls import FUSED, Branch, Entry, Leaf, alternate, entry, runner
from fair_envs.engine.native.compiler import may_draw
from fair_envs.engine.native.fusion import Place, fused_address
from fair_envs.engine.native.lanes import WIDTH
from fair_envs.engine.numerics import kernel

_WORTH_COUNTING = 3000  # rounds; fewer are over too soon to pay for reading a blueprint


@dataclass(eq=False)
class Rows:
    """An array outside the Memory with a row for each run. A kernel receives its own group's rows."""

    array: NDArray[Any]

    @classmethod
    def zeros(cls, runs: int, *shape: int, dtype: Any = np.float64) -> Rows:
        """Rows for `runs` runs, and for the spare lanes of their last group."""
        return cls(np.zeros((runs + -runs % WIDTH, *shape), dtype))


@kernel
def transpose(source: NDArray[Any], out: NDArray[Any]) -> None:
    """Carries numbers between Rows and a slot's `raw` form, in either direction."""
    for i in range(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = source[j, i]


class Call:
    """A step that runs a kernel on each group of runs.

    An argument is a slot, Rows, a read-only array that all runs share, a number, None, or a tuple of these.
    """

    def __init__(self, function: Callable[..., None], *arguments: Any) -> None:
        self.function, self.arguments = function, arguments


class Host:
    """A step in Python, `function(runs, *views)`, with a range of runs and a (runs, entries) view of each slot.

    A routine with such a step plays one run to a group.
    """

    def __init__(self, function: Callable[..., None], *arguments: Slot | tuple[Slot, ...]) -> None:
        self.function, self.arguments = function, arguments


type Step = Call | Host


def slots_in(thing: Any) -> list[Slot]:
    """Every slot in steps, tuples and lists, in order."""
    found: list[Slot] = []
    _collect_slots((thing,), found)
    return found


def _collect_slots(parts: Iterable[Any], found: list[Slot]) -> None:
    for part in parts:
        if type(part) is Slot:
            found.append(part)
        elif part is None:
            continue
        elif isinstance(part, (tuple, list)):
            _collect_slots(part, found)
        elif isinstance(part, (Call, Host)):
            _collect_slots(part.arguments, found)


def _classes_in(argument: Any) -> Iterator[type]:
    if isinstance(argument, tuple):
        yield type(argument)
        for part in argument:
            yield from _classes_in(part)


def draws_nothing(steps: Iterable[Step]) -> bool:
    """Whether these steps are sure to use no random number."""
    return all(isinstance(step, Call) and not may_draw(step.function, *_classes_in(step.arguments)) for step in steps)


class _Program:
    """Consecutive calls, as the tables of addresses that compiled code follows."""

    def __init__(self, memory: Memory, calls: Sequence[Call]) -> None:
        self._memory, self._base = memory, memory.arena.ctypes.data
        self._words = [0] * (1 + 2 * len(calls)) + [self._base]
        self.arrays: list[NDArray[Any]] = []
        self._calls: list[tuple[Entry, int, Branch]] = []
        for call in calls:
            start, form = len(self._words), self._append(call.arguments)
            self._calls.append((entry(call.function, form), start, form))
        self._table = table = np.array(self._words + [code.address for code, _, _ in self._calls], np.int64)
        self.address = address = table.ctypes.data
        pairs = [word for code, start, _ in self._calls for word in (code.address, address + 8 * start)]
        table[: 1 + len(pairs)] = [len(calls), *pairs]
        self.arrays.append(table)
        self.run = functools.partial(runner(), address)

    def expect(self, rounds: int) -> None:
        header = 1 + 2 * len(self._calls)
        words = iter(self._words[header + 1 :])  # the calls' tables follow the arena's address, in order
        blueprint = tuple((code, tuple(self._places(form, words))) for code, _, form in self._calls)
        if fused := fused_address(blueprint, rounds):
            self._table[:3] = FUSED, fused, self._table[header:].ctypes.data

    def _places(self, form: Any, words: Iterator[int]) -> Iterator[Place]:
        if isinstance(form, Leaf):
            address, stride, *shape = itertools.islice(words, 2 + form.dimensions)
            offset = address - self._base
            is_inside = 0 <= offset < self._memory.arena.nbytes
            yield Place(offset if is_inside else None, stride, tuple(shape), form.dtype == "lanes")
        elif form is not None:
            for part in form.parts:
                yield from self._places(part, words)

    def _append(self, argument: Any) -> Any:
        """Add an argument's words to the table, and give its type."""
        if argument is None:
            return None
        if isinstance(argument, Slot):
            return self._append_slot(argument)
        if isinstance(argument, tuple):
            return Branch(type(argument), tuple([self._append(part) for part in argument]))
        if isinstance(argument, Rows):
            rows, width = argument.array, self._memory.width
            if len(rows) < self._memory.groups * width:
                raise ValueError(f"Rows has {len(rows)} rows for {self._memory.groups} groups of {width} runs")
            return self._append_array(rows[:width], width * rows[0].nbytes, is_shared=False)
        if isinstance(argument, int | float | np.number | np.bool_):
            argument = np.array(argument, np.float64 if isinstance(argument, float | np.floating) else np.int64)
        return self._append_array(argument, 0, is_shared=True)

    def _append_slot(self, slot: Slot) -> Leaf:
        memory, columns = self._memory, self._memory.columns(slot)
        spread = 1 if slot.block.is_common else memory.width
        if slot.form == "value" and columns.start == columns.stop:
            raise ValueError("an empty slot has no value")
        shape = {"value": (), "raw": ((columns.stop - columns.start) // spread, spread)}.get(slot.form, slot.shape)
        stride = 0 if slot.block.is_scratch else 8 * memory.arena.shape[1]
        self._words += (self._base + 8 * columns.start, stride, *shape)
        return Leaf("float64" if spread == 1 or slot.form == "raw" else "lanes", len(shape), slot.form != "read_only")

    def _append_array(self, array: Any, stride: int, is_shared: bool) -> Leaf:
        dtype = _DTYPES.get(array.dtype) if isinstance(array, np.ndarray) and array.flags.c_contiguous else None
        if dtype is None:
            raise TypeError(f"a kernel takes slots, numbers and C-ordered float or int64 arrays, not {array!r}")
        self.arrays.append(array)
        self._words += (array.ctypes.data, stride, *array.shape)
        return Leaf(dtype, array.ndim, is_writable=not is_shared)


_DTYPES = {np.dtype(name): name for name in ("float64", "float32", "int64", "int32")}


def _bound(memory: Memory, host: Host) -> Callable[[int, int, int], None]:
    if memory.width != 1:
        raise ValueError("a step in Python needs one run to a group")

    def view(slot: Any) -> Any:
        return tuple(map(view, slot)) if isinstance(slot, tuple) else memory.arena[:, memory.columns(slot)]

    function, views = host.function, view(host.arguments)
    return lambda first, last, _: function(range(first, last), *views)


def _in_turn(parts: Sequence[Callable[[int, int, int], None]], first: int, last: int, rounds: int) -> None:
    for _ in range(rounds):
        for part in parts:
            part(first, last, 1)


class Routine:
    """Steps bound to a Memory. Consecutive calls run as one compiled loop, without the GIL.

    `run(first, last, rounds)` repeats the steps for a range of groups, and `once()` runs them for all.
    Addresses are never copied or pickled: a copy binds its steps afresh. So keep the Routine, not its `run`.
    """

    def __init__(self, memory: Memory, steps: Iterable[Step]) -> None:
        self._memory, self._steps = memory, list(steps)
        owners: list[Any] = [memory]
        parts: list[Callable[[int, int, int], None]] = []
        stretch: Any
        for is_call, stretch in itertools.groupby(self._steps, lambda step: isinstance(step, Call)):
            if is_call:
                program = _Program(memory, list(stretch))
                owners.append(program.arrays)
                parts.append(program.run)
            else:
                parts += [_bound(memory, host) for host in stretch]
        is_one_loop = len(parts) == 1 and isinstance(self._steps[0], Call)
        self._loop = program if is_one_loop else None
        self.run = parts[0] if is_one_loop else functools.partial(_in_turn, parts)
        self.once = functools.partial(self.run, 0, memory.groups, 1)
        # The functions hold only addresses, so they must keep what those point at alive.
        vars(self.run)["owners"] = vars(self.once)["owners"] = owners

    def expect(self, rounds: int) -> None:
        """Say that every group is about to play this many rounds, so that the loop is fused if that will pay."""
        if self._loop and rounds * self._memory.groups >= _WORTH_COUNTING:
            self._loop.expect(rounds * self._memory.groups)

    def __reduce__(self) -> tuple[Any, ...]:
        return Routine, (self._memory, self._steps)


class Alternation:
    """Compiled routines that take turns. Each plays a round in all its groups, so groups may read each other's Rows."""

    def __init__(self, routines: Sequence[Routine]) -> None:
        self._routines = routines
        self._programs = np.array([(cast(_Program, each._loop).address, each._memory.groups) for each in routines])

    def expect(self, rounds: int) -> None:
        for routine in self._routines:
            routine.expect(rounds)

    def run(self, rounds: int) -> None:
        alternate(self._programs, rounds)


def compile_for(steps: Sequence[Step], width: int) -> None:
    """Compile the steps for groups of this width, and so raise what is wrong with them."""
    Routine(Memory(slots_in(list(steps)), 0, width), steps)
