"""Groupwise games and their learners in plain NumPy."""

import numpy as np

from fair_envs import Agent, GroupwiseGame, load_game


def normalised(weights):
    total = weights.sum()
    return weights / total if total > 0 else np.full(len(weights), 1 / len(weights))


class PairHedge(Agent):
    needs = ("payoffs", "groups")

    def __init__(self, anytime=True):
        self.anytime = anytime

    def start(self, seat):
        self.regret, self.t, self.horizon = np.zeros((seat.groups, seat.actions)), 0, seat.horizon
        self.spread = np.log(self.regret.size)

    def strategy(self, context):
        self.t += 1
        self.active = np.flatnonzero(context)
        eta = 2 * np.sqrt(self.spread / self.t) if self.anytime else np.sqrt(8 * self.spread / self.horizon)
        scores = eta * self.regret[self.active]
        self.p = normalised(np.exp(scores - scores.max(initial=-np.inf)).sum(axis=0))
        return self.p

    def update(self, feedback):
        self.regret[self.active] += (feedback.payoffs - self.p @ feedback.payoffs) / 2


class AdaNormalHedge(Agent):
    needs = ("payoffs", "groups")

    def start(self, seat):
        self.regret, self.movement = np.zeros((2, seat.groups, seat.actions))

    def strategy(self, context):
        self.active = np.flatnonzero(context)
        regret, scale = self.regret[self.active], 3 * (self.movement[self.active] + 1)
        weights = np.exp(np.maximum(regret + 1, 0) ** 2 / scale) - np.exp(np.maximum(regret - 1, 0) ** 2 / scale)
        self.p = normalised(weights.sum(axis=0))
        return self.p

    def update(self, feedback):
        latest = (feedback.payoffs - self.p @ feedback.payoffs) / 2
        self.regret[self.active] += latest
        self.movement[self.active] += np.abs(latest)


AGENTS = {"pair_hedge": PairHedge, "ada_normal_hedge": AdaNormalHedge}


class Feedback:
    def __init__(self, t, payoffs):
        self.t, self.payoffs = t, payoffs


def group_regret(game, learner, rounds, rng):
    """Each group's regret in a game on a table of losses in [0, 1], for a learner that needs only the payoffs."""
    learner.start(game.seat(0, rounds))
    rows, experts = game.losses.shape
    if game.order == "sampled":
        order = rng.integers(rows, size=rounds)
    else:
        order = np.arange(rounds) * rows // rounds if game.order == "phases" else np.arange(rounds) % rows
    regret = np.zeros((game.groups.shape[1], experts))
    for t, row in enumerate(order, 1):
        groups, losses = game.groups[row], game.losses[row]
        p = learner.strategy(groups)
        if game.noise:
            losses = 1.0 * (rng.random(experts) < losses)
        if game.adversary:
            favoured = p > 1 / experts + 1e-9
            losses = losses * (favoured if favoured.any() else np.arange(experts) == 0)
        regret[groups] += p @ losses - losses
        learner.update(Feedback(t, 1 - 2 * losses))
    return regret.max(axis=1)


def loop(game, players, rounds, rng):
    return np.array([group_regret(game, players[0], rounds, rng).max()])


def random_table(rounds, experts, groups, active, seed=0):
    """A game of uniform losses in which each round is in `active` of the groups."""
    rng = np.random.default_rng(seed)
    members = np.zeros((rounds, groups), bool)
    for row in members:
        row[rng.choice(groups, active, replace=False)] = True
    return GroupwiseGame(rng.random((rounds, experts)), members, order="cycle", name=f"{active} active")


def sized(actions):
    return load_game("random_groups", experts=actions), []
