"""Five ratings from one table of payoffs, with intervals from its runs."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fair_envs import checks
from fair_envs.engine.numerics import Numbers
from fair_envs.formats.match_ups import fill_diagonal
from fair_envs.games.loading import load_game
from fair_envs.populations import alpha_rank
from fair_envs.populations.elo import MEAN, elo
from fair_envs.populations.nash_average import nash_average
from fair_envs.results.standings import standings

if TYPE_CHECKING:
    import pandas as pd

RATINGS = ("mean", "worst", "nash_average", "alpha_rank", "elo")
MAX_AGENTS = 1000
ALPHA, POPULATION = 100.0, 50
_RESAMPLES = 200
_SLACK = 0.25  # how far from certainty two measured win rates may add up


class Method(NamedTuple):
    """Alpha-rank's settings, and whether to give intervals, which cost a rating for each resample."""

    alpha: float = ALPHA
    population: int = POPULATION
    has_intervals: bool = True

    @classmethod
    def checked(cls, alpha: float, population: int) -> "Method":
        return cls(checks.positive("alpha", alpha), checks.whole("population", population, 2))


def ratings(table: Any, *, alpha: float = ALPHA, population: int = POPULATION, **reading: Any) -> "pd.DataFrame":
    """Rate the agents of a square table that holds each row's payoff, or win rate, against each column.

    Args:
        table: A data frame, an array or a file. A list of them, one for each run, also gives intervals and ranks.
        alpha, population: Alpha-rank's intensity of selection, for each unit of payoff, and its population's size.
        **reading: How to read a file, as for `load_game`.
    """
    has_runs = isinstance(table, list | tuple | np.ndarray) and len(table) and _is_a_table(table[0])
    tables = [_square(each, reading) for each in (table if has_runs else [table])]
    names = list(tables[0].index)
    for run, each in enumerate(tables):
        if set(each.index) != set(names):
            raise ValueError(f"table {run} has the agents {list(each.index)}, and table 0 has {names}")
    runs = np.stack([each.loc[names, names] for each in tables])
    return rated_together(runs, names, Method.checked(alpha, population))


def _is_a_table(given: Any) -> bool:
    return isinstance(given, str | PathLike) or np.ndim(given) == 2


