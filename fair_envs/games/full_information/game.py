"""The game itself, and how far strategies and joint play are from its equilibria."""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fair_envs import checks
from fair_envs.engine.numerics import GAUSSIAN_REACH, Numbers
from fair_envs.games.full_information.dense import DenseRules, own_axis_last, tables_for
from fair_envs.games.full_information.rules import FullInformationRules
from fair_envs.games.game import Game, Request, Scale, pinned_range, range_summary, scale_for
from fair_envs.seats.fields import ALWAYS
from fair_envs.seats.seat import Seat

MAX_ENTRIES = 10**8
MAX_PLAYERS = 32  # of a table, which has an axis for each
_SPELLED_OUT = 12  # the most players whose action counts a printout lists


def check_size(shape: Sequence[int]) -> None:
    """Refuse a payoff table of this shape, before it is built, if it is too large."""
    if (digits := sum(map(math.log10, filter(None, shape)))) > 20:
        raise ValueError(f"the payoff table has about 10^{digits:.0f} entries, and the limit is {MAX_ENTRIES:,}")
    if (entries := math.prod(shape)) > MAX_ENTRIES:
        raise ValueError(
            f"the payoff table of shape {tuple(shape)} has {entries:,} entries ({8 * entries // 10**6:,} MB), "
            f"and the limit is {MAX_ENTRIES:,} ({8 * MAX_ENTRIES // 10**6:,} MB)"
        )


