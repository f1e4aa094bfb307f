"""Rounds from a generator, read a chunk at a time, so that a long run needs no long arrays.

Every run, episode and copy of a game must see the same rounds. The first chunks are kept. Later ones are made again
by calling the generator function afresh, and are compared with a digest of their first reading. An iterator cannot be
started afresh, so a second reading past the kept chunks is an error.
"""

import hashlib
import itertools
import threading
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from fair_envs.games.groupwise.rows import RowTable, checked_table, column_names

KEPT_BYTES = 2**24
_CHUNK_ROWS, _CHUNK_ENTRIES = 1024, 2**16
_MAX_READERS = 64
_ADVICE = "pass a function that returns a fresh generator of the same rounds each time"


class RoundStream:
    """The pairs (losses, groups) that `source` yields, each one round or a block of rounds.

    Args:
        source: A function without arguments that returns an iterable of pairs, or such an iterable itself.
        loss_range: The range that every loss must lie in.
        first_digest: What the first chunk's digest must be, for a stream that another process has read before.
    """

    def __init__(self, source: Any, loss_range: tuple[float, float], first_digest: bytes | None = None) -> None:
        self.source, self.loss_range = source, loss_range
        self._lock = threading.Lock()
        self._kept: list[RowTable] = []
        self._digests = [first_digest] if first_digest else []
        self._readers: list[tuple[int, Iterator[RowTable]]] = []  # each waits before the chunk of that number
        self._is_spent = False
        #: How many rounds there are, once the end has been met.
        self.length: int | None = None
        self.expert_names: list[Any] | None = None
        self.group_names: list[Any] | None = None
        first = self.chunk(0)
        self.experts, self.groups = first.losses.shape[1], first.groups.shape[1]
        self.chunk_rows = _rows_per_chunk(self.experts, self.groups)

    def chunk(self, number: int) -> RowTable:
        """The rows from `number * chunk_rows` on. Only the last chunk is short, and it may be empty."""
        with self._lock:
            if number < len(self._kept):
                return self._kept[number]
            position, reader = self._nearest_reader(number)
            for at in range(position, number + 1):
                chunk = next(reader)
                self._record(at, chunk)
            self._readers = [*self._readers[1 - _MAX_READERS :], (number + 1, reader)]
            return chunk

    def rows_from(self, row: int) -> RowTable:
        """The rounds from `row` to the end of its chunk: at least one."""
        number, skipped = divmod(row, self.chunk_rows)
        if self.length is None or row < self.length:
            losses, groups = self.chunk(number)
            if skipped < len(losses):
                return RowTable(losses[skipped:], groups[skipped:])
        raise ValueError(f"more rounds were asked for than the generator has: it ends after {self.length:,} rows, "
                         f"so there is no row {self.length}")  # fmt: skip

    def _nearest_reader(self, number: int) -> tuple[int, Iterator[RowTable]]:
        """Take a reader out of the pool, so that one which fails is never used again."""
        if behind := [waiting for waiting in self._readers if waiting[0] <= number]:
            self._readers.remove(nearest := max(behind, key=lambda waiting: waiting[0]))
            return nearest
        if self._is_spent:
            raise ValueError(
                f"row {number * self.chunk_rows} is needed again, but the iterator has passed it or failed there, "
                f"and only its first {KEPT_BYTES // 2**20} MiB are kept; {_ADVICE}"
            )
        self._is_spent = isinstance(self.source, Iterator)
        return 0, self._chunks(self.source() if callable(self.source) else self.source)

    def _record(self, number: int, chunk: RowTable) -> None:
        digest = hashlib.sha256(b"".join(part.tobytes() for part in chunk)).digest()[:16]
        size = _rows_per_chunk(chunk.losses.shape[1], chunk.groups.shape[1])
        if number == len(self._digests):
            self._digests.append(digest)
        elif digest != self._digests[number]:
            rows = f"rows {number * size} to {(number + 1) * size - 1}"
            raise ValueError(f"the generator gave other rounds than before, within {rows}; {_ADVICE} (seed it inside)")
        if len(chunk.losses) < size:
            self.length = number * size + len(chunk.losses)
        if number == len(self._kept) and number * sum(part.nbytes for part in chunk) < KEPT_BYTES:
            self._kept.append(chunk)

    def _chunks(self, rounds: Iterable[Any]) -> Iterator[RowTable]:
        """Copy the rounds into chunks as they come, since a generator may reuse its arrays."""
        if not isinstance(rounds, Iterable):
            raise TypeError(f"the function must return an iterable of pairs (losses, groups), not {rounds!r}")
        pairs = iter(rounds)
        if not (peeked := list(itertools.islice(pairs, 1))):
            raise ValueError("the generator is empty: it has no row 0")
        widths = tuple(part.shape[1] for part in self._block(peeked[0], 0, None))
        self.expert_names, self.group_names = map(column_names, peeked[0])
        size, first, filled = _rows_per_chunk(*widths), 0, 0
        losses, groups = (np.zeros((size, width)) for width in widths)
        for pair in itertools.chain(peeked, pairs):
            if _copied_one_round(pair, losses[filled], groups[filled]):
                filled += 1
            else:
                block = self._block(pair, first + filled, widths)
                while len(block.losses) > (room := size - filled):
                    losses[filled:], groups[filled:] = block.losses[:room], block.groups[:room]
                    yield checked_table(losses, groups, self.loss_range, first)
                    block, first, filled = RowTable(block.losses[room:], block.groups[room:]), first + size, 0
                end = filled + len(block.losses)
                losses[filled:end], groups[filled:end], filled = *block, end
            if filled == size:
                yield checked_table(losses, groups, self.loss_range, first)
                first, filled = first + size, 0
        nothing = RowTable(losses[:0], groups[:0].astype(bool))
        yield checked_table(losses[:filled], groups[:filled], self.loss_range, first) if filled else nothing

    def _block(self, pair: Any, row: int, widths: tuple[int, ...] | None) -> RowTable:
        try:
            losses, groups = pair
            is_block = np.ndim(losses) == 2
        except TypeError, ValueError:
            raise ValueError(f"row {row} must be a pair (losses, groups), not {pair!r}") from None
        if is_block and widths and len(losses) == len(groups) == 0:  # a filter may leave nothing of a block
            return RowTable(np.zeros((0, widths[0])), np.zeros((0, widths[1]), bool))
        if not is_block and (np.ndim(losses), np.ndim(groups)) != (1, 1):
            raise ValueError(f"row {row} must hold a list of losses and a list of memberships, not {pair!r}")
        block = checked_table(losses if is_block else [losses], groups if is_block else [groups], self.loss_range, row)
        if widths and (found := tuple(part.shape[1] for part in block)) != widths:
            sizes = f"{found[0]} losses and {found[1]} groups, and row 0 has {widths[0]} and {widths[1]}"
            raise ValueError(f"row {row} has {sizes}")
        if is_block and widths and (names := tuple(map(column_names, pair))) != (self.expert_names, self.group_names):
            raise ValueError(f"row {row} has the columns {names}, and row 0 has {self.expert_names, self.group_names}")
        return block

    def __reduce__(self) -> tuple[Any, ...]:
        source = self.source
        if isinstance(source, Iterator):
            while self.length is None and len(self._kept) == len(self._digests):
                self.chunk(len(self._kept))
            if len(self._kept) < len(self._digests):
                raise TypeError(f"a game on an iterator of over {KEPT_BYTES // 2**20} MiB cannot be pickled; {_ADVICE}")
            source = [tuple(chunk) for chunk in self._kept]
        return RoundStream, (source, self.loss_range, self._digests[0])

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<rounds from {getattr(self.source, '__qualname__', type(self.source).__name__)}>"


def _rows_per_chunk(experts: int, groups: int) -> int:
    return max(1, min(_CHUNK_ROWS, _CHUNK_ENTRIES // (experts + groups)))


def _copied_one_round(pair: Any, losses: Any, groups: Any) -> bool:
    """The quick way for a well-formed round. Its values are checked later, with the rest of its chunk."""
    try:
        given, members = map(np.asarray, pair)
    except TypeError, ValueError:
        return False
    fits = given.shape == losses.shape and members.shape == groups.shape
    if not (fits and given.dtype.kind in "biuf" and members.dtype.kind in "biuf"):
        return False
    losses[:], groups[:] = given, members
    return True
