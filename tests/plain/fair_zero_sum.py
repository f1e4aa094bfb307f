"""Fair zero-sum games in plain NumPy, for payoffs in [0, 1] with Bernoulli noise."""

import math

import numpy as np
from scipy.optimize import linprog

from fair_envs import Agent, Feedback, load_game


def softmax(scores):
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def maximin(matrix):
    """The row player's optimal strategy, and the value."""
    weights = linprog(np.ones(len(matrix)), A_ub=-(matrix.T + 1), b_ub=-np.ones(matrix.shape[1])).x.clip(0)
    return weights / weights.sum(), 1 / weights.sum() - 1


def floor_maps(seat):
    """For the seat and for its opponent, the matrix that takes a submitted strategy to the one played."""
    floors = seat.floors or (np.full(seat.shape[0], seat.alpha / seat.shape[0]), None)
    floors = [
        np.zeros(count) if least is None else np.array(least) for least, count in zip(floors, seat.shape, strict=True)
    ]
    return [(1 - least.sum()) * np.eye(len(least)) + least for least in floors][:: 1 - 2 * seat.index]


class Exp3IX(Agent):
    needs = ("action", "probability", "reward")

    def start(self, seat):
        self.losses, self.t = np.zeros(seat.actions), 0

    def strategy(self, context):
        self.t += 1
        self.eta = math.sqrt(math.log(len(self.losses)) / (len(self.losses) * self.t))
        return softmax(-self.eta * self.losses)

    def update(self, feedback):
        self.losses[feedback.action] += (1 - feedback.reward) / (feedback.probability + self.eta / 2)


class TsallisINF(Agent):
    needs = ("action", "probability", "reward")

    def start(self, seat):
        self.losses, self.t, self.z = np.zeros(seat.actions), 0, 0.0

    def strategy(self, context):
        self.t += 1
        eta = 2 / math.sqrt(self.t)
        while True:
            self.z = min(self.z, self.losses.min() - 2 / eta)
            x = 4 / (eta * (self.losses - self.z)) ** 2
            excess = x.sum() - 1
            if abs(excess) < 1e-10:
                return x / x.sum()
            self.z -= excess / (eta * (x**1.5).sum())

    def update(self, feedback):
        self.losses[feedback.action] += (1 - feedback.reward) / feedback.probability


class MatrixLearner(Agent):
    needs = ("action", "reward", "opponent_actions")

    def start(self, seat):
        self.seat, self.t, self.x = seat, 0, None
        self.counts, self.sums = np.zeros((2, seat.actions, seat.others[0]))

    def solve(self, estimate):
        own, other = floor_maps(self.seat)
        self.fair = own @ estimate @ other.T
        self.x, self.value = maximin(self.fair)

    def update(self, feedback):
        cell = feedback.action, feedback.opponent_actions[0]
        self.counts[cell] += 1
        self.sums[cell] += feedback.reward
        if self.is_news(cell):
            self.x = None


class FairUCB(MatrixLearner):
    def strategy(self, context):
        self.t += 1
        if self.x is None or self.t >= 2 * self.solved_at:
            width, counts = math.sqrt(math.log(2 * self.counts.size * self.t**2) / 2), np.maximum(self.counts, 1)
            self.solve(np.where(self.counts > 0, np.minimum(1, self.sums / counts + width / np.sqrt(counts)), 1))
            self.solved_at, self.solved_counts = self.t, self.counts.copy()
        return self.x

    def is_news(self, cell):
        return self.counts[cell] >= (1.02 if self.counts.size <= 25 else 1.1) * self.solved_counts[cell]


class FairETC(MatrixLearner):
    def start(self, seat):
        super().start(seat)
        cells = self.counts.size
        self.k = math.ceil((seat.horizon / cells) ** (2 / 3) * (math.log(2 * cells * seat.horizon) / 2) ** (1 / 3))

    def strategy(self, context):
        self.t += 1
        if self.t <= self.counts.size * self.k:
            actions = np.arange(self.seat.actions)
            return 1.0 * (actions == self.t % len(actions)) if self.seat.index else np.ones(len(actions)) / len(actions)
        if self.x is None:
            self.solve(np.where(self.counts >= math.ceil(self.k / 2), self.sums / np.maximum(self.counts, 1), 1))
        return self.x

    def is_news(self, cell):
        return self.counts[cell] == math.ceil(self.k / 2)


