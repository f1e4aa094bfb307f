"""The game itself.

The floor and the fair matrix follow the abstract of Akash and Gajane, "Fairness in two-player zero-sum games
with bandit feedback" (arXiv 2606.01159). The round's protocol and the regret measures are our reconstruction,
and uneven floors and floors on the columns are our extension.
"""

import dataclasses
import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fair_envs import checks, formats
from fair_envs.engine.numerics import GAUSSIAN_REACH, Numbers
from fair_envs.games.fair_zero_sum import solution
from fair_envs.games.fair_zero_sum.rules import NOISES, SHARES, FairZeroSumRules, tables_for
from fair_envs.games.game import Game, Request, Scale, pinned_range, range_summary, scale_for
from fair_envs.seats.fields import ALWAYS
from fair_envs.seats.floors import Floor, Floors, checked_floors, floor_for
from fair_envs.seats.seat import Seat

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CELLS = 10**6
DEFAULT_ALPHA = 0.3
_LISTED = 6  # floors of a seat, in a printout


class FairZeroSumGame(Game):
    """A repeated zero-sum game in which each action must be played with at least the probability that is its floor.

    Each round both players submit an action. With the probability of an action's floor, the game plays that action
    instead. Both then see the executed actions and a noisy payoff, which the row player maximises. `regret` is Nash
    regret: the fair value minus the expected payoff, summed over rounds.

    Args:
        payoffs: The row player's mean payoffs, shaped (m, n). If any lies outside [0, 1], agents see them
            mapped onto that range. A data frame's labels become the actions' names, and its text and gaps are read
            as a file's are.
        alpha: Short for a floor of alpha / m on each row, and none on the columns. Without `floors` it is 0.3.
        noise: "bernoulli" (the two ends of the range), "gaussian", or None.
        sigma: The Gaussian noise's standard deviation, in the payoffs' units. By default a tenth of the range.
        floors: In place of `alpha`, the rows' floors and the columns'. Each is a list, a dict by name, one number for
            every action, or None. A dict or a number alone is the rows'.
        payoff_range: The (low, high) that agents see as [0, 1], whatever range the payoffs have.
        players: Names for the two players.
        action_names: Names for the rows, and names for the columns.
        name: The game's name in printouts.
    """

    family = "fair_zero_sum"
    regret_name = "Nash regret"
    self_play_metric = "exploitability"  # Nash regret is near 0 there, however badly both play
    mixed_metrics = ("exploitability", "last_exploitability")

    payoffs: Numbers
    alpha: float | None
    floors: Floors | None
    payoff_range: tuple[float, float] | None
    noise: str | None
    sigma: float | None
    _scale: Scale

    def __init__(
        self,
        payoffs: ArrayLike,
        alpha: float | None = None,
        noise: str | None = "bernoulli",
        *,
        sigma: float | None = None,
        floors: Sequence[ArrayLike | Mapping[str, float] | None] | Mapping[str, float] | float | None = None,
        payoff_range: tuple[float, float] | None = None,
        players: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str] | None] | None = None,
        name: str | None = None,
    ) -> None:
        if formats.is_frame(payoffs):
            payoffs, labels = _from_frame(payoffs)
            action_names = labels if action_names is None else action_names
        matrix = checks.table("payoffs", payoffs, 2, MAX_CELLS)
        noise = checks.one_of("noise", None if noise == "none" else noise, NOISES)
        if sigma is not None and noise != "gaussian":
            raise ValueError(f"sigma applies only to noise='gaussian', and the noise is {noise!r}")
        if alpha is not None and floors is not None:
            raise ValueError("give alpha or floors, not both: alpha is short for even floors on the rows")
        if floors is None:
            alpha = checks.real("alpha", DEFAULT_ALPHA if alpha is None else alpha, 0, 1)
        if action_names is None and hasattr(payoffs, "columns"):  # another library's frame
            action_names = None, payoffs.columns
        names = checks.action_labels(action_names, matrix.shape)
        pinned = pinned_range(payoff_range, matrix.min(), matrix.max())
        scale = Scale(*map(float, scale_for(matrix.min(), matrix.max(), 0, 1, pinned)))
        self.keep(
            payoffs=matrix,
            alpha=alpha,
            floors=None if floors is None else checked_floors(floors, matrix.shape, names),
            payoff_range=pinned,
            noise=noise,
            sigma=None if sigma is None else checks.real("sigma", sigma, 0),
            players=checks.labels("players", ("row", "column") if players is None else players, 2),
            action_names=names,
            name=name,
            shape=matrix.shape,
            unit=scale.unit,
            _scale=scale,
        )

    def replace(self, **options: Any) -> Self:
        """As for any game. `alpha` and `floors` each take the other's place."""
        is_new_floor = any(options.get(name) is not None for name in ("alpha", "floors"))
        return super().replace(**({"alpha": None, "floors": None} if is_new_floor else {}) | options)

    def floor_of(self, index: int) -> Floor:
        """A seat's floors, however they were given: `least` for each action, and their sum, `share`."""
        return floor_for(index, self.shape, self.alpha, self.floors)

    @functools.cached_property
    def floored_seats(self) -> tuple[int, ...]:
        """The seats whose shares of play are measured: the row's, and the column's if it has a floor."""
        return (0, 1) if self.floor_of(1).share else (0,)

    @property
    def fair_matrix(self) -> Numbers:
        """F, the mean payoff of each pair of submitted actions: (1 - alpha) A + alpha c, with c the columns' means."""
        return solution.fair_matrix(self.payoffs, self.floor_of(0), self.floor_of(1))

    @property
    def floor(self) -> float:
        """The probability that every row is sure of: alpha / m, or the lowest of the rows' floors."""
        return float(self.floor_of(0).least.min())

    @property
    def standard_sigma(self) -> float:
        """The Gaussian noise's standard deviation as agents see it, or 0 under other noise."""
        return 0.0 if self.noise != "gaussian" else 0.1 if self.sigma is None else self.sigma / self.unit

    def solve(self) -> solution.FairSolution:
        """The fair equilibrium, its value and the price of fairness. It prints as tables, and can be saved."""
        return dataclasses.replace(self._solution, game=self)

    def dual_value(self, column: ArrayLike) -> float:
        """(1 - alpha) max_i (Aq)_i + alpha c'q. Its minimum, over the q that keep their floors, is the fair value."""
        strategy = checks.distribution("column", column)
        if len(strategy) != self.shape[1]:
            raise ValueError(f"column must have {self.shape[1]} entries, not {len(strategy)}")
        return solution.dual_value(self.payoffs, self.floor_of(0), strategy)

    def plot_price(self, ax: "Axes | None" = None, points: int = 51) -> "Axes":
        """Draw the price of fairness at some `points` from alpha = 0 to 1, with its bound.

        With `floors`, alpha is the sum of the rows', which keep their proportions. The columns' stay as they are.
        """
        from fair_envs.results.price import plot_price

        return plot_price(self, ax, checks.whole("points", points, 2, 10_000))

    @functools.cached_property
    def _solution(self) -> solution.FairSolution:
        return solution.solve(self.payoffs, self.floor_of(0), self.floor_of(1))

    @classmethod
    def converted(cls, game: Game) -> Self:
        """`game` as a fair zero-sum game. A two-player constant-sum game keeps its first player's payoffs."""
        if game.family != "full_information" or len(game.shape) != 2:
            return super().converted(game)
        source: Any = game
        payoffs = source.payoffs
        sums = payoffs.sum(axis=0)
        if np.ptp(sums) > 1e-9 * np.ptp(payoffs) + 4 * np.spacing(np.abs(payoffs).max()):
            raise ValueError(f"{game} is not constant-sum: its payoffs add up to {sums.min():g} and {sums.max():g}")
        noise: Any = {"noise": "gaussian", "sigma": sigma} if (sigma := getattr(game, "noise", 0)) else {}
        return cls(
            payoffs[0],
            **noise,
            payoff_range=source.payoff_range,
            players=game.players,
            action_names=game.action_names,
            name=game.name,
        )

    def seat(self, index: int = 0, horizon: int | None = None) -> Seat:
        return Seat(
            index,
            shape=self.shape,
            horizon=horizon,
            alpha=self.alpha or 0.0,
            floors=self.floors,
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
        return {name: stack[0] for name, stack in self._tables_of(self.payoffs[None]).items()}

    def _tables_of(self, payoffs: Numbers) -> dict[str, Numbers]:
        return tables_for(payoffs, self.floor_of(0), self.floor_of(1), self.payoff_range)

    def structure(self) -> Hashable:
        return self.family, self.alpha, self.floors, self.noise, self.sigma, self.unit, self.action_names

    def details(self) -> dict[str, tuple[str, ...]]:
        return {SHARES[index]: self.action_names[index] for index in self.floored_seats}

    def reference_levels(self) -> dict[str, tuple[str, Any]]:
        floors = {SHARES[index]: self.floor_of(index).least for index in self.floored_seats}
        return {name: ("floor", least if np.ptp(least) else float(least[0])) for name, least in floors.items()}

    def draws(self) -> int:
        return self.payoffs.size

    def drawn(self, uniforms: Numbers) -> Self:
        return self.replace(payoffs=self._drawn_payoffs(uniforms)[0])

    def drawn_tables(self, uniforms: Numbers) -> dict[str, Numbers]:
        return self._tables_of(self._drawn_payoffs(uniforms))

    def _drawn_payoffs(self, uniforms: Numbers) -> Numbers:
        low, high = self.payoff_range or (0, 1)
        return np.minimum(high, low + (high - low) * uniforms.reshape(-1, *self.shape))

    def _summary(self) -> list[str]:
        noise = {"bernoulli": [], None: ["no noise"], "gaussian": [f"sigma={self.standard_sigma * self.unit:g}"]}
        floors = f"alpha={self.alpha:g}" if self.floors is None else "floors " + " and ".join(map(_listed, self.floors))
        return [floors, *noise[self.noise], *range_summary(self._scale, 0, 1)]


def _from_frame(frame: Any) -> tuple[Any, Any]:
    """Its payoffs and the actions' names."""
    try:
        arguments = formats.read(frame, "fair_zero_sum")[1]
    except ValueError as error:
        raise ValueError(f"{error}{' (load_game(frame, ...) takes such options)' * ('=' in str(error))}") from None
    return arguments["payoffs"], arguments["action_names"]


def _listed(floors: tuple[float, ...] | None) -> str:
    if floors is None or not any(floors):
        return "none"
    return f"[{' '.join(f'{x:g}' for x in floors)}]" if len(floors) <= _LISTED else f"summing to {sum(floors):g}"
