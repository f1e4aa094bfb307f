"""The benchmark's tasks: in each family, distributions of games against oblivious, adaptive and self-play opponents.

In every distribution all orders of the actions are equally likely, so that no action is worth favouring.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from fair_envs.games.game import Game
from fair_envs.games.loading import load_game
from fair_envs.games.partial_monitoring import PartialMonitoringGame

#: Game k of every task has this seed plus k. Nothing may be tuned on such seeds.
FIRST_SEED = 2_000_000_000


class Task(NamedTuple):
    """`draw` makes the game of a seed. Without a `metric`, it is the one that usually ranks against the opponent."""

    label: str
    draw: Callable[[int], Game]
    opponent: str | None = None
    metric: str | None = None


class Track(NamedTuple):
    """A family's tasks, and the theory agents that play them."""

    tasks: list[Task]
    theory: list[str]


def _drawn(name: str, **options: Any) -> Callable[[int], Game]:
    """Games whose entries are independent and alike need no shuffling."""
    return lambda seed: load_game(name, **options, seed=seed)


def _spam(least: int, most: int) -> Callable[[int], Game]:
    """The spam game, at a cost of `least` to `most` hundredths, with its actions and its outcomes shuffled."""

    def draw(seed: int) -> Game:
        rng = np.random.default_rng(seed)
        plain = load_game("spam", cost=Fraction(int(rng.integers(least, most + 1)), 100)).arguments()
        order = np.ix_(rng.permutation(3), rng.permutation(2))
        loss, feedback = (np.array(plain[table], object)[order].tolist() for table in ("loss", "feedback"))
        return PartialMonitoringGame(loss, feedback, name="spam")

    return draw


_MATRIX = "random_matrix", _drawn("random_matrix", rows=4, columns=4)
_GENERAL = "random_general_sum", _drawn("random_general_sum", players=3)
_GROUPS = _drawn("random_groups", experts=4, groups=4, active=2)
TRACKS = {
    "fair_zero_sum": Track(
        # Any fixed row beats the game's value against most fixed columns, so Nash regret would say little there.
        [Task(*_MATRIX, "random_fixed", "external_regret"), Task(*_MATRIX, "informed_hedge"), Task(*_MATRIX, "self")],
        ["anchored_matching", "fair_etc", "fair_ucb", "exp3_ix", "tsallis_inf"],
    ),
    "partial_monitoring": Track(
        [Task("easy_spam", _spam(20, 45), "informed_hedge"), Task("hard_spam", _spam(60, 100), "random_fixed")],
        ["exo", "ids", "neighborhood_watch2", "rel_exp3", "forced_exploration", "cbp", "rand_cbp", "tspm"],
    ),
    "full_information": Track(
        [
            Task(*_GENERAL, "random_fixed"),
            Task("random_zero_sum", _drawn("random_zero_sum", actions=4), "best_response"),
            Task(*_GENERAL, "self"),
        ],
        [
            *("hood", "echo", "optimistic_hedge", "optimistic_gradient", "magnetic_mirror_descent", "log_barrier"),
            *("hedge", "regret_matching_plus", "predictive_regret_matching_plus"),
        ],
    ),
    "groupwise": Track(
        [
            Task("random_groups", _GROUPS),
            Task("adversarial_groups", lambda seed: _GROUPS(seed).replace(adversary=True)),
        ],
        ["ada_normal_hedge", "pair_hedge", "hedge"],
    ),
}
