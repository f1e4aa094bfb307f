"""One run of a game on a graph, with like seats side by side in the lanes that otherwise hold runs.

Seats are alike if their steps differ only in their slots and payoff matrices. One seat's steps, bound to a memory with
lanes, then play WIDTH such seats at once. The state is carried there and back around each block of rounds, so all else
reads the match's own memory, and the bits are those of playing seat by seat.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fair_envs.engine.memory import Memory, Slot, zeros
from fair_envs.engine.native.lanes import WIDTH
from fair_envs.engine.numerics import Numbers, kernel
from fair_envs.engine.routine import Call, Routine, Rows, slots_in
from fair_envs.games.full_information.polymatrix import PolymatrixGame
from fair_envs.matches.match import Round

_FEWEST_SEATS = 2 * WIDTH
_FEWEST_IN_A_GROUP = 4  # on average; with fewer, playing seat by seat is as quick
_MOST_ACTIONS = 16  # with more, one seat's own loops vectorise

Columns = NDArray[np.int64]


class _UnfitError(Exception):
    """These seats cannot be played side by side."""


class _Seat(NamedTuple):
    """A seat's steps, before and after it hears its neighbours, and what they are made of."""

    choosing: list[Any]
    hearing: Call  # weighted_rows(the neighbours' probabilities, its matrix, its values)
    learning: list[Any]
    slots: list[Slot]


def crowded(round_: Round, memory: Memory) -> "Crowd | None":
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
        self._memory, classes = memory, _classes(round_)
        # The seats whose steps are bound come first in their class, so that the lanes in use lie close together.
        places = [_places(len(seats)) for seats in classes]
        if sum(map(len, places)) * _FEWEST_IN_A_GROUP > len(round_.ports):
            raise _UnfitError
        groups = [
            [seats[index] for index in row]
            for seats, rows in zip(classes, places, strict=True)
            for row in rows.tolist()
        ]
        heard = zeros(max(len(group[0].hearing.arguments[0]) for group in groups))
        steps = [*round_.opening, *(step for group in groups for step in group[0].choosing)]
        sources, matrices = [], []
        for seat, *_ in groups:
            theirs, matrix, values = seat.hearing.arguments
            sources.append(np.zeros(len(theirs) * WIDTH, np.int64))
            matrices.append(zeros(*matrix.shape))
            steps.append(Call(_gather, rules.strategies.whole.raw, sources[-1], heard[: len(theirs)].raw))
            steps += [Call(seat.hearing.function, heard[: len(theirs)].read_only, matrices[-1], values), *seat.learning]
        self._wide = wide = Memory(slots_in(steps), WIDTH, WIDTH)
        home = self._map_columns(classes, places, rules.clock)

        _, neighbours, gathered = rules.scoring.shared[0].arguments
        lanes = home[memory.columns(rules.strategies.whole)] - wide.columns(rules.strategies.whole).start
        for group, source, matrix in zip(groups, sources, matrices, strict=True):
            firsts = np.array([seat.hearing.arguments[0].start - gathered.start for seat in group])
            source[:] = lanes[neighbours[firsts + np.arange(len(matrix))[:, None]]].ravel()
            wide.write(matrix, [seat.hearing.arguments[1] for seat in group])
        self._routine = Routine(wide, steps)

    def _map_columns(self, classes: list[list[_Seat]], places: list[Columns], clock: Slot) -> Columns:
        """Settle what is carried in and out. Gives the lane that holds each column which a seat writes, or -1."""
        memory, wide = self._memory, self._wide
        parts: list[Any] = [(wide.columns(clock).start, memory.columns(clock).start, True, True)]
        for seats, rows in zip(classes, places, strict=True):
            slots = seats[0].slots
            sizes = [1 if slot.form == "value" else math.prod(slot.shape) for slot in slots]
            which, entry = np.repeat(range(len(slots)), sizes), np.concatenate([*map(np.arange, sizes)])
            outer = np.array([[memory.columns(slot).start for slot in seat.slots] for seat in seats])[:, which] + entry
            inner = np.array([[wide.columns(slot).start for slot in seat.slots] for seat in seats[: len(rows)]])
            inner = (inner[:, which] + WIDTH * entry)[:, None] + np.arange(WIDTH)[:, None]
            is_real = rows == np.arange(rows.size).reshape(WIDTH, -1).T
            is_written = np.array([slot.form in ("array", "raw") for slot in slots])[which]
            parts.append(np.broadcast_arrays(inner, outer[rows], is_real[..., None], is_written))
        inner, outer, is_real, is_written = (np.concatenate([np.ravel(part[k]) for part in parts]) for k in range(4))
        origin, home = np.full(wide.arena.size, -1), np.full(memory.arena.shape[1], -1)
        origin[inner], home[outer[is_real & is_written]] = outer, inner[is_real & is_written]
        is_shared = is_real & (home[outer] >= 0) & (home[outer] != inner)
        if is_shared.any() or (origin[inner] != outer).any():  # one seat reads what another writes
            raise _UnfitError
        into, back = np.flatnonzero(origin >= 0), np.flatnonzero(home >= 0)
        self._carried = into, origin[into], back, home[back]
        return home

    def expect(self, rounds: int) -> None:
        self._routine.expect(rounds * self._memory.groups)

    def run(self, first: int, last: int, rounds: int) -> None:
        lanes, (into, origins, back, homes) = self._wide.arena[0].view(np.uint64), self._carried
        for words in self._memory.arena[first:last].view(np.uint64):
            lanes[into] = words[origins]
            try:
                self._routine.run(0, 1, rounds)
            finally:
                words[back] = lanes[homes]


