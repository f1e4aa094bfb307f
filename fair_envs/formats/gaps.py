"""Filling the gaps in a payoff matrix, or saying what would. No filler may contradict the opposite cells."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fair_envs.formats.match_ups import column_order
from fair_envs.formats.sheet import FILL_GAPS, Fillers
from fair_envs.formats.text import Numbers

_USUAL_SUMS = (0, 1, 100)
_SLACK = 0.05  # the share of the constant by which measured cells may miss it on average


class Gaps:
    """The NaNs in `payoffs`, which are filled in place: first by `fill_from_opposites`, then by `fill_rest`.

    The `names` of either side may be empty texts. `are_blank` marks the NaNs that do not stand for a bad cell.
    """

    def __init__(self, payoffs: Numbers, names: list[list[str]], fillers: Fillers, are_blank: Any = None) -> None:
        self._payoffs, self._names, self._fillers = payoffs, names, fillers
        self._is_labelled = all(map(any, names))
        self.are_blank = np.isnan(payoffs) if are_blank is None else are_blank
        order = column_order(payoffs.shape, names)
        self._is_paired, self._is_match_up = order is not None, order is not None and self._is_labelled
        self._order = order or column_order(payoffs.shape, [[], []])  # the columns' names may be short forms
        square = np.empty((0, 0)) if self._order is None else payoffs[:, self._order]
        if self._is_paired and np.isnan(square.diagonal()).all():  # whatever marks it, such as "mirror"
            self.are_blank[np.arange(len(square)), self._order] = True
        pairs = np.triu(np.isfinite(square + square.T), 1)
        self._known, self._sums = square[np.isfinite(square)], (square + square.T)[pairs]
        self._differences = (square - square.T)[pairs]

    def fill_from_opposites(self) -> None:
        """Use `constant_sum`. Without it, fill only an empty diagonal, and only if the rest leaves no doubt."""
        constant = self._fillers.constant_sum
        if constant is not None and not self._is_paired:
            raise ValueError("constant_sum needs the same actions in the rows and the columns, under the same names")
        if self._order is None:
            return
        square = self._payoffs[:, self._order]
        if constant is not None:
            self._check(constant)
            filled = np.where(np.eye(len(square), dtype=bool), constant / 2, constant - square.T)
            self._payoffs[:, self._order] = np.where(self.are_blank[:, self._order], filled, square)
        elif np.isnan(square.diagonal()).all() and self._is_constant_sum() and self._is_exact():
            self._payoffs[np.arange(len(square)), self._order] = float(f"{np.median(self._sums):.12g}") / 2

    def fill_rest(self, place: Callable[[int, int], str] = lambda row, column: "") -> None:
        """Use `missing`, or raise. `place` says where a cell is in its file."""
        gaps, missing = np.isnan(self._payoffs), self._fillers.missing
        if not gaps.any():
            return
        if missing is not None and self._suits(missing, gaps):
            self._payoffs[gaps] = missing
            return
        shown, advice = self._advice(gaps)
        row, column = np.argwhere(shown)[0].tolist()
        pair = f"{self._names[0][row]!r} against {self._names[1][column]!r}" if self._is_labelled else "it"
        count = f" (the first of {shown.sum():,} such gaps)" * int(shown.sum() > 1)
        refusal = "" if missing is None else f", and missing={self._spelled(missing)} would misstate it"
        raise ValueError(f"{place(row, column)}{pair} has no payoff{count}{refusal}. {advice}")

    def _is_constant_sum(self) -> bool:
        """Whether opposite cells add up to a constant, but for sampling noise. Two pairs prove little."""
        if self._fillers.constant_sum is not None:
            return True
        if len(self._sums) > 2:
            return bool(self._sums.std() <= np.sqrt(np.mean(self._differences**2)) / 2)
        return len(self._sums) > 0 and self._is_exact() and (len(self._sums) > 1 or self._constant() in _USUAL_SUMS)

    def _is_exact(self) -> bool:
        """Whether the sums differ only by rounding in the last digit."""
        known = self._known
        digit = next((10.0**-places for places in range(9) if np.allclose(known, known.round(places), 0, 1e-12)), 1e-9)
        return np.allclose(self._sums, np.median(self._sums), 1e-9, min(1.001 * digit, np.ptp(known) / 20))

    def _constant(self) -> float:
        return self._seeming_constant() if self._fillers.constant_sum is None else self._fillers.constant_sum

    def _seeming_constant(self) -> float:
        """What opposite cells seem to add up to. With no pair to go by, the size of the entries tells."""
        if not len(self._sums):
            return 0 if self._known.min(initial=0) < 0 else 1 if self._known.max(initial=0) <= 1 else 100
        median = float(np.median(self._sums))
        return next((usual for usual in _USUAL_SUMS if self._is_near(usual, median)), float(f"{median:.6g}"))

    def _is_near(self, sums: Any, constant: float) -> bool:
        noise = 3 * self._sums.std() / np.sqrt(len(self._sums)) if len(self._sums) else 0
        return np.allclose(sums, constant, 0, noise + _SLACK * max(abs(constant), np.abs(self._known).max(initial=0)))

    def _check(self, constant: float) -> None:
        seen = self._seeming_constant()
        if len(self._sums) and not self._is_near(constant, seen):
            problem = f"opposite cells add up to about {self._spelled(seen)}"
        elif not len(self._sums) and {constant, seen} == {1, 100}:
            problem = f"the entries look like shares of {self._spelled(seen)}"
        else:
            return
        raise ValueError(f"constant_sum is {self._spelled(constant)}, but {problem}")

    def _has_opposites(self, gaps: Any) -> Any:
        """For each cell, whether it is a gap whose opposite cell would tell its payoff."""
        found = np.zeros_like(gaps)
        if self._is_constant_sum() or (self._order and not len(self._sums) and (self._is_match_up or len(gaps) > 2)):
            found[:, self._order] = gaps[:, self._order] & ~gaps[:, self._order].T
        return found

    def _suits(self, missing: float, gaps: Any) -> bool:
        if missing == 0 and not self._is_match_up:  # a sparse matrix
            return True
        if not self._is_constant_sum():
            return not self._has_opposites(gaps).any()
        square = np.where(gaps, missing, self._payoffs)[:, self._order]
        sums, constant = square + square.T, self._constant()
        agrees = np.allclose(sums[self._has_opposites(gaps)[:, self._order]], constant, 1e-9, 1e-12)
        return agrees and self._is_near(sums[gaps[:, self._order]], constant)

    def _advice(self, gaps: Any) -> tuple[Any, str]:
        """The gaps to speak of, and what fills them."""
        opposed, constant = self._has_opposites(gaps), self._constant()
        use_opposites = f"pass constant_sum={self._spelled(constant)}"
        use_opposites = "name the columns as the rows and " * (not self._is_paired) + use_opposites
        if opposed.any():
            return opposed, f"If opposite cells add up to a constant, as win rates do, {use_opposites}"
        if not self._is_constant_sum():
            return gaps, FILL_GAPS
        unmet, half = gaps.copy(), self._spelled(constant / 2)
        unmet[np.arange(len(gaps)), self._order] = False
        if unmet.any():
            return unmet, f"Its opposite cell is empty too. To count such pairs as even, pass missing={half}"
        low, high = self._spelled(self._sums.min()), self._spelled(self._sums.max())
        reason = "Only part of the diagonal is empty"
        if not self._is_exact():
            reason = f"Opposite cells add up to between {low} and {high}, so the diagonal does not follow from them"
        return gaps, f"{reason}. To put {half} there, {use_opposites}"

    def _spelled(self, value: float) -> str:
        return f"{100 * value:g}%" if self._fillers.are_percentages else f"{value:g}"
