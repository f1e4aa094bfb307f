"""Some cells of an experiment and their numbers, which the scorecard and the figures read."""

import copy
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.kit.agent import Bound
from fair_envs.report import pooling
from fair_envs.results import metrics
from fair_envs.results.measures import holding_for
from fair_envs.results.result import nearest_round
from fair_envs.results.statistics import Estimate, clustered, fitted_exponent
from fair_envs.storage import long_table
from fair_envs.storage.cell import SELF, Cell, clusters
from fair_envs.storage.folder import Record
from fair_envs.storage.store import Store

#: A seat's number; each run's "worst", "mean" or "best"; or None for the one that a cell is scored by.
SeatChoice = int | str | None


class Curve(NamedTuple):
    """One metric of one cell: `values` is shaped (runs, checkpoints), and `rounds` are the checkpoints.

    A pooled cell has the runs of each of its `games` in turn, and `clusters` says which of those may share payoffs.
    """

    rounds: Any
    values: Numbers
    bound: Bound | None
    seconds: float
    games: int = 1
    clusters: Sequence[Hashable] = ()

    @property
    def independent(self) -> Curve:
        """The curve that intervals and tests take, in which each cluster is one game."""
        if self.games == 1:
            return self
        values = clustered(self.values.reshape(self.games, -1, len(self.rounds)), self.clusters)
        return Curve(self.rounds, values.reshape(-1, len(self.rounds)), self.bound, self.seconds, len(values))

    @property
    def finals(self) -> Numbers:
        """The values at the horizon, shaped (games, runs)."""
        return self.values[:, -1].reshape(self.games, -1).copy()


