"""Ratings in print and in a figure, the best mean first."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.results.exhibit import MOST_DRAWN, Exhibit, name_rows
from fair_envs.results.statistics import Estimate
from fair_envs.results.tables import Entry, Table

RATINGS = ("mean", "worst", "nash_average", "alpha_rank", "elo")
_HEADINGS = ("mean", "worst match-up", "Nash average", "alpha-rank", "Elo")


class RatingsExhibit(Exhibit):
    """Of a data frame of ratings, indexed by agent or by seat and agent."""

    panels, panel_width = len(RATINGS), 1.9

    def __init__(self, found: Any) -> None:
        self._title, self._note = found.attrs.get("title", ""), found.attrs.get("reading", "")
        self._is_by_seat = found.index.names == ["seat", "agent"]
        found = found if "agent" in found.columns else found.rename_axis(["seat", "agent"][not self._is_by_seat :])
        found = found.reset_index(drop="agent" in found.columns).sort_values("mean", ascending=False, kind="stable")
        self._found = found.sort_values("seat", kind="stable") if self._is_by_seat else found

    def records(self) -> Any:
        return self._found

    def tables(self) -> list[Table]:
        if not self._is_by_seat:
            return [_table(self._found, self._title, [self._note] * bool(self._note))]
        seats = list(self._found.groupby("seat"))
        notes = [[self._note] * (seat == seats[-1][0] and bool(self._note)) for seat, _ in seats]
        return [
            _table(own, f"{self._title}: seat {seat}", note) for (seat, own), note in zip(seats, notes, strict=True)
        ]

    def title(self) -> str:
        cut = f"The {len(self._drawn()):,} best means of {len(self._found):,}." * (
            len(self._drawn()) < len(self._found)
        )
        return "\n".join(filter(None, [self._title, f"{self._note} {cut}".strip()]))

    def _drawn(self) -> Any:
        return self._found.groupby("seat").head(MOST_DRAWN // 2) if self._is_by_seat else self._found.head(MOST_DRAWN)

    def drawn_names(self) -> list[list[str]]:
        rows = self._drawn().itertuples()
        return [[checks.headline(row.agent) + (f" (seat {row.seat})" if self._is_by_seat else "") for row in rows]]

    def draw(self, axes: Sequence[Any]) -> None:
        from fair_envs.results.plots import COLOURS

        found, (names,) = _rounded(self._drawn()), self.drawn_names()
        for ax, rating, heading in zip(axes, RATINGS, _HEADINGS, strict=True):
            ax.plot(found[rating], range(len(found)), "o", color=COLOURS[0])
            if ends := _ends(found, rating):
                ax.hlines(range(len(found)), *ends, color=COLOURS[0], linewidth=1.2)
            ax.set_xlabel(heading + "\n95% interval" * bool(ends))
            ax.locator_params(axis="x", nbins=3)
            ax.ticklabel_format(axis="x", useOffset=False)
            ax.margins(x=0.1)
            name_rows(ax, names, ax is axes[0])


def _ends(found: Any, rating: str) -> list[Any]:
    """The columns of a rating's interval, if it has one."""
    names = [f"{rating}_low", f"{rating}_high"]
    return [found[name] for name in names] if set(names) <= set(found.columns) else []


def _rounded(found: Any) -> Any:
    """So that rounding noise shows as 0, in any units."""
    size = np.abs(found[["mean", "worst"]].to_numpy()).max() or 1
    decimals = 6 - min(0, math.floor(math.log10(size)) + 1)
    return found.round(decimals).round(dict.fromkeys(["alpha_rank", "alpha_rank_low", "alpha_rank_high"], 6))


def _table(found: Any, title: str, notes: list[str]) -> Table:
    found = _rounded(found)
    words: dict[str, Sequence[Entry]] = {}
    if "rank" in found:
        words["rank"] = [f"{rank:.0f}{'=' * int((found['rank'] == rank).sum() > 1)}" for rank in found["rank"]]
    words["agent"] = [*map(str, found["agent"])]
    figures = [
        [*map(Estimate, found[rating], *ends, strict=True)] if (ends := _ends(found, rating)) else [*found[rating]]
        for rating in RATINGS
    ]
    notes = ["Brackets hold 95% intervals."] * bool(_ends(found, "mean")) + notes
    return Table([[*words, *RATINGS]], list(zip(*words.values(), *figures, strict=True)), len(words), title, notes)