class AnchoredMatching(Agent):
    needs = ("action", "reward", "opponent_actions")

    def __init__(self, proved=False):
        self.proved = proved

    def start(self, seat):
        m, n = seat.actions, seat.others[0]
        self.own, self.other = floor_maps(seat)
        self.counts, self.sums, self.upper = np.zeros((m, n)), np.zeros((m, n)), np.ones((m, n))
        self.a, self.b, self.y, self.z = np.ones(m) / m, np.ones(m) / m, np.ones(n) / n, np.zeros(m)
        self.lead = self.squares = self.w = self.last_for_a = self.last_for_y = 0

    def strategy(self, context):
        return (1 - self.w) * self.a + self.w * self.b

    def update(self, feedback):
        t, m, j = feedback.t, len(self.a), feedback.opponent_actions[0]
        self.counts[feedback.action, j] += 1
        self.sums[feedback.action, j] += feedback.reward
        s, c = self.counts[:, j].sum(), self.counts[:, j] + 1
        bonus = np.sqrt(np.log(m * (s + 1) ** 2) / 2 / c) if self.proved else 0.4 * np.sqrt(np.log1p(s / m / c) / c)
        mean, kept = (self.sums[:, j] + 1) / c, 1 if self.proved else min(1, math.sqrt((s + 100) / t))
        self.upper[:, j] = (mean + bonus).clip(0, 1)
        u = kept * self.upper[:, j] + (1 - kept) * mean.clip(0, 1)
        d = (self.b - self.a) @ u
        self.lead, self.squares = max(0, self.lead + d), self.squares + d * d
        self.w = min(1, max(0, self.lead / (math.log(t + 1) * math.sqrt(self.squares) / 2 + 1e-9) - 1))
        self.z = np.maximum(-0.04 * math.sqrt(t), self.z + u - self.b @ u)
        positive = self.z.clip(0) if self.z.max() > 0 else np.ones(m)
        self.b = positive / positive.sum()
        g = self.upper @ (self.y @ self.other)
        self.a, self.last_for_a = self.step(self.a, 2 * g - self.last_for_a, 0.1 / math.sqrt(t)), g
        g = -(self.a @ self.own) @ self.upper
        self.y, self.last_for_y = self.step(self.y, 2 * g - self.last_for_y, 0.3 / math.sqrt(t)), g

    @staticmethod
    def step(p, e, mu):
        p = p * np.maximum(0.1, 1 + e - p @ e) + mu / len(p)
        return p / p.sum()


