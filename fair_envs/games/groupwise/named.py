"""Named groupwise games. Each is a short table that serves for any horizon."""

import numpy as np

from fair_envs import checks
from fair_envs.games.catalogue import named_game
from fair_envs.games.groupwise.game import GroupwiseGame

_MAX_EXPERTS = _MAX_GROUPS = 3000
_MAX_PERIOD = 10**7
_ROWS_PER_GROUP = 8


@named_game
def two_phase() -> GroupwiseGame:
    """Expert 0 is right in the horizon's first half and expert 1 in the second. Hedge loses nearly all of that half."""
    return GroupwiseGame([[0, 1], [1, 0]], [[1, 0], [0, 1]], order="phases", group_names=("first half", "second half"))


@named_game
def rare_group(period: int = 1000) -> GroupwiseGame:
    """Expert 0 is right, except in one round of every `period`. Those rounds form a group."""
    period = checks.whole("period", period, most=_MAX_PERIOD)
    is_rare = np.arange(1, period + 1) == period
    losses, groups = np.column_stack([is_rare, ~is_rare]), np.column_stack([np.ones(period, bool), is_rare])
    return GroupwiseGame(losses, groups, order="cycle", group_names=("everyone", "rare"))


@named_game
def overlapping_groups() -> GroupwiseGame:
    """Random rounds from four overlapping groups, one of them 2% of rounds. Each group has its own best expert."""
    kinds = [  # how many rounds in 100, their groups, and each expert's chance of a loss
        (38, (1, 0, 0, 0), (0.2, 0.6, 0.6, 0.7)),
        (25, (1, 1, 0, 0), (0.4, 0.2, 0.7, 0.7)),
        (25, (1, 0, 1, 0), (0.4, 0.7, 0.2, 0.7)),
        (10, (1, 1, 1, 0), (0.5, 0.3, 0.3, 0.7)),
        (1, (1, 0, 0, 1), (0.9, 0.8, 0.8, 0.1)),
        (1, (1, 1, 0, 1), (0.9, 0.7, 0.8, 0.1)),
    ]
    counts, groups, means = zip(*kinds, strict=True)
    return GroupwiseGame(
        np.repeat(means, counts, axis=0),
        np.repeat(groups, counts, axis=0),
        order="sampled",
        noise="bernoulli",
        group_names=("everyone", "left", "right", "rare"),
    )


@named_game
def random_groups(experts: int = 6, groups: int = 7, active: float = 3, seed: int = 0) -> GroupwiseGame:
    """Random rounds in about `active` groups each, from common to rare. The seed draws memberships and mean losses."""
    experts = checks.whole("experts", experts, most=_MAX_EXPERTS)
    groups = checks.whole("groups", groups, most=_MAX_GROUPS)
    rng, rows = np.random.default_rng(checks.whole("seed", seed, 0)), _ROWS_PER_GROUP * groups
    shares = 1 / np.arange(1, groups + 1)
    rates = checks.positive("active", active) * shares / shares.sum()
    members = np.array([rng.random(groups) < rates for _ in range(rows)])
    blank = GroupwiseGame(np.zeros((rows, experts)), members, order="sampled", noise="bernoulli")
    return blank.drawn(rng.random(blank.draws()))


@named_game
def adaptive_adversary(experts: int = 2, groups: int = 3) -> GroupwiseGame:
    """The experts that the learner favours lose 1. Group 0 holds every round, and the others take turns."""
    experts = checks.whole("experts", experts, most=_MAX_EXPERTS)
    turns = checks.whole("groups", groups, 2, _MAX_GROUPS) - 1
    members = np.column_stack([np.ones(turns, bool), np.eye(turns, dtype=bool)])
    names = ("everyone", *(f"turn {turn}" for turn in range(turns)))
    return GroupwiseGame(np.ones((turns, experts)), members, order="cycle", adversary=True, group_names=names)
