"""The game itself.

The floor and the fair matrix follow the abstract of Akash and Gajane, "Fairness in two-player zero-sum games
with bandit feedback" (arXiv 2606.01159). The round's protocol and the regret measures are our reconstruction.
"""

import functools
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fair_envs import checks
from fair_envs.engine.numerics import GAUSSIAN_REACH, Numbers
from fair_envs.games.fair_zero_sum import solution
from fair_envs.games.fair_zero_sum.rules import NOISES, FairZeroSumRules, tables_for
from fair_envs.games.game import Game, Request, scale_for
from fair_envs.seats.fields import ALWAYS
from fair_envs.seats.seat import Seat

MAX_CELLS = 10**6


class FairZeroSumGame(Game):
    """A repeated zero-sum game in which the row player must give each of its m rows probability alpha / m.

    Each round both players submit an action. With probability alpha the game replaces the submitted row by a
    uniform one. Both then see the executed row, the column and a noisy payoff, which the row player maximises.
    `regret` is Nash regret: the fair value minus the expected payoff, summed over rounds.

    Args:
        payoffs: The row player's mean payoffs, shaped (m, n). If any lies outside [0, 1], agents see them
            mapped onto that range.
        alpha: The floor, from 0 to 1.
        noise: "bernoulli" (the two ends of the range), "gaussian", or None.
        sigma: The Gaussian noise's standard deviation, in the payoffs' units. By default a tenth of the range.
        players: Names for the two players.
        action_names: Names for the rows, and names for the columns.
        name: The game's name in printouts.
    """

    family = "fair_zero_sum"
    regret_name = "Nash regret"
    self_play_metric = "exploitability"  # Nash regret is near 0 there, however badly both play
    mixed_metrics = ("exploitability",)

    payoffs: Numbers
    alpha: float
    noise: str | None
    sigma: float | None

    def __init__(
        self,
        payoffs: ArrayLike,
        alpha: float = 0.3,
        noise: str | None = "bernoulli",
        *,
        sigma: float | None = None,
        players: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str] | None] | None = None,
        name: str | None = None,
    ) -> None:
        matrix = checks.table("payoffs", payoffs, 2, MAX_CELLS)
        noise = checks.one_of("noise", None if noise == "none" else noise, NOISES)
        if sigma is not None and noise != "gaussian":
            raise ValueError(f"sigma applies only to noise='gaussian', and the noise is {noise!r}")
        self.keep(
            payoffs=matrix,
            alpha=checks.real("alpha", alpha, 0, 1),
            noise=noise,
            sigma=None if sigma is None else checks.real("sigma", sigma, 0),
            players=checks.labels("players", ("row", "column") if players is None else players, 2),
            action_names=checks.action_labels(action_names, matrix.shape),
            name=name,
            shape=matrix.shape,
            unit=float(scale_for(matrix.min(), matrix.max(), 0, 1).unit),
        )

    @property
    def fair_matrix(self) -> Numbers:
        """F = (1 - alpha) A + alpha c, with c the columns' means: the mean payoff of each submitted row."""
        return solution.fair_matrix(self.payoffs, self.alpha)

    @property
    def floor(self) -> float:
        """The least probability that a row is played with."""
        return self.alpha / self.shape[0]

    @property
    def standard_sigma(self) -> float:
        """The Gaussian noise's standard deviation as agents see it, or 0 under other noise."""
        return 0.0 if self.noise != "gaussian" else 0.1 if self.sigma is None else self.sigma / self.unit

    def solve(self) -> solution.FairSolution:
        """The fair equilibrium, its value and the price of fairness."""
        return self._solution

    def dual_value(self, column: ArrayLike) -> float:
        """(1 - alpha) max_i (Aq)_i + alpha c'q for the column strategy q. Its minimum is the fair value."""
        strategy = checks.distribution("column", column)
        if len(strategy) != self.shape[1]:
            raise ValueError(f"column must have {self.shape[1]} entries, not {len(strategy)}")
        return solution.dual_value(self.payoffs, self.alpha, strategy)

    @functools.cached_property
    def _solution(self) -> solution.FairSolution:
        return solution.solve(self.payoffs, self.alpha)

    @classmethod
    def converted(cls, game: Game) -> Self:
        """`game` as a fair zero-sum game. A two-player constant-sum game keeps its first player's payoffs."""
        payoffs: Any = getattr(game, "payoffs", None)
        if game.family != "full_information" or len(game.shape) != 2:
            return super().converted(game)
        sums = payoffs.sum(axis=0)
        if np.ptp(sums) > 1e-9 * np.ptp(payoffs) + 4 * np.spacing(np.abs(payoffs).max()):
            raise ValueError(f"{game} is not constant-sum: its payoffs add up to {sums.min():g} and {sums.max():g}")
        return cls(payoffs[0], players=game.players, action_names=game.action_names, name=game.name)

    def seat(self, index: int = 0, horizon: int | None = None) -> Seat:
        return Seat(
            index,
            shape=self.shape,
            horizon=horizon,
            alpha=self.alpha,
            noise_reach=GAUSSIAN_REACH * self.standard_sigma,
            unit=self.unit,
            reveals=ALWAYS | {"reward", "opponent_actions"},
            family=self.family,
            action_names=self.action_names[index],
        )

    def secrets(self, index: int) -> frozenset[str]:
        return frozenset({"true_payoffs", "current_payoffs", "equilibrium"})

    def rules(self, request: Request) -> FairZeroSumRules:
        return FairZeroSumRules(self, request)

    def tables(self) -> dict[str, Numbers]:
        return self._tables

    @functools.cached_property
    def _tables(self) -> dict[str, Numbers]:
        return {name: stack[0] for name, stack in tables_for(self.payoffs[None], self.alpha).items()}

    def structure(self) -> Hashable:
        return self.family, self.alpha, self.noise, self.sigma, self.unit, self.action_names

    def details(self) -> dict[str, tuple[str, ...]]:
        return {"row_share": self.action_names[0]}

    def reference_levels(self) -> dict[str, tuple[str, float]]:
        return {"row_share": ("floor", self.floor)}

    def draws(self) -> int:
        return self.payoffs.size

    def drawn(self, uniforms: Numbers) -> Self:
        return self.replace(payoffs=uniforms.reshape(self.shape))

    def drawn_tables(self, uniforms: Numbers) -> dict[str, Numbers]:
        return tables_for(uniforms.reshape(-1, *self.shape), self.alpha)

    def _summary(self) -> list[str]:
        noise = {"bernoulli": [], None: ["no noise"], "gaussian": [f"sigma={self.standard_sigma * self.unit:g}"]}
        return [f"alpha={self.alpha:g}", *noise[self.noise]]
