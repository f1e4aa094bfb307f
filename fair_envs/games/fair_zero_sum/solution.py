"""The fair equilibrium and the price of fairness."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from fair_envs.checks import frozen
from fair_envs.engine.numerics import Numbers
from fair_envs.games.minimax import solve_games
from fair_envs.seats.floors import Floor, with_floor


def _forced_mean(payoffs: Numbers, floor: Floor) -> Numbers:
    """c, each column's mean payoff in the rounds in which the floor replaces the row."""
    return (payoffs * floor.weights[:, None]).sum(axis=-2) / floor.weights.sum()


def _with_row_floor(payoffs: Numbers, floor: Floor) -> Numbers:
    return (1 - floor.share) * payoffs + floor.share * _forced_mean(payoffs, floor)[..., None, :]


def fair_matrix(payoffs: Numbers, row: Floor, column: Floor) -> Numbers:
    """F, the mean payoff of each pair of submitted actions once the floors are applied. Takes a matrix or a stack."""
    fair = _with_row_floor(payoffs, row)
    return np.ascontiguousarray(_with_row_floor(fair.swapaxes(-1, -2), column).swapaxes(-1, -2))


def dual_value(payoffs: Numbers, row: Floor, played: Numbers) -> float:
    """The most that a fair row player can earn against the column strategy `played`."""
    return float((_with_row_floor(payoffs, row) @ played).max())


@dataclass(frozen=True, eq=False, repr=False)
class FairSolution:
    """The solution of a fair zero-sum game, in the user's units.

    Attributes:
        value: What the row player can guarantee while both keep their floors.
        row, column: Optimal strategies, floors included.
        free_row, free_column: What to submit in order to play them.
        unconstrained_value, unconstrained_row, unconstrained_column: The ordinary equilibrium, without floors.
        price_of_fairness: The unconstrained value minus the fair one: what the floors cost the row player. It is
            negative where the columns' floors help the row player more than its own hurt it.
        dual_price: The same price in its dual form, V - [(1 - alpha) max_i (Aq)_i + alpha c'q] at q = `column`.
            Here alpha is the sum of the row's floors, and c the columns' means, weighted by them.
        price_bounds: Between which the price lies. With no floors on the columns they are alpha (V - c'q*) and
            alpha (V - min c), for an optimal column strategy q* without floors.
        gap: The margin of the fair matrix's strict saddle point, or None if it has none. The definition is
            our reconstruction, not the paper's.
        duality_gap: What `column` concedes minus what `row` guarantees: 0, up to rounding.
        game: The game that was solved.
    """

    value: float
    row: Numbers
    free_row: Numbers
    column: Numbers
    free_column: Numbers
    unconstrained_value: float
    price_of_fairness: float
    dual_price: float
    price_bounds: tuple[float, float]
    gap: float | None
    duality_gap: float
    unconstrained_row: Numbers
    unconstrained_column: Numbers
    game: Any = None

    def to_frame(self) -> Any:
        """The strategies as a data frame, indexed by player and action."""
        return self._exhibit().records().set_index(["player", "action"])

    def to_latex(self) -> str:
        """Tabulars for the package booktabs."""
        return self._exhibit().to_latex()

    def to_markdown(self) -> str:
        return self._exhibit().to_markdown()

    def plot(self, ax: Any = None) -> Any:
        """Draw each player's strategy, with and without floors, on a pair of axes."""
        return self._exhibit().plot(ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the tables as .csv, .tex or .md, or the figure as .png, .pdf or .svg."""
        self._exhibit().save(path)

    def __repr__(self) -> str:
        return repr(self._exhibit()) if self.game else object.__repr__(self)

    def _repr_html_(self) -> str:
        return self._exhibit().to_html()

    def _exhibit(self) -> Any:
        from fair_envs.results.equilibrium import EquilibriumExhibit

        return EquilibriumExhibit(self)


def solve(payoffs: Numbers, row: Floor, column: Floor) -> FairSolution:
    least = float(payoffs.min())
    shifted = payoffs - least  # differences of values stay accurate when the payoffs are far from 0
    fair = fair_matrix(shifted, row, column)
    values, rows, columns = solve_games(np.stack([fair, shifted]) if row.share or column.share else fair[None])
    rows, columns = rows + 0.0, columns + 0.0  # no -0
    value, unconstrained = float(values[0]), float(values[-1])
    played = with_floor(columns[0], column.share, column.least)
    conceded = dual_value(shifted, row, played)
    lowest_price = -np.inf if column.share else 0.0
    return FairSolution(
        value=least + value,
        row=frozen(with_floor(rows[0], row.share, row.least)),
        free_row=frozen(rows[0]),
        column=frozen(played),
        free_column=frozen(columns[0]),
        unconstrained_value=least + unconstrained,
        price_of_fairness=max(lowest_price, unconstrained - value),
        dual_price=max(lowest_price, unconstrained - conceded),
        price_bounds=_price_bounds(shifted, row, column, unconstrained, rows[-1], columns[-1]),
        gap=_saddle_gap(fair, noise=4 * float(np.spacing(np.abs(payoffs).max()))),
        duality_gap=max(0.0, conceded - float((rows[0] @ fair).min())),
        unconstrained_row=frozen(rows[-1]),
        unconstrained_column=frozen(columns[-1]),
    )


def _price_bounds(
    payoffs: Numbers, row: Floor, column: Floor, value: float, p: Numbers, q: Numbers
) -> tuple[float, float]:
    """What follows if either player submits its optimal strategy without floors, q or p.

    The terms are the rounds in which only the row, only the column, or both are replaced.
    """
    alpha, beta = row.share, column.share
    c, d = _forced_mean(payoffs, row), _forced_mean(payoffs.T, column)
    both = np.average(c, weights=column.weights)

    def price(row_replaced: Any, column_replaced: Any) -> float:
        one = alpha * (1 - beta) * (value - row_replaced) + (1 - alpha) * beta * (value - column_replaced)
        return float(one + alpha * beta * (value - both))

    return price(c @ q, d.max()), price(c.min(), p @ d)


def _saddle_gap(fair: Numbers, noise: float) -> float | None:
    i = int(fair.min(axis=1).argmax())
    j = int(fair[i].argmin())
    margins = np.concatenate([fair[i, j] - np.delete(fair[:, j], i), np.delete(fair[i], j) - fair[i, j]])
    gap = float(margins.min(initial=np.inf))
    return gap if gap > noise else None
