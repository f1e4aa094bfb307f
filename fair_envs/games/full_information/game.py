"""The game itself, and how far strategies and joint play are from its equilibria."""

import functools
import math
import warnings
from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fair_envs import checks
from fair_envs.engine.numerics import GAUSSIAN_REACH, Numbers
from fair_envs.games.full_information.dense import DenseRules, own_axis_last, tables_for
from fair_envs.games.full_information.equilibria import correlated, nash
from fair_envs.games.full_information.rules import FullInformationRules
from fair_envs.games.game import Game, Request, Scale, pinned_range, range_summary, scale_for
from fair_envs.seats.fields import ALWAYS
from fair_envs.seats.seat import Seat, Shape

MAX_ENTRIES = 10**8
MAX_PLAYERS = 32  # of a table, which has an axis for each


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
            shape=Shape(shape),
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

    def nash_equilibria(self) -> list[list[Numbers]]:
        """Nash equilibria, each a strategy for each player, and each checked with `nash_conv`.

        The list has every pure equilibrium. It is complete for a nondegenerate game of two players with up to 15
        actions each. For a degenerate one with up to 10, it has every extreme equilibrium, of which all others are
        mixtures. Actions that are strictly dominated do not count. In other games, mixed equilibria may be missing,
        and a continuum of them is shown by a few of its points.
        """
        return [list(profile) for profile in self._nash.profiles]

    @property
    def nash_coverage(self) -> str:
        """What `nash_equilibria` is sure to hold: "all" equilibria, all the "extreme" ones, or just "some"."""
        return self._nash.coverage

    @functools.cached_property
    def _nash(self) -> nash.NashEquilibria:
        game = FullInformationGame(nash.incentives(self.payoffs))
        return nash.nash_equilibria(game.payoffs, game.nash_conv)

    def correlated_equilibrium(self, coarse: bool = False, welfare: str = "best") -> Numbers:
        """The correlated equilibrium with the "best" or the "worst" welfare, as a distribution over profiles."""
        sign = 1 if checks.one_of("welfare", welfare, ("best", "worst")) == "best" else -1
        worth = sign * self.payoffs.sum(axis=0)
        if reason := correlated.refusal(self.shape, checks.flag("coarse", coarse)):
            raise ValueError(f"{self} is too large for a correlated equilibrium: {reason}")
        game = FullInformationGame(nash.incentives(self.payoffs))
        joint = correlated.correlated_equilibrium(game.payoffs, worth, coarse)
        if (gap := game.cce_gap(joint) if coarse else game.ce_gap(joint)) > 1e-8:
            raise RuntimeError(f"the linear program's answer is no equilibrium: a player gains {gap:g} of its range")
        return joint

    def price_of_anarchy(self, over: str = "nash") -> float:
        """The best welfare of any play, divided by that of the worst "nash", "correlated" or "coarse" equilibrium.

        Where both are negative they are costs, and the ratio is turned over. Where a worse Nash equilibrium may have
        been missed, a warning says that the answer is a lower bound.
        """
        welfare = self.payoffs.sum(axis=0)
        rounding = 1e-10 * np.ptp(welfare) + 1e-14 * np.abs(self.payoffs).max()

        def lowest(coarse: bool) -> float:
            return float((welfare * self.correlated_equilibrium(coarse, "worst")).sum())

        if checks.one_of("kind of equilibrium", over, ("nash", "correlated", "coarse")) != "nash":
            return _anarchy(welfare.max(), lowest(over == "coarse"), rounding)
        worst = min(float(welfare.ravel() @ _product(profile)) for profile in self._nash.profiles)
        price = _anarchy(welfare.max(), worst, rounding)
        if self.nash_coverage != "some":
            return price
        # No Nash equilibrium is worse than the worst correlated one.
        if worst > (welfare.min() if correlated.refusal(self.shape, False) else lowest(False)) + 10 * rounding:
            warnings.warn(f"{price:g} is a lower bound: {self} may have a worse Nash equilibrium", stacklevel=2)
        return price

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
        index = checks.whole("seat", index, 0, len(self.shape) - 1)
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


def _anarchy(best: float, worst: float, rounding: float) -> float:
    if best - worst <= rounding:
        return 1.0
    if worst < -rounding and best > rounding:
        raise ValueError(
            f"the best welfare is {best:g} and the worst equilibrium's is {worst:g}, and a ratio of numbers with "
            "opposite signs means nothing; shift the payoffs so that all are gains or all are costs"
        )
    smaller, larger = sorted((abs(best), abs(worst)))
    return float(larger / smaller) if smaller > rounding else math.inf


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
