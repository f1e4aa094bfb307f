"""A partial-monitoring game's cells and estimators, from their definitions, by SciPy's linear programs."""

import functools
import itertools

import numpy as np
from scipy.optimize import linprog

TIE = 1e-9


def margin(rows, tie=None):
    """The most that the least of rows @ u can be, up to 1, over the distributions with tie @ u = 0."""
    outcomes = rows.shape[1]
    equal = np.array([[*np.ones(outcomes), 0], *([] if tie is None else [[*tie, 0]])])
    limits, bounds = np.c_[-rows, np.ones(len(rows))], [(0, None)] * outcomes + [(None, 1)]
    answer = linprog(-np.eye(outcomes + 1)[-1], limits, np.zeros(len(rows)), equal, np.eye(len(equal))[0], bounds)
    return answer.x[-1] if answer.success else -np.inf


class Geometry:
    def __init__(self, loss, symbols):
        self.loss, self.actions = loss, tuple(range(len(loss)))
        self.signals = 1.0 * (symbols[:, None, :] == np.arange(symbols.max() + 1)[:, None])  # [action, symbol, outcome]
        same = abs(loss[:, None] - loss).max(axis=2) < TIE
        self.alike = [tuple(np.flatnonzero(row).tolist()) for row in same]
        self.pareto = [a for a in self.actions if self.alike[a][0] == a and margin(loss[~same[a]] - loss[a]) > TIE]

    def _reach(self, a):
        """The least and the most probability that the first outcome has in a cell."""
        first, limits = np.eye(self.loss.shape[1])[0], (self.loss[a] - self.loss, np.zeros(len(self.loss)))
        return [sign * linprog(sign * first, *limits, [np.ones(len(first))], [1]).fun for sign in (1, -1)]

    @functools.cached_property
    def touching(self):
        """For Pareto actions whose cells touch: the others' margin there, and who is on the line through the two."""
        reach, found = {a: self._reach(a) for a in self.pareto}, {}
        for a, b in itertools.combinations(self.pareto, 2):
            if max(reach[a][0], reach[b][0]) <= min(reach[a][1], reach[b][1]) + 1e-6:
                gap, offsets = self.loss[a] - self.loss[b], self.loss - self.loss[b]
                between = abs(offsets - np.outer(offsets @ gap, gap) / (gap @ gap)).max(axis=1) < TIE
                if (lead := margin(offsets[~between], gap)) > -TIE:
                    found[a, b] = lead, tuple(np.flatnonzero(between).tolist())
        return found

    @property
    def neighborhoods(self):
        return {pair: members for pair, (lead, members) in self.touching.items() if lead > TIE}

    def equations(self, pair, actions):
        """An estimator on these actions solves matrix @ v = gap."""
        return np.concatenate(self.signals[list(actions)]).T, self.loss[pair[0]] - self.loss[pair[1]]

    def observers(self, pair):
        matrix, gap = self.equations(pair, near := self.neighborhoods[pair])
        return near if abs(matrix @ np.linalg.lstsq(matrix, gap)[0] - gap).max() < TIE else self.actions

    def estimator(self, pair, actions, nudge=0.0):
        """The table [action, symbol] with the least sup norm, and then the least 1-norm. A `nudge` breaks ties."""
        matrix, gap = self.equations(pair, actions)
        count, table = matrix.shape[1], np.zeros(self.signals.shape[:2])
        within = np.c_[np.vstack([np.eye(count), -np.eye(count)]), -np.ones(2 * count)]
        padded = np.c_[matrix, np.zeros(len(gap))]
        size = linprog(np.eye(count + 1)[-1], within, np.zeros(2 * count), padded, gap, (None, None)).fun
        costs = 1 + nudge * np.random.default_rng(0).random(2 * count)
        parts = linprog(costs, A_eq=np.c_[matrix, -matrix], b_eq=gap, bounds=(0, size)).x
        table[list(actions)] = (parts[:count] - parts[count:]).reshape(len(actions), -1)
        return table


_known = {}


def geometry(seat):
    key = seat.loss.shape, seat.loss.tobytes(), seat.symbols.tobytes()
    if key not in _known:
        _known[key] = Geometry(seat.loss, seat.symbols)
    return _known[key]
