"""Named partial-monitoring games.

Examples, exhibits and Theorem 5 are numbered as in Lattimore and Szepesvári, "Cleaning up the neighborhood"
(arXiv 1805.09247). We had notes on that paper and not the paper, so some are stand-ins, and say so.
Apple tasting and dynamic pricing follow Tanguy Urvoy's pmlib, and label-efficient prediction Maxime Heuillet's code.
"""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np

from fair_envs import checks
from fair_envs.games.catalogue import named_game
from fair_envs.games.partial_monitoring.game import PartialMonitoringGame
from fair_envs.games.partial_monitoring.matrices import Codes, number

_MAX_ARMS = 10
_MAX_SIDE = 500
_BLANK, _REVEALING = [0, 0, 0], [0, 1, 2]


@named_game
def spam(cost: Any = "1/3") -> PartialMonitoringGame:
    """Label a message unseen, or pay `cost` to see it. Trivial at cost 0, easy up to 1/2, and hard above."""
    price = number("cost", cost)
    names = ("pass", "block", "ask"), ("ham", "spam")
    return PartialMonitoringGame([[0, 1], [1, 0], [price, price]], [[0, 0], [0, 0], [0, 1]], action_names=names)


@named_game
def trivial() -> PartialMonitoringGame:
    """One action is best whatever happens, so no feedback is needed."""
    return PartialMonitoringGame([[0, 0], [1, 1]], [[0, 0], [0, 0]])


@named_game
def hopeless() -> PartialMonitoringGame:
    """Matching pennies with no feedback at all. It stands in for Example 2."""
    return PartialMonitoringGame([[0, 1], [1, 0]], [[0, 0], [0, 0]])


def _binary_vectors(name: str, length: Any) -> tuple[Codes, list[str]]:
    """Every vector of 0s and 1s as a column, and its name."""
    vectors = list(itertools.product((0, 1), repeat=checks.whole(name, length, most=_MAX_ARMS)))
    return np.array(vectors).T, ["".join(map(str, vector)) for vector in vectors]


@named_game
def bandit(arms: int = 2) -> PartialMonitoringGame:
    """A bandit with losses of 0 or 1. An outcome lists every arm's loss, and the learner sees its own arm's."""
    losses, names = _binary_vectors("arms", arms)
    return PartialMonitoringGame(losses, losses, action_names=(None, names))


@named_game
def full_information(experts: int = 2) -> PartialMonitoringGame:
    """Experts with losses of 0 or 1. The learner sees every expert's loss."""
    losses, names = _binary_vectors("experts", experts)
    return PartialMonitoringGame(losses, [names] * len(losses), action_names=(None, names))


@named_game
def dueling_bandit(arms: int = 3) -> PartialMonitoringGame:
    """Pick two arms that gain 0 or 1, lose 1 less their mean gain, and see only which of them did better."""
    gains, names = _binary_vectors("arms", arms)
    duels = list(itertools.combinations_with_replacement(range(len(gains)), 2))
    loss = [[Fraction(2 - both, 2) for both in (gains[i] + gains[j]).tolist()] for i, j in duels]
    feedback = [np.array(["loss", "tie", "win"])[gains[i] - gains[j] + 1] for i, j in duels]
    return PartialMonitoringGame(loss, feedback, action_names=([f"{i} v {j}" for i, j in duels], names))


@named_game
def apple_tasting() -> PartialMonitoringGame:
    """Sell an apple unseen or taste it. Selling a rotten one loses 1, as does tasting a good one."""
    return PartialMonitoringGame(
        [[1, 0], [0, 1]], [[0, 0], [0, 1]], action_names=(("sell", "taste"), ("rotten", "good"))
    )


@named_game
def label_efficient(cost: Any = 1) -> PartialMonitoringGame:
    """Predict a label unseen, or pay `cost` to query it."""
    price = number("cost", cost)
    names = ("query", "predict 1", "predict 0"), ("0", "1")
    return PartialMonitoringGame([[price, price], [1, 0], [0, 1]], [[0, 1], [0, 0], [0, 0]], action_names=names)


@named_game
def dynamic_pricing(prices: int = 5, cost: Any = 2) -> PartialMonitoringGame:
    """Name a price and see only whether it sold. Lose what more the buyer would have paid, or `cost` with no sale.

    Losses are divided by the largest.
    """
    levels, unsold = range(checks.whole("prices", prices, 2, _MAX_SIDE)), number("cost", cost)
    largest = max(unsold, -unsold, Fraction(levels[-1]))
    loss = [[(value - price if value >= price else unsold) / largest for value in levels] for price in levels]
    feedback = [[int(value >= price) for value in levels] for price in levels]
    names = [f"price {level}" for level in levels], [f"worth {level}" for level in levels]
    return PartialMonitoringGame(loss, feedback, action_names=names)


@named_game
def exhibit1() -> PartialMonitoringGame:
    """The difference of the two losses can be estimated, and neither loss can. A stand-in from "Bandit Algorithms"."""
    return PartialMonitoringGame([[0, "1/2", "1/2", 1], ["1/2", 0, 1, "1/2"]], [[0, 1, 0, 1], [1, 0, 1, 0]])


@named_game
def exhibit2() -> PartialMonitoringGame:
    """The spam game at cost 1/2, which is easy only thanks to a degenerate action."""
    return spam("1/2")


@named_game
def exhibit3() -> PartialMonitoringGame:
    """Easy but not point-local: two blank actions have cells that touch in a point. Our reconstruction."""
    return PartialMonitoringGame([[0, 1, 1], [1, 0, 1], ["1/2"] * 3], [_BLANK, _BLANK, _REVEALING])


@named_game
def exhibit4() -> PartialMonitoringGame:
    """Easy, with three degenerate actions, of which one is needed. Figure 37.2 of a draft of "Bandit Algorithms"."""
    loss = [[0, 1, 1], [1, 0, 1], ["1/2"] * 3, ["3/4", "1/4", "3/4"], [1, "1/2", "1/2"], [1, "1/4", "3/4"]]
    return PartialMonitoringGame(loss, [_REVEALING, _BLANK, _BLANK, _REVEALING, _BLANK, _BLANK])


@named_game
def theorem5(symbols: int = 3) -> PartialMonitoringGame:
    """Easy, with two actions, yet regret is at least (symbols - 1) sqrt(T) / 45 for large T."""
    outcomes = np.arange(2 * checks.whole("symbols", symbols, 2, _MAX_SIDE) - 2)
    return PartialMonitoringGame([1 - outcomes % 2, outcomes % 2], [(outcomes + 1) // 2, outcomes // 2])
