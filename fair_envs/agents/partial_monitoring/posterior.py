"""A Markov chain on the posterior of the outcome distribution u. The sampler is ours.

Actions that split the outcomes alike pool their counts as one view. A view has been played N times, and its signal f
has been seen n_f times, so its frequency is y_f = n_f / N and its probability m_f(u). On the simplex,

    ln density = min(-sum_f N (y_f - m_f)^2 / 2,   sum_f n_f ln(m_f / y_f) - ln R) - precision |u|^2 / 2

which is concave. At R = 1 the second term is the lesser, and this is the exact posterior. A smaller R gives the
distribution that TSPM's rejection sampler draws from at that R.

A sweep makes one slice move along each of E - 1 directions. They are the columns of U^-1, where U'U is the curvature
of ln density + sum_i ln u_i at its maximum, so the posterior is about 1 wide along each. They depend on the counts
and never on u, or the chain would have another limit. Draws are exact only in that limit.
"""

import math
from typing import NamedTuple

import numpy as np

from fair_envs.agents.partial_monitoring.monitor import add_multiple
from fair_envs.kit import (
    Codes,
    Numbers,
    Turn,
    Views,
    copy,
    decode,
    dot,
    fill,
    kernel,
    log,
    per_run,
    scale,
    total,
    uniform,
    views_of,
    zeros,
)

_WIDTH = 12.0  # of the interval that a move starts from
_STALE = 1.5  # the directions are found again when a view's plays have grown by this factor
_SETTLED = 0.1  # Newton's decrement
_MOST_STEPS = 100_000  # a start from scratch takes of the order of sqrt(plays)
_TINY = 1e-300


class Compass(NamedTuple):
    """The directions, and what they were found from."""

    directions: Numbers  # one a row
    effects: Numbers  # [direction, signal]: the change in m_f
    mode: Numbers
    plays: Numbers  # of each view, when they were found
    rest: Numbers  # how many more draws they must serve. Finding them costs as much as about E / 8 sweeps.
    factor: Numbers  # scratch: U, and a last column for the gradient
    row: Numbers  # scratch


class Posterior(NamedTuple):
    log_rejection: float  # ln R
    precision: float
    attempts: int  # the most points that a move tries
    views: Views
    telling: Codes  # the views that have several signals
    counts: Numbers  # n_f
    plays: Numbers  # N, by view
    u: Numbers  # 0 until the first draw
    masses: Numbers  # m_f
    compass: Compass

    def observe(self, turn: Turn) -> None:
        self.counts[int(decode(self.views.decoder, turn.action, turn.symbol))] += 1
        self.plays[self.views.of_action[int(turn.action)]] += 1

    def prepare(self) -> None:
        """Take in what was observed since the last sweep."""
        compass, is_new, is_stale = self.compass, total(self.u) == 0, False
        for view in self.telling:
            is_stale |= self.plays[view] > 0 and self.plays[view] >= _STALE * compass.plays[view]
        compass.rest[0] -= 1
        if is_new or (is_stale and compass.rest[0] <= 0):
            _find_directions(self)
        if is_new:
            copy(compass.mode, self.u)
        scale(self.u, 1 / total(self.u))
        self.weigh(self.u, self.masses)

    def weigh(self, u: Numbers, masses: Numbers) -> None:
        """Write m_f(u) for the signals of the telling views."""
        fill(masses, 0.0)
        for view in self.telling:
            for i in range(len(u)):
                masses[self.views.signals[view, i]] += u[i]

    def sweep(self, random: Numbers) -> bool:
        """Move u along each direction. Says whether any move ran out of attempts, and so stayed put."""
        u, compass, ran_out = self.u, self.compass, False
        height = _log_likelihood(self, compass.effects[0], 0.0)
        for k in range(len(compass.directions)):
            direction, effects = compass.directions[k], compass.effects[k]
            low = -_WIDTH * uniform(random)
            high, slope, bend = low + _WIDTH, 0.0, 0.0
            for i in range(len(u)):
                if direction[i] > 0:
                    low = max(low, -max(u[i], 0.0) / direction[i])
                elif direction[i] < 0:
                    high = min(high, -max(u[i], 0.0) / direction[i])
                slope += (u[i] - 1 / len(u)) * direction[i]
                bend += direction[i] * direction[i] / 2
            level, misses = height + log(1 - uniform(random)), 0
            while misses < self.attempts:
                x = low + (high - low) * uniform(random)
                found = _log_likelihood(self, effects, x)
                if found - self.precision * x * (slope + x * bend) >= level:
                    add_multiple(x, direction, u)
                    add_multiple(x, effects, self.masses)
                    height = found
                    break
                low, high, misses = (x if x < 0 else low), (high if x < 0 else x), misses + 1
            ran_out |= misses == self.attempts
        return ran_out


