"""One run of a game on a graph, with like seats side by side in the lanes that otherwise hold runs.

Seats are alike if their steps differ only in their slots and payoff matrices. One seat's steps, over a Memory with a
"run" for each such seat, then play them all. The state is carried there and back around each block of rounds, so all
else reads the match's own memory, and the bits are those of playing seat by seat.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fair_envs.engine.memory import Memory, Slot, scratch, zeros
from fair_envs.engine.native.lanes import WIDTH
from fair_envs.engine.numerics import Numbers, kernel
from fair_envs.engine.routine import Alternation, Call, Routine, Rows, slots_in
from fair_envs.games.full_information.polymatrix import PolymatrixGame
from fair_envs.matches.match import Round

_FEWEST_SEATS = 2 * WIDTH
_FEWEST_IN_A_GROUP = 4  # on average; with fewer, playing seat by seat is as quick
_MOST_ACTIONS = 16  # with more, one seat's own loops vectorise


class _UnfitError(Exception):
    """These seats cannot be played side by side."""


@dataclass
class _Member:
    """A seat's steps, before and after it hears its neighbours."""

    index: int
    choosing: list[Any]
    hearing: Call  # weighted_rows(the neighbours' probabilities, its matrix, its values)
    learning: list[Any]
    #: For each block that the steps use, the slot that they first name in it, which spans all the others.
    slots: dict[Any, Slot] = field(default_factory=dict)
    written: set[Any] = field(default_factory=set)


def crowded(round_: Round, memory: Memory) -> Crowd | None:
    """What to run in place of the round's Routine, if its seats can be played side by side and that pays."""
    game = round_.rules.game
    fits = isinstance(game, PolymatrixGame) and len(game.shape) >= _FEWEST_SEATS and max(game.shape) <= _MOST_ACTIONS
    try:
        return Crowd(round_, memory) if fits and round_.vectorised and memory.width == 1 else None
    except _UnfitError:
        return None


class Crowd:
    """Answers `run` and `expect` as a Routine does."""

    def __init__(self, round_: Round, memory: Memory) -> None:
        rules: Any = round_.rules
        self._memory, self._clock = memory, memory.columns(rules.clock)
        self._kinds = [_Kind(members, round_, memory) for members in _sorted_into_kinds(round_)]
        if sum(kind.memory.groups for kind in self._kinds) * _FEWEST_IN_A_GROUP > len(round_.ports):
            raise _UnfitError
        used = [(columns.ravel(), is_written) for kind in self._kinds for _, columns, is_written in kind.carried]
        users = np.bincount(np.concatenate([columns for columns, _ in used]))
        if any(is_written and users[columns].max() > 1 for columns, is_written in used):
            raise _UnfitError  # one seat reads what another writes

        # Each group announces its strategies on one board, as they lie in its lanes.
        starts = np.cumsum([0] + [kind.memory.groups * WIDTH * len(kind.strategy) for kind in self._kinds])
        board, on_board = np.zeros(starts[-1]), np.zeros(sum(rules.game.shape), np.int32)
        for kind, start in zip(self._kinds, starts, strict=False):
            actions = np.arange(len(kind.strategy))
            group, lane = np.divmod(np.arange(len(kind.members))[:, None], WIDTH)
            firsts = np.array([[round_.ports[member.index].strategy.start] for member in kind.members])
            on_board[firsts + actions] = start + (group * len(actions) + actions) * WIDTH + lane
        sources = on_board[rules.scoring.shared[0].arguments[1]]
        choosing = [kind.choosing(board[a:b]) for kind, a, b in zip(self._kinds, starts, starts[1:], strict=False)]
        self._loop = Alternation(choosing + [kind.learning(board, sources) for kind in self._kinds])

    def expect(self, rounds: int) -> None:
        self._loop.expect(rounds * self._memory.groups)

    def run(self, first: int, last: int, rounds: int) -> None:
        for words in self._memory.arena[first:last]:
            for kind in self._kinds:
                kind.carry_in(words, words[self._clock])
            try:
                self._loop.run(rounds)
            finally:
                for kind in self._kinds:
                    words[self._clock] = kind.carry_out(words)


