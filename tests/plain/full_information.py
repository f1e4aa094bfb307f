"""Full-information games in plain NumPy, for payoffs in [-1, 1]."""

import math

import numpy as np

from fair_envs import Agent, Feedback, load_game


def softmax(scores):
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def positive_share(scores):
    weights = np.maximum(scores, 0)
    mass = weights.sum()
    return weights / mass if mass > 0 else np.full(len(scores), 1 / len(scores))


def gibbs(w):
    """softmax(w) for w <= 0, with the log of its normaliser, and w's mean and variance under it."""
    weights = np.exp(w)
    mass = weights.sum()
    x = weights / mass
    mean = x @ w
    return x, math.log(mass), mean, x @ (w * w) - mean * mean


class Learner(Agent):
    """Keeps the last round's advantages `g` and their sum `y`."""

    needs = ("payoffs",)

    def __init__(self, eta=None):
        self.eta = eta

    def start(self, seat):
        self.players, self.k, self.t = len(seat.shape), math.log(seat.actions), 0
        self.y, self.g = np.zeros((2, seat.actions))

    def strategy(self, context):
        self.t += 1
        self.x = self.choose()
        return self.x

    def update(self, feedback):
        self.g = feedback.payoffs - self.x @ feedback.payoffs
        self.y += self.g


class Hedge(Learner):
    def choose(self):
        return softmax((self.eta or math.sqrt(2 * self.k / self.t)) * self.y)


class OptimisticHedge(Learner):
    def choose(self):
        return softmax((self.eta or 0.25) * (self.y + self.g))


class RegretMatching(Learner):
    def choose(self):
        return positive_share(self.y)


class RegretMatchingPlus(RegretMatching):
    def update(self, feedback):
        super().update(feedback)
        self.y = np.maximum(self.y, 0)


class PredictiveRegretMatchingPlus(RegretMatchingPlus):
    def choose(self):
        return positive_share(self.y + self.g)


class FictitiousPlay(Learner):
    def choose(self):
        return 1.0 * (np.arange(len(self.y)) == self.y.argmax()) if self.t > 1 else positive_share(self.y)


class LRLOFTRL(Learner):
    def choose(self):
        th = (self.eta or min(1 / 256, 1 / (128 * self.players))) * (self.y + self.g)
        top = th.max()
        if top >= -2 or (1 / (-1 - th)).sum() >= 1:
            return self.solve(top - th, np.ones(len(th)), 1)
        return self.solve(-1, -th, -2 / top)

    @staticmethod
    def solve(offset, slope, z):
        """x = 1 / (offset + z slope), at the z where it sums to 1."""
        while True:
            x = 1 / (offset + z * slope)
            mass = x.sum()
            if mass - 1 < 1e-11:
                return x / mass
            z += mass * (mass - 1) / ((x * x) @ slope)


class CautiousOptimism(Learner):
    def choose(self):
        th = (self.eta or min(1 / 50, 1 / (12 * math.sqrt(2) * self.players))) * (self.y + self.g)
        alpha, x = 2 + 2 * self.k + 70 * self.k**2, softmax(th)
        if x @ th >= 1 - alpha:
            return x
        top = th.max()
        lam = (alpha - 1) / max(alpha - 1, abs(top))
        while True:
            x, _, mean, variance = gibbs(lam * (th - top))
            step = (lam * top + mean + alpha - 1) / (top + (mean + variance) / lam)
            if abs(step) < 1e-12 * lam:
                return x
            lam -= step


class LogBarrier(Learner):
    def choose(self):
        th = (self.eta or 1) * (self.y + self.g)
        return LRLOFTRL.solve(th.max() - th, np.ones(len(th)), 1)


class MagneticMirrorDescent(Learner):
    def start(self, seat):
        super().start(seat)
        self.logits = np.zeros(seat.actions)

    def choose(self):
        return softmax(self.logits)

    def update(self, feedback):
        eta = self.eta or 0.1
        self.logits = (np.log(self.x) + eta * feedback.payoffs) / (1 + eta * 0.1)


def project(y):
    return np.maximum(0, y - ((np.sort(y)[::-1].cumsum() - 1) / np.arange(1, len(y) + 1)).max())


class OptimisticGradient(Learner):
    def start(self, seat):
        super().start(seat)
        self.z, self.step = np.full(seat.actions, 1 / seat.actions), 0

    def choose(self):
        return project(self.z + self.step)

    def update(self, feedback):
        self.step = (self.eta or 0.1) * feedback.payoffs
        self.z = project(self.z + self.step)


class Forecaster(Learner):
    """Also keeps `stages`, whose sum is the forecast of the next `g`."""

    def update(self, feedback):
        super().update(feedback)
        error = self.g
        for stage in self.stages:
            error = error - stage
            stage += error / len(self.stages)


