"""Whether a table's entries are win rates or payoffs, and so how Elo and alpha-rank read them.

A row's advantage is half of its entry minus the opposite one, and its chance of winning is 1/2 + advantage / whole.
For win rates the whole is a sure win, which makes that chance Elo's expected score: the wins and half the draws,
however many those are. For payoffs it is the table's range.
"""

from typing import NamedTuple

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.results.wording import number

ENTRIES = ("win_rates", "payoffs")
_SLACK = 0.1  # how far from 100 two percentages may add up, and still be known for such without their signs
_LARGEST_POINTS = 10  # a table with nothing larger holds no percentages
_ROUNDING = 1e-9


class Reading(NamedTuple):
    note: str
    whole: float = 1.0
    unit: float = 1.0  # what alpha-rank's intensity is for
    even: float = 0.0  # the advantage at which the chances are even


def _lies_within(table: Numbers, most: float) -> bool:
    return bool(table.min() >= -_ROUNDING * most and table.max() <= (1 + _ROUNDING) * most)


def _usual_sum(table: Numbers) -> float:
    return float(np.median((table + table.T)[np.triu_indices(len(table), min(1, len(table) - 1))]))


def are_win_rates(table: Numbers) -> bool:
    """For a tournament's table, whose opposite entries add up exactly if its game is constant-sum."""
    sums = table + table.T
    is_constant_sum = np.ptp(sums) <= _ROUNDING * np.abs(table).max()
    return is_constant_sum and (_lies_within(table, 1) or (_lies_within(table, 100) and np.allclose(sums, 100)))


def are_win_rates_by_seat(first: Numbers, second: Numbers) -> bool:
    return np.allclose(first, -second) and _lies_within(first, 1)


def _guessed(table: Numbers) -> str:
    if _lies_within(table, 1):
        return "win_rates"
    if not _lies_within(table, 100) or table.max() <= _LARGEST_POINTS:
        return "payoffs"
    if abs(_usual_sum(table) / 100 - 1) <= _SLACK:
        return "win_rates"
    raise ValueError(
        f"opposite entries add up to about {number(_usual_sum(table))}, so they may be percentages of wins, with the "
        "rest drawn, or payoffs, and Elo and alpha-rank depend on which. Pass entries='win_rates' or entries='payoffs'"
    )


def _as_payoffs(whole: float, even: float = 0.0) -> Reading:
    note = f"Read as payoffs: Elo takes an advantage of {number(whole / 2)} for a sure win."
    return Reading(note, whole or 1.0, even=even)


def reading_of(table: Numbers, entries: str | None) -> Reading:
    if (entries or _guessed(table)) == "payoffs":
        return _as_payoffs(float(np.ptp(table)))
    if not _lies_within(table, 100):
        raise ValueError(f"win rates lie from 0 to 1 or to 100, and these from {table.min():g} to {table.max():g}")
    whole = 1 if _lies_within(table, 1) else 100
    note, total = f"Read as win rates out of {whole}", _usual_sum(table) / whole
    if total < 0.995:
        note += f", with about {1 - total:.0%} draws, which Elo counts as half a win"
    elif total > 1.005:
        note += f", though opposite entries add up to about {total:.0%}"
    return Reading(f"{note}.", whole, whole)


def reading_by_seat(first: Numbers, second: Numbers) -> Reading:
    """From each seat's payoffs, indexed by [the first's agent, the second's]."""
    if are_win_rates_by_seat(first, second):
        return Reading("Read as seat 0's win rates out of 1.", even=0.5)
    return _as_payoffs(float(np.ptp(first) + np.ptp(second)), float(((first - second) / 2).mean()))