class Selection:
    """The part of a `Comparison` that finds cells and reads them.

    Attributes:
        rivals: If set, the wider list of cells among which these are ranked.
    """

    def __init__(self, record: Record, store: Store) -> None:
        self.record, self.cells, self._store = record, record.cells, store
        self.options = long_table.option_columns(self.cells)
        self.rivals: list[Cell] | None = None
        self.benchmark: dict[str, Any] = record.benchmark or {}
        self._members: dict[str, list[Cell]] = {}
        self._axes: list[pooling.Axis] = []

    def identity(self, cell: Cell) -> dict[str, Any]:
        """The columns that tell a cell from the others."""
        return long_table.identity(cell, self.options)

    def select(self, **where: Any) -> Self:
        """The cells that match. A game, an agent or an opponent is named with or without its swept options."""
        cells = self.cells
        for column, wanted in where.items():
            checks.one_of("column", column, self.identity(self.cells[0]))
            known = [self._answers_to(cell, column) for cell in cells]
            values = wanted if isinstance(wanted, list | tuple | range | np.ndarray) else [wanted]
            present = dict.fromkeys(name for names in known for name in names)
            allowed = dict.fromkeys(self._as_listed(column, value) for value in values)
            if not allowed:
                raise ValueError(f"{column} lists no values")
            for value in allowed:
                if value not in present:
                    raise checks.unknown(column, value, present)
            cells = [cell for cell, names in zip(cells, known, strict=True) if any(name in allowed for name in names)]
        return self.among(cells, self.rivals)

    def _as_listed(self, column: str, value: Any) -> Any:
        """What the column holds for a value that the user gives."""
        return nearest_round(value) if column == "horizon" else value

    def among(self, cells: list[Cell], rivals: list[Cell] | None = None) -> Self:
        """Just these cells, ranked among themselves or among `rivals`."""
        part = copy.copy(self)
        part.cells, part.rivals = cells, rivals
        return part

    def _answers_to(self, cell: Cell, column: str) -> tuple[Any, ...]:
        variant = cell.variants.get(column)
        return (variant.name, variant.title) if variant else (self.identity(cell)[column],)

    def pooled(self, *columns: str) -> Self:
        """The comparison in which games that differ only in these columns are one task.

        Intervals then cover the variation between games too, and tests pair the agents by game. Cells of one game or
        one seed count there as one. A column is a swept option of the games or the opponents, by default "seed"; or
        "game" or "opponent", for all of them.
        """
        axes: dict[str, pooling.Axis] = {"game": ("game", None), "opponent": ("opponent", None)}
        axes |= {column: option for column, option in self.options.items() if option[0] != "agent"}
        chosen = [axes[checks.one_of("column to pool over:", column, axes)] for column in columns or ["seed"]]
        earlier = [axis for axis in self._axes if axis not in chosen]
        found = pooling.pools(self.played_cells(), earlier + chosen)
        pool = self.among([cell for cell, _ in found])
        pool._members, pool._axes = {cell.key: members for cell, members in found}, earlier + chosen
        left = set(long_table.option_columns(pool.cells).values())
        pool.options = {column: option for column, option in self.options.items() if option in left}
        return pool

    def over_seeds(self) -> Self:
        """Pooled over the games' `seed` if several are swept, as printouts, plots and the report are."""
        if len({cell.game.swept["seed"] for cell in self.cells if "seed" in cell.game.swept}) < 2:
            return self
        return self.pooled(next(column for column, option in self.options.items() if option == ("game", "seed")))

    def members(self, cell: Cell) -> list[Cell]:
        """The cells that were played for this one: those of its pool, or itself."""
        return self._members.get(cell.key, [cell])

    def played_cells(self) -> list[Cell]:
        """The members of all the cells, in the experiment's order."""
        if not self._axes:
            return self.cells
        held = {id(member) for cell in self.cells for member in self.members(cell)}
        return [cell for cell in self.record.cells if id(cell) in held]

    def seat_of(self, cell: Cell, seat: SeatChoice = None, metric: str | None = None) -> int | str:
        """The seat that is meant. By default 0, or in self-play each run's worst."""
        is_self_play = self.members(cell)[0].opponent.title == SELF
        return metrics.ranked_seat(metric or cell.metric, is_self_play) if seat is None else seat

    def measure(self, cell: Cell, metric: str | None = None, seat: SeatChoice = None) -> str:
        """What the cell's numbers are, in print."""
        name = cell.measure if metric in (None, cell.metric) else metrics.spoken(str(metric))
        return metrics.with_seat(name, metric or cell.metric, self.seat_of(cell, seat, metric))

    def curve(self, cell: Cell, metric: str | None = None, seat: SeatChoice = None) -> Curve:
        """A cell's metric at every checkpoint, with the bound that is proved for it, if any."""
        if cell.status != "done":
            raise ValueError(f"{cell} has no results. It is marked {cell.status}: {cell.reason}")
        metric, seat = metric or cell.metric, self.seat_of(cell, seat, metric)
        members = self.members(cell)
        parts = [self._played(member, cell.runs, metric, seat) for member in members]
        if len(parts) == 1:
            return parts[0]._replace(values=parts[0].values.copy())
        bounds = [part.bound for part in parts if part.bound]
        bound = None
        if len(bounds) == len(parts):  # the mean of the games' bounds bounds the mean over games
            bound = bounds[0]._replace(values=np.mean([each.values for each in bounds], axis=0))
        values = np.concatenate([part.values for part in parts])
        return Curve(parts[0].rounds, values, bound, sum(part.seconds for part in parts), len(parts), clusters(members))

    def _played(self, cell: Cell, runs: int, metric: str, seat: int | str) -> Curve:
        played = self._store.get(cell.key, runs, metric)
        if isinstance(seat, str):
            values = metrics.over_seats(np.moveaxis(played.values, 0, -1), metric, seat)
        elif seat in played.seats:
            values = played.values[played.seats.index(seat)]
        else:
            raise ValueError(f"seat {seat!r} has no {metric} in {cell.description}")
        is_covered = seat == 0 or (isinstance(seat, str) and cell.opponent.title == SELF)
        is_bounded = is_covered and played.bound and metric in played.bound.metrics
        return Curve(played.rounds, values, holding_for(played.bound, seat) if is_bounded else None, played.seconds)

    def fit(
        self, cells: list[Cell], metric: str | None = None, seat: SeatChoice = None, x: str = "horizon"
    ) -> Estimate:
        """The `exponent` of these cells."""
        curves = [self.curve(cell, metrics.averageable(metric or cell.metric), seat).independent for cell in cells]
        return fitted_exponent([self.identity(cell)[x] for cell in cells], [curve.finals for curve in curves])

    def series(self) -> list[list[Cell]]:
        """The finished cells, gathered into those that differ only in horizon, shortest first."""
        gathered = defaultdict(list)
        for cell in self.cells:
            if cell.status == "done":
                gathered[cell.contest, cell.agent.title].append(cell)
        return [sorted(cells, key=lambda cell: cell.horizon) for cells in gathered.values()]
