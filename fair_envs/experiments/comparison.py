"""What an experiment measured."""

import copy
import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.kit.agent import Bound
from fair_envs.report import scorecard
from fair_envs.report.scorecard import Score
from fair_envs.results.statistics import Estimate, fitted_exponent
from fair_envs.storage import folder, long_table
from fair_envs.storage.cell import Cell
from fair_envs.storage.store import Store

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_PRINTED_TABLES = 20


class Curve(NamedTuple):
    """One metric of one cell: `values` is shaped (runs, checkpoints), and `rounds` are the checkpoints."""

    rounds: Any
    values: Numbers
    bound: Bound | None
    seconds: float


class Comparison:
    """An experiment's cells. Printing it ranks the agents.

    Methods that take `**where` look only at the cells that match: `game=`, `agent=`, `opponent=`, `horizon=` or
    a swept option, each with a value or a list of them. Their `metric` defaults to the one that a cell is scored by.

    Attributes:
        cells: Every cell, with those that are unsupported or failed.
        options: The swept options' columns.
        played: How many runs were played just now, and not found stored.
    """

    def __init__(self, record: folder.Record, store: Store, played: int = 0) -> None:
        self.record, self.cells, self.played, self._store = record, record.cells, played, store
        self.options = long_table.option_columns(self.cells)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Comparison":
        """The last experiment run in a folder, or an earlier one, given its file in the folder's `history`."""
        record, place = folder.read_record(Path(path))
        return cls(record, Store(place, {cell.key for cell in record.cells}))

    @property
    def failures(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.status == "failed"]

    def identity(self, cell: Cell) -> dict[str, Any]:
        """The columns that tell a cell from the others."""
        return long_table.identity(cell, self.options)

    def select(self, **where: Any) -> "Comparison":
        """The cells that match. A game, an agent or an opponent is named with or without its swept options."""
        chosen = self.among(self.cells)
        for column, wanted in where.items():
            checks.one_of("column", column, self.identity(self.cells[0]))
            known = [self._answers_to(cell, column) for cell in chosen.cells]
            allowed = list(wanted) if isinstance(wanted, list | tuple) else [wanted]
            for value in allowed:
                checks.one_of(column, value, dict.fromkeys(name for names in known for name in names))
            pairs = zip(chosen.cells, known, strict=True)
            chosen.cells = [cell for cell, names in pairs if any(name in allowed for name in names)]
        return chosen

    def among(self, cells: list[Cell]) -> "Comparison":
        """The comparison of just these cells."""
        part = copy.copy(self)
        part.cells = cells
        return part

    def _answers_to(self, cell: Cell, column: str) -> tuple[Any, ...]:
        side = cell.sides.get(column)
        return (side.name, side.title) if side else (self.identity(cell)[column],)

    def curve(self, cell: Cell, metric: str | None = None, seat: int = 0) -> Curve:
        """A cell's metric at every checkpoint, with the bound that is proved for it, if any."""
        if cell.status != "done":
            raise ValueError(f"{cell} has no results. It is marked {cell.status}: {cell.reason}")
        played, metric = self._store.get(cell.key, cell.runs), metric or cell.metric
        curves = list(zip(played.metrics, played.seats, strict=True))
        if (metric, seat) not in curves:
            checks.one_of("metric", metric, dict.fromkeys(played.metrics))
            raise ValueError(f"seat {seat!r} has no {metric} in {cell.description}")
        bound = played.bound if seat == 0 and played.bound and metric in played.bound.metrics else None
        return Curve(played.rounds, played.values[curves.index((metric, seat))].copy(), bound, played.seconds)

    def final(self, metric: str | None = None, seat: int = 0, **where: Any) -> Numbers:
        """Each run's value at the horizon, in the one cell that matches."""
        cells = self.select(**where).cells
        self._require_alike(cells, but=())
        return self.curve(cells[0], metric, seat).values[:, -1]

    def exponent(self, metric: str | None = None, seat: int = 0, *, x: str = "horizon", **where: Any) -> Estimate:
        """The power of `x`, the horizon or a swept option, that fits the final mean best, with its 95% interval.

        The cells that match must differ in `x` alone. It is NaN unless every mean is clearly positive.
        """
        cells = self.select(**where).cells
        self._require_alike(cells, but=(checks.one_of("x", x, ["horizon", *self.options]),))
        return self.fit(cells, metric, seat, x)

    def fit(self, cells: list[Cell], metric: str | None = None, seat: int = 0, x: str = "horizon") -> Estimate:
        """The `exponent` of these cells."""
        finals = [self.curve(cell, metric, seat).values[:, -1] for cell in cells]
        return fitted_exponent([self.identity(cell)[x] for cell in cells], finals)

    def _require_alike(self, cells: list[Cell], but: tuple[str, ...]) -> None:
        rows = [self.identity(cell) for cell in cells]
        if varied := [name for name in rows[0] if name not in but and any(row[name] != rows[0][name] for row in rows)]:
            raise ValueError(f"{len(cells):,} cells match; choose among them with {', '.join(f'{n}=' for n in varied)}")

    def series(self) -> list[list[Cell]]:
        """The finished cells, gathered into those that differ only in horizon, shortest first."""
        gathered = defaultdict(list)
        for cell in self.cells:
            if cell.status == "done":
                gathered[cell.contest, cell.agent.title].append(cell)
        return [sorted(cells, key=lambda cell: cell.horizon) for cells in gathered.values()]

    def exponents(self, metric: str | None = None, seat: int = 0) -> "pd.DataFrame":
        """The exponent in the horizon for each game, agent and opponent that has several horizons."""
        import pandas as pd

        rows = []
        for cells in (cells for cells in self.series() if len(cells) > 1):
            value, low, high = self.fit(cells, metric, seat)
            fit = {"metric": metric or cells[0].metric, "exponent": value, "low": low, "high": high}
            rows.append(self.identity(cells[0]) | fit)
        columns = ["game", "agent", "opponent", *self.options, "metric", "exponent", "low", "high"]
        return pd.DataFrame(rows, columns=columns)

    def scorecard(self, metric: str | None = None) -> "pd.DataFrame":
        """A row for each cell: its final mean, bootstrap interval, rank, proved bound, speed and status."""
        return self.frame_of(scorecard.scores(self, metric))

    def frame_of(self, scores: list[Score]) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            self.identity(cell)
            | {"runs": cell.runs, "metric": cell.metric}
            | dict(zip(("mean", "low", "high"), estimate, strict=True))
            | {"rank": rank, "tied": tied, "bound": bound, "rounds_per_second": speed}
            | {"status": cell.status, "reason": cell.reason, "description": cell.description}
            for cell, estimate, bound, speed, rank, tied in scores
        ]
        return pd.DataFrame(rows).astype({"rank": "Int64"})

    def to_frame(self) -> "pd.DataFrame":
        """The table of `results.parquet`: a row for each cell, run, checkpoint, seat and metric."""
        return pa.concat_tables(long_table.stretches(self.cells, self.options, self._store)).to_pandas()

    def plot(
        self,
        x: str | None = None,
        metric: str | None = None,
        seat: int = 0,
        ax: "Axes | None" = None,
        *,
        bound: bool = True,
        **where: Any,
    ) -> "Axes":
        """Draw each agent's mean with its 95% band and any proved bound.

        `x` is "horizon" (the default if there are several), with fitted exponents in the legend; "round", within
        the longest horizon; or a swept option, at the longest horizon.
        """
        from fair_envs.report import curves

        return curves.draw(self.select(**where), x, metric, seat, ax, bound)

    def report(self, out: str | os.PathLike[str]) -> Path:
        """Write `report.html`, the figures and the scorecard into a folder, and give the page's path."""
        from fair_envs.report import page

        return page.write(self, Path(out))

    def __repr__(self) -> str:
        columns = scorecard.headline(scorecard.scores(self))
        parts = [scorecard.as_text(column) for column in columns[:_PRINTED_TABLES]]
        if len(columns) > _PRINTED_TABLES:
            parts.append(f"... and {len(columns) - _PRINTED_TABLES:,} more tables in the scorecard")
        return "\n\n".join(parts)
