"""Five ratings from one table of payoffs, with intervals from its runs."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fair_envs import checks, formats
from fair_envs.engine.numerics import Numbers
from fair_envs.formats.match_ups import column_order, key
from fair_envs.games.game import Game
from fair_envs.games.loading import load_game
from fair_envs.populations import alpha_rank
from fair_envs.populations.elo import MEAN, elo
from fair_envs.populations.entries import ENTRIES, Reading, reading_by_seat, reading_of
from fair_envs.populations.nash_average import nash_average
from fair_envs.results.ratings import RATINGS
from fair_envs.results.standings import standings

if TYPE_CHECKING:
    import pandas as pd

    from fair_envs.populations.frame import Ratings

MAX_AGENTS = 1000
INTENSITY, POPULATION = 100.0, 50
_RESAMPLES = 200


class Method(NamedTuple):
    """Alpha-rank's settings, what the entries are, and whether to give intervals, which cost 200 more ratings."""

    intensity: float = INTENSITY
    population: int = POPULATION
    entries: str | None = None
    has_intervals: bool = True

    @classmethod
    def checked(cls, intensity: float, population: int, entries: str | None) -> "Method":
        entries = entries and checks.one_of("kind of entries", entries, ENTRIES)
        return cls(checks.positive("intensity", intensity), checks.whole("population", population, 2), entries)


def ratings(
    table: Any,
    *,
    entries: str | None = None,
    intensity: float = INTENSITY,
    population: int = POPULATION,
    **reading: Any,
) -> "Ratings":
    """Rate the agents of a square table that holds each row's payoff, or win rate, against each column.

    Args:
        table: A data frame, an array, a file or a game. A list of them, one for each run, also gives intervals.
        entries: "win_rates" or "payoffs". By default the numbers tell, and the result says which they were taken for.
        intensity: Alpha-rank's intensity of selection, for a win rate of 100% or for each unit of payoff.
        population: The size of alpha-rank's population.
        **reading: How to read the table, as for `load_game`.
    """
    if "alpha" in reading:
        raise ValueError("alpha is a game's floor, which ratings do not use; for alpha-rank's, pass intensity=")
    has_runs = isinstance(table, list | tuple | np.ndarray) and len(table) and _is_a_table(table[0])
    given = table if has_runs else [table]
    tables = [_square(each, reading) for each in given]
    names = list(tables[0].index)
    for run, each in enumerate(tables):
        if set(each.index) != set(names):
            raise ValueError(f"table {run} has the agents {list(each.index)}, and table 0 has {names}")
    runs = np.stack([each.loc[names, names] for each in tables])
    entries = entries or getattr(given[0], "attrs", {}).get("entries")  # as a tournament's payoffs say
    title = str(table) if isinstance(table, str | PathLike) else getattr(table, "name", None)
    found = rated_together(runs, names, Method.checked(intensity, population, entries))
    found.attrs["title"] = title if isinstance(title, str) else ""
    return found


def _is_a_table(given: Any) -> bool:
    return isinstance(given, str | PathLike | Game) or np.ndim(given) == 2


def _square(given: Any, reading: dict[str, Any]) -> "pd.DataFrame":
    """The table with its columns in the order of its rows, and under their names."""
    import pandas as pd

    source = given if isinstance(given, str | PathLike | Game) else pd.DataFrame(given)
    is_read = formats.is_frame(source) or (not isinstance(source, Game) and Path(source).suffix)
    for option in reading:
        known = formats.reading_options(source) if is_read else []
        checks.one_of("option", option, ["entries", "intensity", "population", *known])
    game = load_game(source, "fair_zero_sum", **reading)
    if game.shape[0] != game.shape[1] or game.shape[0] > MAX_AGENTS:
        raise ValueError(f"ratings need a square table of 1 to {MAX_AGENTS:,} agents, not one of shape {game.shape}")
    rows, columns = game.action_names
    numbers = checks.labels("numbers", None, len(rows))
    if numbers in (rows, columns) and set(rows) != set(columns):  # one side has no names
        rows = columns = columns if rows == numbers else rows
    if len(set(rows)) < len(rows) or (order := column_order(game.shape, [rows, columns])) is None:
        raise ValueError(f"rows and columns must name the same agents once each, but {_mismatch(rows, columns)}")
    # A frame's labels need not be text.
    labels = {str(name): name for axis in getattr(source, "axes", ())[::-1] for name in axis}
    index = pd.Index([labels.get(name, name) for name in rows], tupleize_cols=False)
    return pd.DataFrame(game.payoffs[:, order], index, index)