class FullInformationGame(Game):
    """A repeated game in normal form, with any number of players and any action counts.

    Each round all players choose mixed strategies at once. Each then sees `payoffs`, the exact expected payoff
    of each of its actions against the others' strategies. A bandit learner reads `reward` instead: its payoff
    at one profile of actions drawn from everyone's strategies. `regret` is external regret: the best fixed
    action's total payoff minus the expected payoff earned. It can be negative.

    Args:
        payoffs: Shaped (N, K1, ..., KN): `payoffs[i][a1]...[aN]` is what player i gets. If any lies outside
            [-1, 1], agents see all of them under one affine map onto that range.
        noise: The standard deviation of independent Gaussian noise on each payoff that a player sees, in your units.
            Regret and the other metrics stay exact.
        payoff_range: The (low, high) that agents see as [-1, 1], whatever the payoffs within it are.
        players: A name for each player.
        action_names: For each player, names for its actions.
        name: The game's name in printouts.
    """

    family = "full_information"
    regret_name = "external regret"
    optional_metrics = ("swap_regret", "ce_gap", "realised_regret")

    payoffs: Numbers
    noise: float
    payoff_range: tuple[float, float] | None
    _scale: Scale

    def __init__(
        self,
        payoffs: ArrayLike,
        *,
        noise: float = 0.0,
        payoff_range: tuple[float, float] | None = None,
        players: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str] | None] | None = None,
        name: str | None = None,
    ) -> None:
        check_size(_apparent_shape(payoffs))
        table = checks.table("payoffs", payoffs, None, MAX_ENTRIES)
        if table.ndim < 2 or len(table) != table.ndim - 1:
            hint = "; for a zero-sum matrix A, pass [A, -A]" if table.ndim == 2 else ""
            raise ValueError(
                f"payoffs must have shape (N, K1, ..., KN), a table for each of N players, not {table.shape}{hint}"
            )
        checks.whole("the number of players", len(table), most=MAX_PLAYERS)
        self.keep(payoffs=table)
        self._describe(table.shape[1:], (table.min(), table.max()), noise, payoff_range, players, action_names, name)

    def _describe(
        self,
        shape: Sequence[int],
        extremes: tuple[float, float],
        noise: float,
        payoff_range: tuple[float, float] | None,
        players: Sequence[str] | None,
        action_names: Sequence[Sequence[str] | None] | None,
        name: str | None,
    ) -> None:
        """Keep the arguments that every kind of game has, given its least and greatest payoffs."""
        pinned = pinned_range(payoff_range, *extremes)
        scale = Scale(*map(float, scale_for(*extremes, -1, 1, pinned)))
        self.keep(
            noise=checks.real("noise", noise, 0, 1e100 * scale.unit),
            payoff_range=pinned,
            players=checks.labels("players", players, len(shape), "player_"),
            action_names=checks.action_labels(action_names, shape),
            name=name,
            shape=Seat(shape=tuple(shape)).shape,
            unit=scale.unit,
            _scale=scale,
        )

    def action_values(self, strategies: Sequence[ArrayLike]) -> list[Numbers]:
        """For each player, the expected payoff of each action against the others' `strategies`."""
        mixed, values = self._profile(strategies), []
        for index, table in enumerate(self.payoffs):
            others = _product(mixed[:index] + mixed[index + 1 :])
            values.append(others @ own_axis_last(table, self.shape, index)[0])
        return values

    def expected_payoffs(self, strategies: Sequence[ArrayLike]) -> Numbers:
        """Each player's expected payoff when all play `strategies`. Their sum is the welfare."""
        pairs = zip(self._profile(strategies), self.action_values(strategies), strict=True)
        return np.array([strategy @ values for strategy, values in pairs])

    def nash_conv(self, strategies: Sequence[ArrayLike]) -> float:
        """The sum of what each player gains by its best reply to `strategies`. It is 0 at a Nash equilibrium."""
        pairs = zip(self._profile(strategies), self.action_values(strategies), strict=True)
        return float(sum(strategy @ (values.max() - values) for strategy, values in pairs))

    def cce_gap(self, joint: ArrayLike) -> float:
        """The most that any player gains by leaving `joint`, a distribution over profiles, for one fixed action.

        It is 0 at a coarse correlated equilibrium.
        """
        return float(max(0.0, *(gains.sum(axis=0).max() for gains in self._swap_gains(joint))))

    def ce_gap(self, joint: ArrayLike) -> float:
        """The most that any player gains by swapping each action that `joint` recommends for the best other.

        It is 0 at a correlated equilibrium.
        """
        return float(max(gains.max(axis=1).sum() for gains in self._swap_gains(joint)))

    def _profile(self, strategies: Sequence[ArrayLike]) -> list[Numbers]:
        mixed = [checks.distribution(f"strategies[{index}]", each) for index, each in enumerate(strategies)]
        if (lengths := tuple(map(len, mixed))) != self.shape:
            raise ValueError(f"strategies must hold one for each player, of lengths {self.shape}, not {lengths}")
        return mixed

    def _swap_gains(self, joint: ArrayLike) -> list[Numbers]:
        """For each player, what it gains by playing b whenever `joint` recommends a, at [a, b]."""
        weights = checks.table("joint", joint, None, MAX_ENTRIES)
        if weights.shape != self.shape:
            raise ValueError(f"joint must have the game's shape {self.shape}, not {weights.shape}")
        if weights.min() < 0 or abs(weights.sum() - 1) > 1e-6:
            raise ValueError(
                f"joint must be probabilities that sum to 1; its sum is {weights.sum():g}, its least {weights.min():g}"
            )
        check_size((max(self.shape),) * 2)
        gains = []
        for index, table in enumerate(self.payoffs):
            values = own_axis_last(weights, self.shape, index)[0].T @ own_axis_last(table, self.shape, index)[0]
            gains.append((values - values.diagonal()[:, None]) / weights.sum())
        return gains

    def seat(self, index: int = 0, horizon: int | None = None) -> Seat:
        return Seat(
            index,
            shape=self.shape,
            horizon=horizon,
            payoff_range=(-1.0, 1.0),
            noise_reach=GAUSSIAN_REACH * self.noise / self.unit,
            reveals=ALWAYS | {"reward", "payoffs"},
            family=self.family,
            action_names=self.action_names[index],
        )

    def secrets(self, index: int) -> frozenset[str]:
        return frozenset({"true_payoffs", "current_payoffs"})

    def rules(self, request: Request) -> FullInformationRules:
        return DenseRules(self, request)

    def tables(self) -> dict[str, Numbers]:
        return self._tables

    @functools.cached_property
    def _tables(self) -> dict[str, Numbers]:
        return {name: stack[0] for name, stack in tables_for(self.payoffs[None], self.payoff_range).items()}

    def structure(self) -> Hashable:
        return self.family, self.action_names, self.noise, self.noise / self.unit

    def draws(self) -> int:
        return self.payoffs.size

    def drawn(self, uniforms: Numbers) -> Self:
        return self.replace(payoffs=self._spread(uniforms).reshape(self.payoffs.shape))

    def drawn_tables(self, uniforms: Numbers) -> dict[str, Numbers]:
        return tables_for(self._spread(uniforms).reshape(-1, *self.payoffs.shape), self.payoff_range)

    def _spread(self, uniforms: Numbers) -> Numbers:
        low, high = self.payoff_range or (-1, 1)
        return np.minimum(low + (high - low) * uniforms, high)

    def _summary(self) -> list[str]:
        return [*range_summary(self._scale, -1, 1), *[f"noise {self.noise:g}"] * bool(self.noise)]

    def __str__(self) -> str:
        if len(self.shape) <= _SPELLED_OUT:
            return super().__str__()
        counts = " to ".join(map(str, sorted({min(self.shape), max(self.shape)})))
        parts = [f"{len(self.shape):,} players", f"{counts} actions", *self._summary()]
        return f"{self.name or type(self).__name__} ({', '.join(parts)})"


def _product(strategies: Sequence[Numbers]) -> Numbers:
    """The probability of each profile of actions, flattened."""
    chances: Numbers = np.ones(1)
    for strategy in strategies:
        chances = np.outer(chances, strategy).ravel()
    return chances


def _apparent_shape(values: object) -> tuple[int, ...]:
    """The shape that `values` has if it is rectangular, found without copying it."""
    shape: list[int] = []
    while isinstance(values, list | tuple) and values and len(shape) <= MAX_PLAYERS:
        shape.append(len(values))
        values = values[0]
    return (*shape, *getattr(values, "shape", ()))
