"""A round's contexts, and a hash table of fixed size with the actions that followed each.

The contexts are the empty history, and for each depth d the last d opposing, own and joint actions. A context has a
bucket of a few places. In a full bucket a new context takes the place of the least seen, so memory does not grow
with the rounds and frequent contexts last.
"""

from typing import NamedTuple

import numpy as np

from fair_envs.kit import Numbers, Seat, kernel, per_run, scale, zeros

_BUCKET = 4
_MOST_PLACES, _MOST_WORDS = 2**14, 2**21
_MULTIPLIER = 0x9E3779B97F4A7C15


@kernel
def _extended(key: np.uint64, symbol: float) -> np.uint64:
    key = (key + np.uint64(symbol + 1)) * np.uint64(_MULTIPLIER)
    return key ^ (key >> np.uint64(29))


class Contexts(NamedTuple):
    discounts: Numbers
    recent: Numbers  # the opposing, own and joint actions, latest first, from 1; 0 is before the first round
    current: Numbers  # each of this round's contexts' key
    keys: Numbers  # of the context in each place
    visits: Numbers
    own: Numbers  # counts by place, discount and action
    other: Numbers

    def place_of(self, context: int) -> int:
        """Where one of this round's contexts is kept, or else where it would go."""
        key = self.current[context]
        best = first = int(key) % (len(self.keys) // _BUCKET) * _BUCKET
        for place in range(first, first + _BUCKET):
            if self.keys[place] == key:
                return place
            if self.visits[place] < self.visits[best]:
                best = place
        return best

    def holds(self, place: int, context: int) -> bool:
        return self.keys[place] == self.current[context]

    def observe(self, i: int, j: int) -> None:
        """Count a round's own and opposing actions in each of its contexts, and go on to the next round's."""
        for context in range(len(self.current)):
            place = self.place_of(context)
            is_new = not self.holds(place, context)
            self.keys[place], self.visits[place] = self.current[context], 1 if is_new else self.visits[place] + 1
            for rate in range(len(self.discounts)):
                _discount_and_count(self.own[place, rate], 0.0 if is_new else self.discounts[rate], i)
                _discount_and_count(self.other[place, rate], 0.0 if is_new else self.discounts[rate], j)
        self.advance(0, j + 1)
        self.advance(1, i + 1)
        self.advance(2, i * self.other.shape[2] + j + 1)

    def advance(self, kind: int, symbol: float) -> None:
        recent, key = self.recent[kind], _extended(np.uint64(0), kind)
        for back in range(len(recent)):
            recent[back], symbol = symbol, recent[back]
            key = _extended(key, recent[back])
            self.current[1 + kind * len(recent) + back] = key >> np.uint64(12)  # which a float holds exactly


@kernel
def _discount_and_count(counts: Numbers, discount: float, action: int) -> None:
    scale(counts, discount)
    counts[action] += 1


def contexts_for(seat: Seat, depth: int, discounts: Numbers) -> Contexts:
    m, n, count = seat.actions, seat.others[0], 1 + 3 * depth
    places = min(_MOST_PLACES, _MOST_WORDS // (len(discounts) * (m + n)), 4 * count * (seat.horizon or _MOST_PLACES))
    places = _BUCKET * max(1, places // _BUCKET)
    counts = (zeros(places, len(discounts), actions) for actions in (m, n))
    # No history comes back to the first round's contexts, so any keys will do. The empty context keeps its own.
    first_keys = per_run(1 + np.arange(count))
    return Contexts(discounts, zeros(3, depth), first_keys, zeros(places), zeros(places), *counts)
