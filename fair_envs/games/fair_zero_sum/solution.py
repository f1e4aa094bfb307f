"""The fair equilibrium and the price of fairness."""

from dataclasses import dataclass

import numpy as np

from fair_envs.checks import frozen
from fair_envs.engine.numerics import Numbers
from fair_envs.games.minimax import solve_games
from fair_envs.seats.port import with_floor


def fair_matrix(payoffs: Numbers, alpha: float) -> Numbers:
    """F, the mean payoff of each submitted row once the floor is applied. Takes a matrix or a stack."""
    return (1 - alpha) * payoffs + alpha * payoffs.mean(axis=-2, keepdims=True)


def dual_value(payoffs: Numbers, alpha: float, column: Numbers) -> float:
    """The most that a fair row player can earn against `column`. Its minimum is the fair value."""
    return float((fair_matrix(payoffs, alpha) @ column).max())


@dataclass(frozen=True, eq=False)
class FairSolution:
    """The solution of a fair zero-sum game, in the user's units.

    Attributes:
        value: What the row player can guarantee while keeping the floor.
        row: An optimal row strategy, floor included.
        free_row: What to submit in order to play `row`.
        column: An optimal column strategy.
        unconstrained_value: The value without the floor.
        price_of_fairness: The unconstrained value minus the fair one.
        dual_price: The same price in its dual form, V - [(1 - alpha) max_i (Aq)_i + alpha c'q] at q = `column`.
        price_bounds: alpha (V - c'q*) and alpha (V - min c), between which the price lies. Here c is the
            columns' means and q* an optimal column strategy without the floor.
        gap: The margin of the fair matrix's strict saddle point, or None if it has none. The definition is
            our reconstruction, not the paper's.
        duality_gap: What `column` concedes minus what `row` guarantees: 0, up to rounding.
    """

    value: float
    row: Numbers
    free_row: Numbers
    column: Numbers
    unconstrained_value: float
    price_of_fairness: float
    dual_price: float
    price_bounds: tuple[float, float]
    gap: float | None
    duality_gap: float


def solve(payoffs: Numbers, alpha: float) -> FairSolution:
    least = float(payoffs.min())
    shifted = payoffs - least  # differences of values stay accurate when the payoffs are far from 0
    fair, means = fair_matrix(shifted, alpha), shifted.mean(axis=0)
    values, rows, columns = solve_games(np.stack([fair, shifted]))
    value, unconstrained = values.tolist()
    conceded = dual_value(shifted, alpha, columns[0])
    return FairSolution(
        value=least + value,
        row=frozen(np.asarray(with_floor(rows[0], alpha, len(payoffs)))),
        free_row=frozen(rows[0]),
        column=frozen(columns[0]),
        unconstrained_value=least + unconstrained,
        price_of_fairness=max(0.0, unconstrained - value),
        dual_price=max(0.0, unconstrained - conceded),
        price_bounds=(alpha * float(unconstrained - means @ columns[1]), alpha * float(unconstrained - means.min())),
        gap=_saddle_gap(fair, noise=4 * float(np.spacing(np.abs(payoffs).max()))),
        duality_gap=max(0.0, conceded - float((rows[0] @ fair).min())),
    )


def _saddle_gap(fair: Numbers, noise: float) -> float | None:
    i = int(fair.min(axis=1).argmax())
    j = int(fair[i].argmin())
    margins = np.concatenate([fair[i, j] - np.delete(fair[:, j], i), np.delete(fair[i], j) - fair[i, j]])
    gap = float(margins.min(initial=np.inf))
    return gap if gap > noise else None