def _square(given: Any, reading: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    if isinstance(given, str | PathLike):
        game = load_game(given, "fair_zero_sum", **reading)
        rows = {name.casefold(): name for name in game.action_names[0]}
        columns = [rows.get(name.casefold(), name) for name in game.action_names[1]]
        given = pd.DataFrame(game.payoffs, game.action_names[0], columns)
    frame = pd.DataFrame(given)
    if frame.shape[0] != frame.shape[1] or not 0 < len(frame) <= MAX_AGENTS:
        raise ValueError(f"ratings need a square table of 1 to {MAX_AGENTS:,} agents, not one of shape {frame.shape}")
    if isinstance(frame.index, pd.RangeIndex):
        frame = frame.set_axis(frame.columns)
    if not (frame.index.is_unique and set(frame.index) == set(frame.columns)):
        raise ValueError(f"rows and columns must name the same agents once each: {[*frame.index]}, {[*frame.columns]}")
    payoffs = np.array(frame[frame.index].astype(float))
    fill_diagonal(payoffs, [list(map(str, range(len(payoffs))))] * 2)
    refuse_gaps(payoffs, frame.index, frame.index)
    return pd.DataFrame(payoffs, frame.index, frame.index)


def refuse_gaps(payoffs: Numbers, rows: Any, columns: Any) -> None:
    gaps = np.argwhere(~np.isfinite(payoffs))
    if len(gaps):
        row, column = gaps[np.argmin(gaps[:, 0] == gaps[:, 1])]  # off the diagonal, if any is
        raise ValueError(f"ratings need every pair, and {rows[row]!r} against {columns[column]!r} has no payoff")


def rated_together(runs: Numbers, names: Sequence[Any], method: Method) -> "pd.DataFrame":
    """For a symmetric game, from payoffs shaped (runs, agents, agents)."""
    import pandas as pd

    mean = runs.mean(axis=0)
    certain = [sure for sure in (1, 100) if mean.min() >= 0 and np.allclose(mean + mean.T, sure, rtol=_SLACK)]
    whole = certain[0] if certain else np.ptp(mean) or 1  # the advantage's scale, the same in all resamples

    def rate(payoffs: Numbers) -> Numbers:
        advantages = (payoffs - payoffs.T) / 2
        chances = 0.5 + advantages / whole
        shares = alpha_rank.one_population(payoffs, method.alpha, method.population)
        return np.c_[payoffs.mean(axis=1), payoffs.min(axis=1), nash_average(advantages)[0], shares, elo(chances)]

    return _frame(rate, runs, [runs.mean(axis=2)], pd.Index(names, name="agent"), method)


def rated_by_seat(runs: Numbers, names: Sequence[Sequence[Any]], method: Method) -> "pd.DataFrame":
    """For any other game of two seats, from payoffs shaped (runs, seats, seat 0's agents, seat 1's agents)."""
    import pandas as pd

    first, second = runs.mean(axis=0)
    mean = (first - second) / 2
    are_win_rates = np.allclose(first, -second) and first.min() >= 0 and first.max() <= 1
    even, whole = (0.5, 1) if are_win_rates else (mean.mean(), np.ptp(first) + np.ptp(second) or 1)

    def rate(payoffs: Numbers) -> Numbers:
        advantages, (m, n) = (payoffs[0] - payoffs[1]) / 2, payoffs.shape[1:]
        wins = 0.5 + (advantages - even) / whole
        chances = np.block([[np.full((m, m), np.nan), wins], [1 - wins.T, np.full((n, n), np.nan)]])
        elos = [own - own.mean() + MEAN for own in np.split(elo(chances), [m])]
        shares = alpha_rank.two_populations(payoffs[0], payoffs[1], method.alpha, method.population)
        seats = zip((payoffs[0], payoffs[1].T), nash_average(advantages), shares, elos, strict=True)
        return np.vstack([np.column_stack([own.mean(axis=1), own.min(axis=1), *rest]) for own, *rest in seats])

    index = pd.MultiIndex.from_tuples([(s, n) for s, own in enumerate(names) for n in own], names=["seat", "agent"])
    return _frame(rate, runs, [runs[:, 0].mean(axis=2), runs[:, 1].mean(axis=1)], index, method)


def _frame(
    rate: Callable[..., Numbers], runs: Numbers, means: list[Numbers], index: Any, method: Method
) -> "pd.DataFrame":
    """`means` holds each run's means for each group of rivals. They get the shared ranking, and its intervals.

    The other ratings get the percentile interval of a bootstrap, which draws the same runs for all pairs.
    """
    import pandas as pd

    found = rate(runs.mean(axis=0)) + 0.0
    frame = pd.DataFrame(found, index, RATINGS)
    if len(runs) < 2:
        return frame
    ranked = [standing for rivals in means for standing in standings(list(rivals.T), "mean_payoff")]
    ranks = [standing.rank for standing in ranked]
    if not method.has_intervals:
        return frame.assign(rank=ranks)
    resampled = [found]
    if np.ptp(runs, axis=0).any():
        weights = np.random.default_rng(0).multinomial(len(runs), np.full(len(runs), 1 / len(runs)), _RESAMPLES)
        resampled = [rate(np.tensordot(each / len(runs), runs, 1)) for each in weights]
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    low, high = np.minimum(low, found), np.maximum(high, found)
    low[:, 0], high[:, 0] = np.transpose([standing.estimate[1:] for standing in ranked])
    for column, name in enumerate(RATINGS):
        frame[f"{name}_low"], frame[f"{name}_high"] = low[:, column], high[:, column]
    return frame.assign(rank=ranks)
