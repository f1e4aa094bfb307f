"""What an experiment measured."""

import itertools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.experiments.fingerprint import Fingerprints
from fair_envs.games.game import Game
from fair_envs.kit.agent import Agent
from fair_envs.report import exports, scorecard
from fair_envs.report.overall import overall
from fair_envs.report.selection import SeatChoice, Selection
from fair_envs.results.metrics import METRICS
from fair_envs.results.statistics import Estimate
from fair_envs.results.tables import Table
from fair_envs.seats.naming import label
from fair_envs.storage import folder, long_table
from fair_envs.storage.cell import Cell
from fair_envs.storage.store import Store

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_PRINTED_TABLES = 20


class Comparison(Selection):
    """An experiment's cells. Printing it ranks the agents.

    Methods that take `**where` look only at the cells that match: `game=`, `agent=`, `opponent=`, `horizon=` or
    a swept option, each with a value or a list of them; a game or a player may be its name or the object. Their
    `metric` defaults to the one that a cell is scored by, and their `seat` to 0, or in self-play to each run's "worst".
    If the games' `seed` is swept, the printout, `plot`, `to_latex` and `report` are `pooled` over it.

    Attributes:
        cells: Every cell, with those that are unsupported or failed.
        options: The swept options' columns.
        played: How many runs were played just now, and not found stored.
    """

    def __init__(
        self, record: folder.Record, store: Store, played: int = 0, titles: dict[tuple[str, str], str] | None = None
    ) -> None:
        super().__init__(record, store)
        self.played, self._titles = played, titles or {}

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Comparison":
        """The last experiment run in a folder, or an earlier one, given its file in the folder's `history`."""
        record, place = folder.read_record(Path(path))
        return cls(record, Store(place, {cell.key for cell in record.cells}))

    @property
    def failures(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.status == "failed"]

    def _as_listed(self, column: str, value: Any) -> Any:
        """An object has the title under which it played. Failing that, as in a loaded comparison, it has its name."""
        is_class = isinstance(value, type) and issubclass(value, Agent)
        if column not in self.cells[0].variants or not (is_class or isinstance(value, Agent | Game)):
            return super()._as_listed(column, value)
        name = value.__name__ if is_class else str(value) if isinstance(value, Game) else label(value)
        labels = {cell.variants[column].label for cell in self.record.cells}
        has_namesake = f"{name} #2" in labels
        if is_class and name in labels and not has_namesake:  # with all the points of its sweep
            return name
        if title := self._titles.get((column, Fingerprints().of(value() if is_class else value).digest)):
            return title
        if has_namesake:
            raise ValueError(f"several {column}s are called {name}; choose one by its title, such as '{name} #2'")
        return name

    def _with_agent(self, metric: Any, where: dict[str, Any]) -> tuple[str | None, dict[str, Any]]:
        """The metric and the choice of cells, if an agent may stand in the metric's place."""
        names = {name for cell in self.cells for name in self._answers_to(cell, "agent")} - METRICS.keys()
        is_agent = metric in names if isinstance(metric, str) else metric is not None
        return (None, where | {"agent": metric}) if is_agent and "agent" not in where else (metric, where)

    def final(self, metric: Any = None, seat: SeatChoice = None, **where: Any) -> Numbers:
        """Each run's value at the horizon, in the one cell that matches. If pooled, it is shaped (games, runs).

        The first argument may be an agent in place of a metric.
        """
        metric, where = self._with_agent(metric, where)
        cells = self.select(**where).cells
        self._require_alike(cells, but=())
        finals = self.curve(cells[0], metric, seat).finals
        return finals if self._axes else finals[0]

    def exponent(self, metric: Any = None, seat: SeatChoice = None, *, x: str = "horizon", **where: Any) -> Estimate:
        """The power of `x`, the horizon or a swept option, that fits the final mean best, with its 95% interval.

        The cells that match must differ in `x` alone. It is NaN unless every mean is clearly positive.
        The first argument may be an agent in place of a metric.
        """
        metric, where = self._with_agent(metric, where)
        cells = self.select(**where).cells
        self._require_alike(cells, but=(checks.one_of("x", x, ["horizon", *self.options]),))
        return self.fit(cells, metric, seat, x)

    def _require_alike(self, cells: list[Cell], but: tuple[str, ...]) -> None:
        rows = [self.identity(cell) for cell in cells]
        if varied := [name for name in rows[0] if name not in but and any(row[name] != rows[0][name] for row in rows)]:
            hint = ", or pool the games with .pooled('seed')" * ("seed" in varied)
            choices = ", ".join(f"{name}=" for name in varied)
            raise ValueError(f"{len(cells):,} cells match; choose among them with {choices}{hint}")

    def exponents(self, metric: str | None = None, seat: SeatChoice = None) -> "pd.DataFrame":
        """The exponent in the horizon for each game, agent and opponent that has several horizons."""
        import pandas as pd

        rows = []
        for cells in (cells for cells in self.series() if len(cells) > 1):
            value, low, high = self.fit(cells, metric, seat)
            fit = {"metric": metric or cells[0].metric, "exponent": value, "low": low, "high": high}
            rows.append(self.identity(cells[0]) | fit)
        columns = ["game", "agent", "opponent", *self.options, "metric", "exponent", "low", "high"]
        return pd.DataFrame(rows, columns=columns)

    def scorecard(self, metric: str | None = None, seat: SeatChoice = None) -> "pd.DataFrame":
        """A row for each cell: its final mean, interval, median, tail, rank, proved bound, speed and status."""
        return scorecard.frame_of(self, scorecard.scores(self, metric, seat))

    def to_latex(self, metric: str | None = None, seat: SeatChoice = None, **where: Any) -> str:
        """The agents by the games, with any exponents, as tabulars for the package booktabs.

        They show the longest horizon, or each one that `horizon=` lists, which may be "all".
        """
        shows_each = "horizon" in where
        if isinstance(where.get("horizon"), str) and where["horizon"] == "all":
            del where["horizon"]
        pool = self.select(**where).over_seeds()
        columns = list(scorecard.columns(pool, metric, seat, shows_each))
        return exports.as_latex(columns, scorecard.growth(pool, seat))

    def to_frame(self) -> "pd.DataFrame":
        """The table of `results.parquet`: a row for each cell, run, checkpoint, seat and metric. It is never pooled."""
        options = long_table.option_columns(self.record.cells)
        return pa.concat_tables(long_table.stretches(self.played_cells(), options, self._store)).to_pandas()

    def plot(
        self,
        x: str | None = None,
        metric: str | None = None,
        seat: SeatChoice = None,
        ax: "Axes | None" = None,
        *,
        bound: bool = True,
        **where: Any,
    ) -> "Axes":
        """Draw each agent's mean with its 95% band and any proved bound.

        `x` is "horizon" (the default if there are several), with fitted exponents in the legend; "round", within
        the longest horizon; or a swept option, at the longest horizon. Keywords that name no column are Matplotlib's.
        """
        from matplotlib.lines import Line2D

        from fair_envs.report import curves

        columns = self.identity(self.cells[0])
        style = {key: where.pop(key) for key in list(where) if key not in columns and hasattr(Line2D, f"set_{key}")}
        chosen = self.select(**where)
        is_by_seed = self.options.get(x or "") == ("game", "seed")
        return curves.draw(chosen if is_by_seed else chosen.over_seeds(), x, metric, seat, ax, bound, **style)

    def report(self, out: str | os.PathLike[str]) -> Path:
        """Write `report.html`, the figures and the scorecard into a folder, and give the page's path."""
        from fair_envs.report import page

        return page.write(self.over_seeds(), Path(out))

    def _tables(self) -> list[Table]:
        pool = self.over_seeds()
        tables = list(itertools.islice(scorecard.rankings(pool), _PRINTED_TABLES))
        if more := len(scorecard.headline(pool.cells)) - len(tables):
            tables.append(Table([], [], notes=[f"... and {more:,} more tables in the scorecard"]))
        return tables + [family.table for family in overall(pool)]

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self._tables())
