"""The data frame that ratings come in, which can also put them in a report."""

from os import PathLike
from typing import Any

import pandas as pd

from fair_envs.results.ratings import RATINGS, RatingsExhibit


class _Plots(pd.plotting.PlotAccessor):
    def __init__(self, data: "Ratings") -> None:
        super().__init__(data)
        self._ratings = data

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        is_ours = not arguments and options.keys() <= {"ax"} and self._ratings.has_every_rating()
        if is_ours and not hasattr(options.get("ax"), "plot"):
            return self._ratings.exhibit().plot(options.get("ax"))
        return super().__call__(*arguments, **options)


class Ratings(pd.DataFrame):
    """A data frame with a row for each agent. `attrs["reading"]` says how the table behind it was read.

    Without arguments, `plot`, `to_latex` and `to_markdown` lay the ratings out for a report, the best mean first. With
    arguments they are pandas' own, but that LaTeX is escaped. `plot(ax=...)` takes five axes.
    """

    plot = property(_Plots)

    @property
    def _constructor(self) -> type["Ratings"]:
        return Ratings

    def has_every_rating(self) -> bool:
        return len(self) > 0 and set(RATINGS) <= set(self.columns)

    def exhibit(self) -> RatingsExhibit:
        """The ratings as the command prints them."""
        if not self.has_every_rating():
            raise ValueError(f"this needs an agent and the columns {', '.join(RATINGS)}; use pandas' own writers")
        return RatingsExhibit(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the table as .csv, .tex or .md, or the figure as .png, .pdf or .svg."""
        self.exhibit().save(path)

    def to_latex(self, *arguments: Any, **options: Any) -> Any:
        if not arguments and not options and self.has_every_rating():
            return self.exhibit().to_latex()
        return super().to_latex(*arguments, **{"escape": True} | options)

    def to_markdown(self, *arguments: Any, **options: Any) -> Any:
        if not arguments and not options and self.has_every_rating():
            return self.exhibit().to_markdown()
        return super().to_markdown(*arguments, **options)

    def __repr__(self) -> str:
        note = self.attrs.get("reading") if "elo" in self.columns else None
        return "\n".join(filter(None, [super().__repr__(), note]))