class HistoryHedge(MatrixLearner):
    """With a dictionary of every context, where the agent has a table of fixed size."""

    DISCOUNTS, MEMORIES = np.array([[1], [0.95], [0.7], [0.3]]), np.array([1, 0.99, 0.95, 0.8])

    def start(self, seat):
        super().start(seat)
        self.history, self.table, self.squares = [(-1, -1)] * 8, {}, 0.0
        self.records, self.top = np.zeros((4, 2, 25 * 36)), np.zeros((2, 9))

    def strategy(self, context):
        self.t += 1
        if self.x is None or self.t >= 2 * self.solved_at:
            counts = np.maximum(self.counts, 1)
            variance = max(0, self.squares - (self.sums**2 / counts).sum()) / max(1, (counts - 1).sum())
            upper = self.sums / counts + np.sqrt(2 * variance * math.log(self.t) / counts)
            self.upper = np.where(self.counts > 0, upper, 1).clip(0, 1)
            self.solve(self.upper)
            self.solved_at, self.solved_counts = self.t, self.counts.copy()
        own, other = zip(*self.history, strict=True)
        self.contexts = [(), *((k, *h[:d]) for k, h in enumerate((other, own, self.history)) for d in range(1, 9))]
        advice = np.array([a for context in self.contexts for a in self.advice(context)])
        self.awake, self.experts = advice >= 0, np.eye(self.seat.actions)[advice]
        mixtures = np.array([self.mix(record, self.experts, self.awake) for record in self.records])
        self.mixtures = np.array([*mixtures, *np.eye(self.seat.actions)[mixtures.argmax(axis=1)], self.x])
        self.played = self.mix(self.top, self.mixtures, 1)
        return self.played

    def advice(self, context):
        if context not in self.table:
            return [-1] * 36
        reply, found = self.upper.argmax(axis=0), []
        onward = reply[self.upper.argmin(axis=1)]
        for own, other in zip(*self.table[context], strict=True):
            against_counts, their_reply = (self.upper * other).sum(1).argmax(), (self.upper.T * own).sum(1).argmin()
            for a in (against_counts, reply[other.argmin()], reply[their_reply]):
                found += [a, onward[a], onward[onward[a]]]
        return found

    @staticmethod
    def mix(record, strategies, awake):
        high, low = ((record[0] + step).clip(0) ** 2 / (3 * (record[1] + 1)) for step in (1, -1))
        weights = (awake * np.exp(low.clip(0, 600)) * np.expm1((high - low).clip(0, 50))) @ strategies
        return weights / weights.sum() if weights.any() else np.ones(len(weights)) / len(weights)

    def update(self, feedback):
        i, j = feedback.action, feedback.opponent_actions[0]
        u = self.upper[:, j]
        for record, g, mixture in zip(self.records, self.MEMORIES, self.mixtures, strict=False):
            r = self.experts @ u - mixture @ u
            record[:] = np.where(self.awake, [g * record[0] + r, g * g * record[1] + r * r / 2], record)
        r = self.mixtures @ u - self.played @ u
        self.top = np.array([0.995 * self.top[0] + r, 0.995**2 * self.top[1] + r * r / 2])
        for context in self.contexts:
            own, other = self.table.get(context, (0, 0))
            seen = np.eye(self.seat.actions)[i], np.eye(self.seat.others[0])[j]
            self.table[context] = self.DISCOUNTS * own + seen[0], self.DISCOUNTS * other + seen[1]
        self.history, self.squares = [(i, j), *self.history[:-1]], self.squares + feedback.reward**2
        super().update(feedback)

    def is_news(self, cell):
        return self.counts[cell] >= 1.1 * self.solved_counts[cell]


class InformedHedge(Agent):
    """As the column player."""

    informed, needs = True, ("submitted_actions",)

    def start(self, seat):
        self.fair, self.conceded, self.t = seat.game.fair_matrix, np.zeros(seat.actions), 0

    def strategy(self, context):
        self.t += 1
        return softmax(-2 * math.sqrt(math.log(len(self.conceded)) / self.t) * self.conceded)

    def update(self, feedback):
        self.conceded += self.fair[feedback.submitted_actions[0]]


AGENTS = {
    "anchored_matching": AnchoredMatching,
    "exp3_ix": Exp3IX,
    "history_hedge": HistoryHedge,
    "tsallis_inf": TsallisINF,
    "fair_ucb": FairUCB,
    "fair_etc": FairETC,
    "informed_hedge": InformedHedge,
}


def loop(game, players, rounds, rng):
    (m, _), alpha, fair, value = game.shape, game.alpha, game.fair_matrix, game.solve().value
    for index, player in enumerate(players):
        seat = game.seat(index, rounds)
        seat.rng, seat.game = rng, game
        player.start(seat)
    regret = 0.0
    for t in range(1, rounds + 1):
        x, q = (player.strategy(None) for player in players)
        u = rng.random(4)
        a, j = int(x[:-1].cumsum().searchsorted(u[0])), int(q[:-1].cumsum().searchsorted(u[1]))
        i = int(u[2] / alpha * m) if u[2] < alpha else a
        reward = float(u[3] < game.payoffs[i, j])
        regret += value - x @ fair @ q
        probability = alpha / m + (1 - alpha) * x[i]
        players[0].update(Feedback(t=t, action=i, probability=probability, reward=reward, opponent_actions=(j,)))
        players[1].update(
            Feedback(t=t, action=j, probability=q[j], reward=1 - reward, opponent_actions=(i,), submitted_actions=(a,))
        )
    return np.array([regret, -regret])


def sized(actions):
    return load_game("random_matrix", rows=actions, columns=actions, seed=actions), ["informed_hedge"]
