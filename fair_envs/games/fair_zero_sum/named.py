"""Named fair zero-sum games."""

import numpy as np

from fair_envs import checks
from fair_envs.games.catalogue import named_game
from fair_envs.games.fair_zero_sum.game import MAX_CELLS, FairZeroSumGame

_HANDS = (("rock", "paper", "scissors"),) * 2


@named_game
def biased_rps() -> FairZeroSumGame:
    """Rock-paper-scissors with uneven stakes. The floor binds although the equilibrium has full support."""
    return FairZeroSumGame([[0.5, 0.25, 1], [0.75, 0.5, 0.45], [0, 0.55, 0.5]], action_names=_HANDS)


@named_game
def rock_paper_scissors() -> FairZeroSumGame:
    """A win pays 1 and a draw 1/2. Uniform play is optimal, so fairness is free."""
    return FairZeroSumGame([[0.5, 0, 1], [1, 0.5, 0], [0, 1, 0.5]], action_names=_HANDS)


@named_game
def matching_pennies() -> FairZeroSumGame:
    """The row player wins when the coins match."""
    return FairZeroSumGame([[1, 0], [0, 1]], action_names=(("heads", "tails"),) * 2)


@named_game
def mixed2() -> FairZeroSumGame:
    """A 2x2 game with the mixed equilibrium (0.3, 0.7). The floor binds above alpha = 0.6."""
    return FairZeroSumGame([[0.9, 0.2], [0.3, 0.6]])


@named_game
def vertex() -> FairZeroSumGame:
    """A 3x3 game with a strict saddle point, so it has a gap."""
    return FairZeroSumGame([[0.8, 0.6, 0.9], [0.4, 0.3, 0.7], [0.2, 0.4, 0.1]])


@named_game
def full_support() -> FairZeroSumGame:
    """Its equilibrium (0.1, 0.9) has full support, yet fairness has a price above alpha = 0.2."""
    return FairZeroSumGame([[0.9, 0], [0, 0.1]])


@named_game
def one_good_row(rows: int = 4) -> FairZeroSumGame:
    """Ones above zeros: the highest price of fairness there can be, alpha (1 - 1/m)."""
    return FairZeroSumGame(np.eye(checks.whole("rows", rows, most=MAX_CELLS // 2), 1).repeat(2, axis=1))


@named_game
def random_matrix(rows: int = 3, columns: int = 3, seed: int = 0) -> FairZeroSumGame:
    """Payoffs drawn uniformly from [0, 1]."""
    shape = checks.whole("rows", rows), checks.whole("columns", columns)
    checks.whole("rows x columns", shape[0] * shape[1], most=MAX_CELLS)
    return FairZeroSumGame(np.random.default_rng(checks.whole("seed", seed, 0)).uniform(size=shape))
