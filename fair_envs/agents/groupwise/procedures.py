"""Best response against no-regret: the two procedures behind the groupwise learners.

Source: lecture notes titled "Multi-objective online learning" set the problem, and stop before their algorithm.

In both, one side runs Hedge with its known-horizon step and the other responds to each of its strategies.

Fixed game. The row player maximises an m x n matrix A, and the column player responds:

    j_t = argmin_j (p_t' A)_j        min_j (mean(p)' A)_j <= value <= max_i (A mean(j))_i

The bracket is at most sqrt(ln m / (2 T)) wide, times the span of the entries if any lies outside [0, 1].

Time-varying game. Hedge weighs M objectives with q_t, the user responds with p_t, and then G_t is revealed. If
p_t' G_t q_t <= v in every round, and the entries of each p_t' G_t span at most w, then

    max_j sum_t (p_t' G_t)_j <= T v + w sqrt(T ln M / 2)
"""

import math
from collections.abc import Callable, Iterable, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.kit import Numbers, checks, compiled, scale_for, softmax_into, weighted_rows

_BLOCK_CELLS = 10**7  # of work between two chances for Ctrl-C
_MAX_KEPT = 5 * 10**8


class Bracket(NamedTuple):
    """`row` guarantees the row player `lower`, and `column` concedes at most `upper`. The value lies between."""

    lower: float
    upper: float
    row: Numbers
    column: Numbers


class Responses(NamedTuple):
    """What the time-varying procedure played.

    Attributes:
        strategies: The responses p_t, shaped (rounds, actions).
        weights: The weights q_t that they answered, shaped (rounds, objectives).
        totals: Each objective's sum over the rounds.
        bound: What no total can pass: the sum of the p_t' G_t q_t, plus w sqrt(T ln M / 2).
    """

    strategies: Numbers
    weights: Numbers
    totals: Numbers
    bound: float


def _step(choices: int, rounds: int) -> float:
    return math.sqrt(8 * math.log(choices) / rounds)


def _respond_to_hedge(matrix: Numbers, eta: float, rounds: int, totals: Numbers, row: Numbers, column: Numbers) -> None:
    strategy, conceded = np.empty(len(row)), np.empty(len(column))
    for _ in range(rounds):
        softmax_into(eta, totals, strategy)
        weighted_rows(strategy, matrix, conceded)
        reply = np.argmin(conceded)
        column[reply] += 1
        for i in range(len(row)):
            row[i] += strategy[i]
            totals[i] += matrix[i, reply]


def bracket_value(payoffs: ArrayLike, rounds: float = 10_000) -> Bracket:
    """Bracket the value of a zero-sum game in which the row player maximises `payoffs`, without a linear program."""
    matrix, rounds = checks.table("payoffs", payoffs, 2), checks.whole("rounds", rounds, most=checks.MAX_ROUNDS)
    offset, unit = scale_for(matrix.min(), matrix.max(), 0, 1)
    standard, (m, n) = (matrix - offset) / unit, matrix.shape
    totals, row, column, block = np.zeros(m), np.zeros(m), np.zeros(n), 1 + _BLOCK_CELLS // matrix.size
    for played in range(0, rounds, block):
        compiled(_respond_to_hedge)(standard, _step(m, rounds), min(block, rounds - played), totals, row, column)
    row, column = row / row.sum(), column / rounds
    return Bracket(float((row @ matrix).min()), float((matrix @ column).max()), row, column)


def balance_objectives(
    games: Iterable[ArrayLike] | Callable[[int, Numbers], ArrayLike],
    respond: Callable[[Numbers], ArrayLike],
    rounds: float | None = None,
    *,
    objectives: int | None = None,
    width: float = 1.0,
) -> Responses:
    """Keep all of several objectives low at once, given a way to keep any one mixture of them low.

    Args:
        games: The matrices G_t, each with a row for every action and a column for every objective. A function
            `games(t, strategy)`, with t from 1, may make each in reply to that round's response.
        respond: Given weights q over the objectives, a distribution p over the actions with a low p' G q. An
            iterator of games is advanced only after it has answered.
        rounds: The horizon. By default the number of games.
        objectives: How many there are. It is needed unless `games` is a list or an array.
        width: The most by which two entries of any p' G differ.
    """
    width = checks.positive("width", width)
    if isinstance(games, Sized) and len(games):
        rounds = len(games) if rounds is None else rounds
        objectives = checks.table("game 0", next(iter(games)), 2).shape[1] if objectives is None else objectives
    rounds, count = checks.whole("rounds", rounds), checks.whole("objectives", objectives)
    checks.whole("rounds x objectives", rounds * count, most=_MAX_KEPT)
    reveal = games if callable(games) else _in_order(games)
    strategies, weights, totals, mixed = [], np.empty((rounds, count)), np.zeros(count), 0.0
    for row, q in enumerate(weights):
        compiled(softmax_into)(_step(count, rounds) / width, totals, q)
        strategies.append(p := checks.distribution(f"the response to game {row}", respond(q.copy())))
        game = checks.table(f"game {row}", reveal(row + 1, p), 2)
        if game.shape != (len(p), count) or len(p) != len(strategies[0]):
            wanted = f"{len(strategies[0])} actions and {count} objectives"
            raise ValueError(f"game {row} has shape {game.shape} and its response {len(p)} entries, for {wanted}")
        values = p @ game
        if (span := values.max() - values.min()) > width * (1 + 1e-9):
            raise ValueError(f"the objectives of game {row} span {span:g}, which is more than width={width:g}")
        totals += values
        mixed += float(values @ q)
    bound = float(mixed + width * math.sqrt(rounds * math.log(count) / 2))
    return Responses(np.array(strategies), weights, totals, bound)


def _in_order(games: Iterable[ArrayLike]) -> Callable[[int, Numbers], Any]:
    remaining = iter(games)

    def reveal(t: int, strategy: Numbers) -> Any:
        for game in remaining:
            return game
        raise ValueError(f"more rounds were asked for than there are games: there is no game {t - 1}")

    return reveal