def _classes(round_: Round) -> list[list[_Seat]]:
    """The seats, in classes of like ones."""
    rules: Any = round_.rules
    classes: dict[tuple[Any, ...], list[_Seat]] = {}
    count = len(rules.scoring.shared)
    for port, wiring, (hearing, *own) in zip(round_.ports, round_.wirings, rules.scoring.own, strict=True):
        _, matrix, values = hearing.arguments
        seat = _Seat([*wiring.strategy, port.commit(False)], hearing, [*own, *wiring.update], [values])
        form = [matrix.shape]
        for step in seat.choosing + seat.learning:
            form.append(step.function)
            _describe(step.arguments, rules.clock, form, seat.slots)
        classes.setdefault(tuple(form), []).append(seat)
        count += len(seat.choosing) + 1 + len(seat.learning)
    if rules.sampled or rules.request.varied or count != len(round_.moves):
        raise _UnfitError
    return list(classes.values())


def _describe(arguments: tuple[Any, ...], clock: Slot, form: list[Any], slots: list[Slot]) -> None:
    """Add to `form` all that like seats have in common, and to `slots` those in which they differ."""
    form.append((type(arguments), len(arguments)))
    for part in arguments:
        if part is None:
            form.append(None)
        elif isinstance(part, Slot):
            form.append((part.shape, part.form, part.block.is_common))
            if not part.block.is_common:
                slots.append(part)
            elif part.block is not clock.block:
                raise _UnfitError
        elif isinstance(part, tuple):
            _describe(part, clock, form, slots)
        elif isinstance(part, Rows):
            raise _UnfitError
        else:
            form.append((part.dtype, part.shape, part.tobytes()) if isinstance(part, np.ndarray) else repr(part))


def _places(seats: int) -> Columns:
    """For each group and lane, which of this many seats it plays. Spare lanes repeat the group's first."""
    places = np.arange(-(-seats // WIDTH) * WIDTH).reshape(WIDTH, -1).T
    return np.where(places < seats, places, places[:, :1])


@kernel
def _gather(source: Numbers, places: Columns, out: Numbers) -> None:
    for row in range(len(out)):
        for lane in range(WIDTH):
            out.flat[np.uint64(row * WIDTH + lane)] = source.flat[np.uint64(places[np.uint64(row * WIDTH + lane)])]