class _Kind:
    """Like seats, in a Memory of their own."""

    def __init__(self, members: list[_Member], round_: Round, outer: Memory) -> None:
        self.members, self._clock, model = members, round_.rules.clock, members[0]
        self._own = {block: zeros(math.prod(slot.shape)) for block, slot in model.slots.items()}
        theirs, matrix, values = model.hearing.arguments
        self._heard, matrices = scratch(len(theirs)), zeros(*matrix.shape)
        self.strategy = self._moved(round_.ports[model.index].strategy)
        hearing = Call(model.hearing.function, self._heard.read_only, matrices, self._moved(values))
        self._before = [*round_.opening, *map(self._moved, model.choosing)]
        self._after = [hearing, *map(self._moved, model.learning)]
        self.memory = Memory(slots_in([self._before, self._after]), len(members), WIDTH)
        self.memory.write(matrices, [member.hearing.arguments[1] for member in members])
        starts = np.array([[outer.columns(slot).start for slot in member.slots.values()] for member in members])
        self.carried = [
            (slot, start[:, None] + np.arange(len(slot)), block in model.written)
            for (block, slot), start in zip(self._own.items(), starts.T, strict=True)
        ]

    def _moved(self, part: Any) -> Any:
        """A step of the first member, or one of its arguments, with this Memory's slots."""
        if isinstance(part, Call):
            return Call(part.function, *self._moved(part.arguments))
        if isinstance(part, tuple):
            return getattr(part, "_make", tuple)(map(self._moved, part))
        if not isinstance(part, Slot) or part.block.is_common:
            return part
        start = part.start - self.members[0].slots[part.block].start
        return replace(part, block=self._own[part.block].block, start=start)

    def choosing(self, board: Numbers) -> Routine:
        own_part = Rows(board.reshape(-1, len(self.strategy)))
        return Routine(self.memory, [*self._before, Call(_announce, self.strategy.raw, own_part)])

    def learning(self, board: Numbers, sources: NDArray[np.int32]) -> Routine:
        """`sources` has the place on the board of each number that any seat hears."""
        firsts = np.array([member.hearing.arguments[0].start for member in self.members])
        firsts = np.pad(firsts, (0, -len(firsts) % WIDTH), "edge")  # spare lanes repeat the last seat
        places = sources[firsts.reshape(-1, 1, WIDTH) + np.arange(len(self._heard))[:, None]]
        listening = Call(_listen, board, Rows(places.reshape(len(firsts), -1)), self._heard.raw)
        return Routine(self.memory, [listening, *self._after])

    def carry_in(self, words: Numbers, time: Numbers) -> None:
        self.memory.write(self._clock, time)
        for slot, columns, _ in self.carried:
            self.memory.write(slot, words[columns])

    def carry_out(self, words: Numbers) -> float:
        """Gives the time."""
        for slot, columns, is_written in self.carried:
            if is_written:
                words[columns] = self.memory.read(slot)
        return self.memory.read(self._clock).max()


def _sorted_into_kinds(round_: Round) -> list[list[_Member]]:
    rules: Any = round_.rules
    kinds: dict[tuple[Any, ...], list[_Member]] = {}
    count = len(rules.scoring.shared)
    for index, (port, wiring, own) in enumerate(zip(round_.ports, round_.wirings, rules.scoring.own, strict=True)):
        member = _Member(index, [*wiring.strategy, port.commit(False)], own[0], [*own[1:], *wiring.update])
        form = [own[0].arguments[1].shape]
        _describe((port.strategy, own[0].arguments[2]), rules.clock, form, member)
        for step in member.choosing + member.learning:
            form.append(step.function)
            _describe(step.arguments, rules.clock, form, member)
        kinds.setdefault(tuple(form), []).append(member)
        count += len(member.choosing) + 1 + len(member.learning)
    if rules.sampled or rules.request.varied or count != len(round_.moves):
        raise _UnfitError
    return list(kinds.values())


def _describe(arguments: tuple[Any, ...], clock: Slot, form: list[Any], member: _Member) -> None:
    """Add to `form` all that like seats have in common, and to `member` the slots in which they differ."""
    form.append((type(arguments), len(arguments)))
    for part in arguments:
        if part is None or (isinstance(part, Slot) and part.block is clock.block):
            form.append(part and part.form)
        elif isinstance(part, Slot):
            if part.block.is_common or part.block.is_private:
                raise _UnfitError
            first = member.slots.setdefault(part.block, part)
            if first is not part and not 0 <= part.start - first.start <= math.prod(first.shape) - math.prod(
                part.shape
            ):
                raise _UnfitError
            if part.form in ("array", "raw"):
                member.written.add(part.block)
            form.append((part.shape, part.form, part.start - first.start, list(member.slots).index(part.block)))
        elif isinstance(part, tuple):
            _describe(part, clock, form, member)
        elif isinstance(part, Rows):
            raise _UnfitError
        else:
            form.append((part.dtype, part.shape, part.tobytes()) if isinstance(part, np.ndarray) else repr(part))


@kernel
def _announce(strategy: Numbers, board: Numbers) -> None:
    for index in range(strategy.size):
        board.flat[index] = strategy.flat[index]


@kernel
def _listen(board: Numbers, places: NDArray[np.int32], heard: Numbers) -> None:
    source, out = board.view(np.int64), heard.view(np.int64)  # integers are stored twice as fast
    for row in range(len(heard)):
        for lane in range(WIDTH):  # a loop of known length stays scalar, which is quicker than a vector gather
            at = np.uint64(row * WIDTH + lane)
            out.flat[at] = source[np.uint32(places.flat[at])]
