"""The state of many runs, in one array.

Rules and learners declare their state as slots. A Memory lays the slots out for groups of runs, where a
group is one run or WIDTH runs side by side. Random streams live here too, so a copy plays on identically.
"""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fair_envs.engine.numerics import Numbers, compiled, kernel

MAX_BYTES = 2**33
_CACHE_LINE = 8  # in words
_ZERO = bytes(8)


@dataclass(eq=False, slots=True)
class _Block:
    initial: Numbers
    is_common: bool = False
    stream: int | None = None
    is_private: bool = False
    is_scratch: bool = False


@dataclass(eq=False, slots=True)
class Slot:
    """An array that every run has its own copy of. Indexing and slicing the first axis give parts of it."""

    block: _Block
    shape: tuple[int, ...]
    start: int = 0
    form: Literal["array", "read_only", "value", "raw"] = "array"

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int | slice) -> Slot:
        rows, inner = range(self.shape[0])[index], self.shape[1:]
        if isinstance(rows, int):
            return Slot(self.block, inner or (1,), self.start + rows * math.prod(inner))
        if rows.step != 1:
            raise ValueError("a part of a slot must be contiguous")
        return Slot(self.block, (len(rows), *inner), self.start + rows.start * math.prod(inner))

    def reshape(self, *shape: int) -> Slot:
        if math.prod(shape) != math.prod(self.shape):
            raise ValueError(f"cannot reshape a slot of shape {self.shape} to {shape}")
        return replace(self, shape=shape)

    @property
    def value(self) -> Slot:
        """The first entry, which a kernel receives as a number."""
        return Slot(self.block, self.shape, self.start, "value")

    @property
    def read_only(self) -> Slot:
        """The same array, which a kernel cannot write to."""
        return Slot(self.block, self.shape, self.start, "read_only")

    @property
    def raw(self) -> Slot:
        """The same memory, which a kernel receives as plain floats shaped (entries, runs in the group)."""
        return Slot(self.block, self.shape, self.start, "raw")


def per_run(initial: ArrayLike) -> Any:
    """A slot that starts every run with these values. Kernels receive it as an array."""
    values = np.atleast_1d(np.asarray(initial, dtype=np.float64))
    return Slot(_Block(values), values.shape)


def _no_memory(shape: tuple[int, ...]) -> Numbers:
    """Zeros that take no room, so that a Memory can refuse too many before any is allocated."""
    return np.ndarray(shape, buffer=_ZERO, strides=(0,) * len(shape))


def zeros(*shape: int) -> Any:
    return Slot(_Block(_no_memory(shape)), shape)


def common(*shape: int) -> Any:
    """A slot of plain floats that the runs of a group share, such as the clock."""
    return Slot(_Block(_no_memory(shape), is_common=True), shape)


def scratch(*shape: int) -> Any:
    """Working room that all groups use in turn, so it stays in the cache. It keeps nothing once a group stops."""
    return Slot(_Block(_no_memory(shape), is_scratch=True), shape)


def private_words(count: int) -> Any:
    """Zeros that lie together for each run, and not side by side with other runs'. Kernels receive them `raw`."""
    return Slot(_Block(_no_memory((count,)), is_private=True), (count,), form="raw")


def stream(purpose: str) -> Any:
    """A slot for `uniform` to draw from. Its numbers depend on the seed, the run and `purpose` alone."""
    return Slot(_Block(np.zeros(4), stream=digest64(purpose)), (4,))