class ECHO(Forecaster):
    def start(self, seat):
        super().start(seat)
        self.stages, self.r = np.zeros((self.players, seat.actions)), 1.0

    def choose(self):
        """Newton's method on r = sqrt(lam / (1 - lam)), bisecting whenever it leaves the bracket."""
        th = (self.eta or 0.1) * (self.y + self.stages.sum(axis=0))
        top, offset, low, high = th.max(), 2 * (self.k**2 + 2 * self.k + 2) + 3, 1e-26, 1e26
        while True:
            r = self.r
            s = r / math.hypot(1, r)
            x, log_mass, mean, variance = gibbs(s * (th - top))
            f = r - offset - log_mass - 2 * s * top - mean
            step = f / (1 - (2 * s * top + 2 * mean + variance) / (r + r**3))
            if abs(step) < 1e-12 * r:
                return x
            low, high = (low, r) if f > 0 else (r, high)
            self.r = r - step if low < r - step < high else math.sqrt(low * high)


class HOOD(Forecaster):
    """Plays on the padded actions, as the paper does."""

    def start(self, seat):
        super().start(seat)
        self.seat, self.fallback, self.r = seat, None, 1.0
        self.copies = np.minimum(np.arange(max(seat.shape)), seat.actions - 1)
        self.stages, self.k = np.zeros((self.players + 1, seat.actions)), math.log(len(self.copies))
        self.level, self.step = 4 + self.k + self.k**2 / 4, self.eta or 1 / (60 * (self.players + 1) ** 3)

    def choose(self):
        if self.fallback:
            return self.fallback.strategy(None)
        th = self.step * (self.y + self.stages.sum(axis=0))[self.copies]
        top, c, k = th.max(), 1.5 * self.level, self.k

        def root(p, q):
            d = math.sqrt(p * p + 4 * c * q)
            return (p + d) / (2 * c) if p >= 0 else 2 * q / (d - p)

        low, high, r, step = root(top - k / 2, c - k / 2), root(top + 1.5 * k, c + k / 2), self.r, math.inf
        while True:
            r = self.r = min(high, max(low, r))
            s = r / math.hypot(1, r)
            b = s / (1 + s)
            if abs(step) <= 1e-8 * r:
                return np.bincount(self.copies, softmax(b * th))
            _, log_mass, mean, variance = gibbs(b * (th - top))
            entropy = log_mass - mean
            f = c * (r - 1 / r) - top - mean / b - (1 + 1 / (2 * s)) * entropy
            step = f / (c * (1 + 1 / r**2) - (variance / (1 + s) - entropy) / (2 * s * r * (1 + r * r)))
            r -= step

    def update(self, feedback):
        if self.fallback:
            self.fallback.update(feedback)
            return
        super().update(feedback)
        if self.y.max() > 3 * self.level / self.step:
            self.fallback = Hedge()
            self.fallback.start(self.seat)


class BlumMansour(Learner):
    """Over anytime Hedge, with all its copies in one matrix."""

    def start(self, seat):
        super().start(seat)
        self.gains, self.identity = np.zeros((seat.actions, seat.actions)), np.eye(seat.actions)

    def choose(self):
        scores = math.sqrt(2 * self.k / self.t) * self.gains
        rows = np.exp(scores - scores.max(axis=1, keepdims=True))
        rows /= rows.sum(axis=1, keepdims=True)
        return positive_share(np.linalg.solve((self.identity - rows + 1).T, np.ones(len(rows))))

    def update(self, feedback):
        self.gains += self.x[:, None] * feedback.payoffs


AGENTS = {
    "blum_mansour": BlumMansour,
    "cautious_optimism": CautiousOptimism,
    "echo": ECHO,
    "fictitious_play": FictitiousPlay,
    "hedge": Hedge,
    "hood": HOOD,
    "log_barrier": LogBarrier,
    "magnetic_mirror_descent": MagneticMirrorDescent,
    "optimistic_gradient": OptimisticGradient,
    "lrl_oftrl": LRLOFTRL,
    "optimistic_hedge": OptimisticHedge,
    "predictive_regret_matching_plus": PredictiveRegretMatchingPlus,
    "regret_matching": RegretMatching,
    "regret_matching_plus": RegretMatchingPlus,
}


def loop(game, players, rounds, rng):
    for index, player in enumerate(players):
        player.start(game.seat(index, rounds))
    tables = [np.moveaxis(table, index, -1).copy() for index, table in enumerate(game.payoffs)]
    regrets = [np.zeros(count) for count in game.shape]
    for t in range(1, rounds + 1):
        strategies = [player.strategy(None) for player in players]
        for index, (player, values) in enumerate(zip(players, tables, strict=True)):
            for other in strategies[:index] + strategies[index + 1 :]:
                values = other @ values.reshape(len(other), -1)
            regrets[index] += values - strategies[index] @ values
            player.update(Feedback(t=t, payoffs=values))
    return np.array([regret.max() for regret in regrets])


def sized(actions, players=2):
    game = load_game("random_general_sum", players=players, actions=actions, seed=actions)
    return game, ["optimistic_hedge"] * (players - 1)
