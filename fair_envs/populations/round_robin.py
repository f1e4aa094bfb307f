"""A tournament: every pair of agents in both seatings, played as one experiment."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from fair_envs.engine.numerics import Numbers
from fair_envs.experiments.spec import labelled
from fair_envs.games.game import Game
from fair_envs.games.loading import load_game
from fair_envs.populations.entries import are_win_rates, are_win_rates_by_seat
from fair_envs.populations.rating import INTENSITY, POPULATION, Method, rated_by_seat, rated_together, refuse_gaps
from fair_envs.results.tables import Table
from fair_envs.results.wording import number
from fair_envs.seats.admission import CannotPlayError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from fair_envs.experiments import Comparison
    from fair_envs.populations.frame import Ratings

_METRIC = "mean_payoff"


def tournament(
    game: Any,
    agents: Any,
    rounds: float = 1000,
    runs: int = 32,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    **how: Any,
) -> "Tournament":
    """Play every agent against every other and itself, in both seatings of a game of two seats.

    Args:
        agents: A list as for `compare`, or a dict from the names that you give them to agents.
        out: A folder for the results and the report. What it already holds is not played again.
        **how: `jobs`, `scheduler`, `timeout`, `report` and `progress`, as for `compare`.
    """
    from fair_envs.experiments import compare  # so that `ratings` starts without it

    game = load_game(game)
    if len(game.shape) != 2:
        raise ValueError(f"a tournament needs a game of two seats, and {game} has {len(game.shape)}")
    if np.ndim(rounds):
        raise ValueError(f"a tournament has one horizon, so rounds must be a number, not {rounds!r}")
    if isinstance(agents, Mapping):
        agents = labelled(agents)
    elif not isinstance(agents, list | tuple):
        raise TypeError(f"a tournament takes a list of agents, or a dict of them by name, not {agents!r}")
    checkpoints = None if out else [rounds]  # only the report draws curves
    played = compare(game, agents, agents, rounds, runs, seed, out, metric=_METRIC, checkpoints=checkpoints, **how)
    return Tournament(game, played)


def _offset_if_symmetric(game: Any) -> float | None:
    """What puts seat 1's payoffs on seat 0's footing, or None if the seats differ by more than that."""
    if game.shape[0] != game.shape[1] or game.family not in ("fair_zero_sum", "full_information"):
        return None
    if game.family == "fair_zero_sum" and not np.array_equal(*(game.floor_of(seat).least for seat in range(2))):
        return None
    first, second = (game.payoffs, -game.payoffs) if game.family == "fair_zero_sum" else game.payoffs
    return float((first - second.T).mean()) if np.ptp(first - second.T) <= 1e-12 * np.ptp(first) else None


class Tournament:
    """What `tournament` measured. Printing it rates the agents.

    Attributes:
        comparison: The experiment behind it, with every other metric.
        names: The agents that can take seat 0, and those that can take seat 1.
        is_symmetric: Whether the seats are alike, so that both seatings of a pair are averaged.
    """

    def __init__(self, game: Game, comparison: "Comparison") -> None:
        self.game, self.comparison = game, comparison
        listed = dict.fromkeys(cell.opponent.title for cell in comparison.cells)
        cells = [cell for cell in comparison.cells if cell.agent.title in listed and cell.status != "unsupported"]
        seated = {cell.agent.title for cell in cells}, {cell.opponent.title for cell in cells}
        for name in listed.keys() - seated[0] - seated[1]:
            reason = next(c.reason for c in comparison.cells if c.agent.title == c.opponent.title == name)
            raise CannotPlayError(f"{name} can take no seat of {game} in this tournament: {reason}", reason)
        self.names = [[name for name in listed if name in own] for own in seated]
        rows, columns = ({name: index for index, name in enumerate(own)} for own in self.names)
        self._runs: Numbers = np.full((cells[0].runs, 2, len(rows), len(columns)), np.nan)
        for cell in (cell for cell in cells if cell.status == "done"):
            finals = [comparison.curve(cell, _METRIC, seat).values[:, -1] for seat in range(2)]
            self._runs[..., rows[cell.agent.title], columns[cell.opponent.title]] = np.transpose(finals)
        self._offset = _offset_if_symmetric(game) if self.names[0] == self.names[1] else None
        self.is_symmetric = self._offset is not None

    def _both_seatings(self) -> Numbers:
        return (self._runs[:, 0] + self._runs[:, 1].swapaxes(1, 2) + (self._offset or 0.0)) / 2

    @property
    def payoffs(self) -> "pd.DataFrame":
        """The row's mean payoff a round against the column. Unless the game is symmetric, the row is in seat 0."""
        frame = self._frame(self._both_seatings(), self.names) if self.is_symmetric else self.payoffs_in(0)
        if self._entries() == "payoffs":
            frame.attrs["entries"] = "payoffs"  # so that `ratings` need not guess
        return frame

    def _entries(self) -> str:
        if self.is_symmetric:
            return "win_rates" if are_win_rates(self._both_seatings().mean(axis=0)) else "payoffs"
        return "win_rates" if are_win_rates_by_seat(*self._runs.mean(axis=0)) else "payoffs"

    def payoffs_in(self, seat: int) -> "pd.DataFrame":
        """The mean payoff a round of the row, in this seat, against the column in the other."""
        if seat not in (0, 1):
            raise ValueError(f"seat must be 0 or 1, not {seat!r}")
        runs = self._runs[:, seat]
        return self._frame(runs.swapaxes(1, 2), self.names[::-1]) if seat else self._frame(runs, self.names)

    @staticmethod
    def _frame(runs: Numbers, names: list[list[str]]) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(runs.mean(axis=0), pd.Index(names[0], name="agent"), pd.Index(names[1], name="opponent"))

    def ratings(self, *, intensity: float = INTENSITY, population: int = POPULATION) -> "Ratings":
        """As `fair_envs.ratings`, with intervals. Unless the game is symmetric, the index is (seat, agent)."""
        return self._rated(Method.checked(intensity, population, None))

    def _rated(self, method: Method) -> "Ratings":
        refuse_gaps(self._runs[:, 0].sum(axis=0), *self.names)
        if self.is_symmetric:
            found = rated_together(self._both_seatings(), self.names[0], method._replace(entries=self._entries()))
        else:
            found = rated_by_seat(self._runs, self.names, method)
        found.attrs["title"] = self._title()
        return found

    def _title(self) -> str:
        cell = self.comparison.cells[0]
        return f"{self.game}, {cell.horizon:,} rounds, {cell.runs:,} runs"

    def plot(self, seat: int | None = None, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw `payoffs`, or one seat's, as a heat map. Keywords are Matplotlib's, for `imshow`."""
        from fair_envs.results.heat_map import draw_heat_map
        from fair_envs.results.plots import literal

        table = self.payoffs if seat is None else self.payoffs_in(seat)
        ax = draw_heat_map(ax, table.to_numpy(), [*table.index], [*table.columns], "mean payoff a round", **style)
        who = "agent" if self.is_symmetric and seat is None else f"agent in seat {seat or 0}"
        ax.set(xlabel="opponent", ylabel=who, title=literal(str(self.game)))
        return ax

    def _tables(self) -> list[Table]:
        try:
            return self._rated(Method(has_intervals=False)).exhibit().tables()
        except ValueError as error:
            rows = [[name, *map(number, row)] for name, row in self.payoffs.iterrows()]
            return [Table([["", *self.names[1]]], rows, title=self._title(), notes=[str(error)])]

    def to_latex(self) -> str:
        """The ratings, as tabulars for the package booktabs."""
        return "\n".join(table.to_latex() for table in self._tables())

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._tables()))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self._tables())