def _mismatch(rows: Sequence[str], columns: Sequence[str]) -> str:
    for side, names in (("rows", rows), ("columns", columns)):
        keys = [*map(key, names)]
        if twice := [name for place, name in enumerate(names) if keys.index(keys[place]) < place]:
            return f"{twice[0]!r} names two {side}"
    keys_of_rows, keys_of_columns = ({*map(key, names)} for names in (rows, columns))
    lone = [name for name in rows if key(name) not in keys_of_columns]
    other = next(name for name in columns if key(name) not in keys_of_rows)
    more = f" (the first of {len(lone):,} such)" * (len(lone) > 1)
    return f"the row {lone[0]!r} has no column{more}, and the column {other!r} no row. Give both sides the same names"


def refuse_gaps(payoffs: Numbers, rows: Any, columns: Any) -> None:
    gaps = np.argwhere(~np.isfinite(payoffs))
    if len(gaps):
        row, column = gaps[np.argmin(gaps[:, 0] == gaps[:, 1])]  # off the diagonal, if any is
        raise ValueError(f"ratings need every pair, and {rows[row]!r} against {columns[column]!r} has no payoff")


def rated_together(runs: Numbers, names: Sequence[Any], method: Method) -> "Ratings":
    """For a symmetric game, from payoffs shaped (runs, agents, agents)."""
    import pandas as pd

    reading = reading_of(runs.mean(axis=0), method.entries)  # the same in all resamples

    def rate(payoffs: Numbers) -> Numbers:
        advantages = (payoffs - payoffs.T) / 2
        chances = 0.5 + advantages / reading.whole
        shares = alpha_rank.one_population(payoffs, method.intensity / reading.unit, method.population)
        return np.c_[payoffs.mean(axis=1), payoffs.min(axis=1), nash_average(advantages)[0], shares, elo(chances)]

    return _frame(rate, runs, [runs.mean(axis=2)], pd.Index(names, name="agent", tupleize_cols=False), method, reading)


def rated_by_seat(runs: Numbers, names: Sequence[Sequence[Any]], method: Method) -> "Ratings":
    """For any other game of two seats, from payoffs shaped (runs, seats, seat 0's agents, seat 1's agents)."""
    import pandas as pd

    reading = reading_by_seat(*runs.mean(axis=0))

    def rate(payoffs: Numbers) -> Numbers:
        advantages, (m, n) = (payoffs[0] - payoffs[1]) / 2, payoffs.shape[1:]
        wins = 0.5 + (advantages - reading.even) / reading.whole
        chances = np.block([[np.full((m, m), np.nan), wins], [1 - wins.T, np.full((n, n), np.nan)]])
        elos = [own - own.mean() + MEAN for own in np.split(elo(chances), [m])]
        shares = alpha_rank.two_populations(payoffs[0], payoffs[1], method.intensity, method.population)
        seats = zip((payoffs[0], payoffs[1].T), nash_average(advantages), shares, elos, strict=True)
        return np.vstack([np.column_stack([own.mean(axis=1), own.min(axis=1), *rest]) for own, *rest in seats])

    index = pd.MultiIndex.from_tuples([(s, n) for s, own in enumerate(names) for n in own], names=["seat", "agent"])
    return _frame(rate, runs, [runs[:, 0].mean(axis=2), runs[:, 1].mean(axis=1)], index, method, reading)


def _frame(
    rate: Callable[..., Numbers], runs: Numbers, means: list[Numbers], index: Any, method: Method, reading: Reading
) -> "Ratings":
    """`means` holds each run's means for each group of rivals. They get the shared ranking, and its intervals.

    The other ratings get the percentile interval of a bootstrap, which draws the same runs for all pairs.
    """
    from fair_envs.populations.frame import Ratings

    found = rate(runs.mean(axis=0)) + 0.0
    frame = Ratings(found, index, RATINGS)
    frame.attrs["reading"] = reading.note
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