def digest64(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


@kernel
def _mix(word: np.uint64) -> np.uint64:
    """SplitMix64: a bijection in which each input bit affects every output bit."""
    word += np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def _restart(words: Any, template: Any, streams: Any, keys: Any, width: int, first: int, last: int) -> None:
    for group in range(first, last):
        for position in range(len(template)):
            words[group, position] = template[position]
        for lane in range(width):
            run = min(group * width + lane, len(keys) - 1)  # spare lanes repeat the last run
            for index in range(len(streams)):
                a, b, c = keys[run, 0], keys[run, 1], streams[index, 1]
                for _ in range(2):  # invertible, so different (seed, run, purpose) never share a state
                    a = _mix(a ^ c)
                    b = _mix(b ^ a)
                    c = _mix(c ^ b)
                at = np.int64(streams[index, 0]) + lane
                words[group, at], words[group, at + width], words[group, at + 2 * width] = a, b, c
                words[group, at + 3 * width] = 1


class Memory:
    """Room for `slots` in each of `runs` runs, `width` to a group.

    `keys` holds each run's seed and number, from which `restart` derives its streams.
    """

    def __init__(self, slots: Iterable[Slot], runs: int, width: int, most: int = MAX_BYTES) -> None:
        self.runs, self.width, self.groups = runs, width, -(-runs // width)
        self.keys = np.zeros((runs, 2), np.uint64)
        self._offsets: dict[_Block, int] = {}
        size = 0
        for block in dict.fromkeys(slot.block for slot in slots):
            self._offsets[block] = size
            words = block.initial.size * self._spread(block)
            size += words + -words % (_CACHE_LINE if width > 1 else 4)
        if 8 * size * max(self.groups, 1) > most:
            needed = f"{8 * size * max(self.groups, 1) / 2**30:,.1f} GiB"
            raise ValueError(f"{runs:,} runs of this match need {needed}, and the limit is {most // 2**30} GiB")
        self._template = np.zeros(size)
        for block, offset in self._offsets.items():
            spread = self._spread(block)
            self._template[offset : offset + block.initial.size * spread] = block.initial.repeat(spread)
        streams = [(offset, block.stream) for block, offset in self._offsets.items() if block.stream is not None]
        self._streams = np.array(streams, np.uint64).reshape(-1, 2)
        self.arena = _aligned(self.groups, size)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.arena = _aligned(*state["arena"].shape)
        self.arena[:] = state["arena"]

    def __contains__(self, slot: Slot) -> bool:
        return slot.block in self._offsets

    def _spread(self, block: _Block) -> int:
        return 1 if block.is_common else self.width

    def columns(self, slot: Slot) -> slice:
        """Where a slot lies in each group's row of the arena."""
        spread = self._spread(slot.block)
        start = self._offsets[slot.block] + slot.start * spread
        return slice(start, start + math.prod(slot.shape) * spread)

    def restart(self, first: int = 0, last: int | None = None) -> None:
        """Return groups to their initial values, and seed their streams from `keys`."""
        words, template = self.arena.view(np.uint64), self._template.view(np.uint64)
        compiled(_restart)(words, template, self._streams, self.keys, self.width, first, last or self.groups)

    def by_run(self, slot: Slot, words: Numbers) -> Numbers:
        """A slot's columns, shaped (groups, ..., words), as a new array shaped (runs, ..., *slot.shape)."""
        entries = words.reshape(*words.shape[:-1], math.prod(slot.shape), self._spread(slot.block))
        if slot.block.is_private:
            entries = words.reshape(*words.shape[:-1], self.width, -1).swapaxes(-1, -2)
        runs = np.empty((self.groups, self.width, *entries.shape[1:-1]))
        runs[:] = entries.transpose(0, -1, *range(1, entries.ndim - 1))
        return runs.reshape(self.groups * self.width, *words.shape[1:-1], *slot.shape)[: self.runs]

    def read(self, slot: Slot) -> Numbers:
        """A copy of a slot, shaped (runs, *slot.shape)."""
        return self.by_run(slot, self.arena[:, self.columns(slot)])

    def write(self, slot: Slot, values: ArrayLike) -> None:
        """Set a slot from values that broadcast to (runs, *slot.shape), or to slot.shape if it is common."""
        if slot.block.is_common:
            self.arena[:, self.columns(slot)] = np.broadcast_to(values, slot.shape).ravel()
            return
        runs = np.empty((self.groups * self.width, *slot.shape))
        runs[: self.runs] = values
        runs[self.runs :] = runs[self.runs - 1]
        grouped = runs.reshape(self.groups, self.width, math.prod(slot.shape))
        laid = grouped if slot.block.is_private else grouped.transpose(0, 2, 1)
        self.arena[:, self.columns(slot)] = laid.reshape(self.groups, -1)


def _aligned(rows: int, columns: int) -> NDArray[np.float64]:
    spare = np.zeros(rows * columns + _CACHE_LINE)
    start = -spare.ctypes.data // 8 % _CACHE_LINE
    return spare[start : start + rows * columns].reshape(rows, columns)