@kernel
def _log_likelihood(posterior: Posterior, effects: Numbers, x: float) -> float:
    """The density's first term, at x along a direction."""
    starts, counts, gaussian, exact = posterior.views.starts, posterior.counts, 0.0, 0.0
    for view in posterior.telling:
        plays = posterior.plays[view]
        for f in range(starts[view], starts[view + 1] if plays else 0):
            expected = plays * (posterior.masses[f] + x * effects[f])
            if counts[f]:
                exact += counts[f] * log(max(expected, _TINY) / counts[f])
            if posterior.log_rejection:
                gaussian -= (counts[f] - expected) ** 2 / (2 * plays)
    return min(gaussian, exact - posterior.log_rejection)


@kernel
def _add_term(slope: float, bend: float, row: Numbers, factor: Numbers) -> None:
    """Add a function of <row, x> to the gradient, and to the upper triangle of the curvature."""
    last = len(factor)
    for i in range(last):
        if row[i]:
            add_multiple(bend * row[i], row[i:last], factor[i, i:last])
            factor[i, last] += slope * row[i]


@kernel
def _differentiate(posterior: Posterior) -> None:
    """Write the gradient and the curvature at `mode`, as functions of x = u[:-1]."""
    views, masses, compass = posterior.views, posterior.masses, posterior.compass
    mode, factor, row, last = compass.mode, compass.factor, compass.row, len(compass.factor)
    posterior.weigh(mode, masses)
    for i in range(last):
        fill(factor[i], 0.0)
        factor[i, i] = 1 / mode[i] ** 2 + posterior.precision
        factor[i, last] = 1 / mode[i] - posterior.precision * (mode[i] - mode[last])
    fill(row, -1.0)
    _add_term(1 / mode[last], 1 / mode[last] ** 2 + posterior.precision, row, factor)
    for view in posterior.telling:
        signals, plays = views.signals[view], posterior.plays[view]
        for f in range(views.starts[view], views.starts[view + 1] if plays else 0):
            for i in range(last):
                row[i] = 1.0 * (signals[i] == f) - 1.0 * (signals[last] == f)
            slope, bend = posterior.counts[f] / masses[f], posterior.counts[f] / masses[f] ** 2
            if posterior.log_rejection == -math.inf:
                slope, bend = posterior.counts[f] - plays * masses[f], plays
            if bend:
                _add_term(slope, bend, row, factor)


@kernel
def _factorise(factor: Numbers) -> None:
    """Cholesky's method in place, which also multiplies the last column by the inverse of U'."""
    for i in range(len(factor)):
        scale(factor[i, i:], 1 / math.sqrt(max(factor[i, i], 1.0)))  # the ln u_i alone make each pivot at least 1
        factor[i, i] = max(factor[i, i], 1.0)
        for j in range(i + 1, len(factor)):
            add_multiple(-factor[i, j], factor[i, j:], factor[j, j:])


@kernel
def _solve_upwards(factor: Numbers, length: int, x: Numbers) -> None:
    """Multiply x, which is 0 from `length` on, by U^-1. Its last entry then makes it sum to 0."""
    for i in range(length - 1, -1, -1):
        known = dot(factor[i, i + 1 : length], x[i + 1 : length]) if i + 1 < length else 0.0
        x[i] = (x[i] - known) / factor[i, i]
    x[len(factor)] = -total(x[:length])


@kernel
def _find_directions(posterior: Posterior) -> None:
    compass = posterior.compass
    factor, step, last = compass.factor, compass.row, len(compass.factor)
    for _ in range(_MOST_STEPS):
        _differentiate(posterior)
        _factorise(factor)
        for i in range(last):
            step[i] = factor[i, last]
        decrement = math.sqrt(dot(step[:last], step[:last]))
        if not decrement >= _SETTLED:
            break
        _solve_upwards(factor, last, step)
        add_multiple(1 / (1 + decrement), step, compass.mode)  # damped so, it cannot leave the simplex
    for k in range(last):
        fill(compass.directions[k], 0.0)
        compass.directions[k, k] = 1.0
        _solve_upwards(factor, k + 1, compass.directions[k])
        posterior.weigh(compass.directions[k], compass.effects[k])
    copy(posterior.plays, compass.plays)
    compass.rest[0] = len(step) // 8


def prior(symbols: Codes, rejection: float = 1.0, precision: float = 0.0, attempts: int = 200) -> Posterior:
    """The Posterior before any symbol is seen. By default it is flat."""
    views, outcomes = views_of(symbols), symbols.shape[1]
    count, signals, free = len(views.signals), views.starts[-1], outcomes - 1
    mode, scratch = per_run(np.full(outcomes, 1 / outcomes)), (zeros(free, outcomes), zeros(outcomes))
    compass = Compass(zeros(free, outcomes), zeros(free, signals), mode, zeros(count), zeros(1), *scratch)
    settings = math.log(rejection) if rejection else -math.inf, precision, attempts
    slots = zeros(signals), zeros(count), zeros(outcomes), zeros(signals)
    return Posterior(*settings, views, views.telling(), *slots, compass)
