"""Partial monitoring in plain NumPy, for losses in [0, 1] and games that are not trivial.

They read only the two matrices from their seat. The cells and estimators are worked out anew, once for each game.
"""

import functools
import math
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog

from fair_envs import Agent, Feedback, PartialMonitoringGame
from tests.plain.fair_zero_sum import softmax
from tests.plain.monitoring_exo import ExO
from tests.plain.monitoring_geometry import geometry
from tests.plain.monitoring_posterior import IDS, TSPM


def estimators(cells, wanted):
    """A table [pair, action, symbol], for pairs that each come with the actions that they may use."""
    return np.array([cells.estimator(pair, actions) for pair, actions in wanted])


@functools.cache
def against_first(cells, actions):
    table = estimators(cells, [((a, cells.pareto[0]), actions) for a in cells.pareto[1:]])
    return np.concatenate([np.zeros_like(table[:1]), table])


def stationary(chain):
    for k in range(len(chain) - 1, 0, -1):
        chain[:k, k] /= chain[k, :k].sum()
        chain[:k, :k] += chain[:k, k, None] * chain[k, :k]
    p = np.ones(len(chain))
    for k in range(1, len(chain)):
        p[k] = p[:k] @ chain[:k, k]
    return p / p.sum()


@functools.cache
def watch_graph(cells):
    """For each edge (j, a), with j and a as places among the Pareto actions: v^aj, and who is in N_aj."""
    pareto, shared = list(cells.pareto), cells.neighborhoods
    table, pairs = estimators(cells, list(shared.items())), np.searchsorted(pareto, list(shared))
    edges = np.vstack([pairs[:, ::-1], pairs, [(j, j) for j in range(len(pareto))]])
    values = np.concatenate([table, -table, np.zeros((len(pareto), *table.shape[1:]))])
    members = [*shared.values(), *shared.values(), *(cells.alike[j] for j in pareto)]
    watchers = np.array([np.bincount(each, minlength=len(cells.actions)) for each in members], float)
    return tuple(edges.T), np.ascontiguousarray(values.transpose(1, 2, 0)), watchers


class NeighborhoodWatch2(Agent):
    needs = ("action", "symbol")

    def start(self, seat):
        cells = geometry(seat)
        loss = seat.loss
        self.edges, self.values, watchers = watch_graph(cells)
        self.pareto, self.kept = list(cells.pareto), watchers.any(axis=0)
        self.watchers, self.count, self.size = watchers[:, self.kept], self.kept.sum(), abs(self.values).max()
        self.gamma = min(0.5, math.sqrt(self.count * math.log(self.count / 0.05) / seat.horizon))
        self.eta = self.gamma / (self.size * self.count)
        self.losses = np.full((len(self.pareto),) * 2, np.inf)
        self.losses[self.edges] = 0
        self.mixtures = []
        for d in np.setdiff1d(np.flatnonzero(self.kept), self.pareto):
            a, b = next(pair for pair, members in cells.neighborhoods.items() if d in members)
            i = abs(loss[a] - loss[b]).argmax()
            self.mixtures.append((d, a, b, (loss[d, i] - loss[b, i]) / (loss[a, i] - loss[b, i])))

    def strategy(self, context):
        chain = np.exp(-self.eta * (self.losses - self.losses.min(axis=1, keepdims=True)))
        self.p = stationary(chain / chain.sum(axis=1, keepdims=True) + 1e-30)
        p = np.zeros(len(self.kept))
        p[self.pareto] = self.p
        q = p.copy()
        for d, a, b, alpha in self.mixtures:
            q[d] = min(p[c] / share for c, share in ((a, alpha), (b, 1 - alpha)) if share) / (2 * self.count)
            q[a] -= alpha * q[d]
            q[b] -= (1 - alpha) * q[d]
        self.x = (1 - self.gamma) * q + self.gamma / self.count * self.kept
        return self.x

    def update(self, feedback):
        p = self.p[self.edges[0]]
        bonus = self.eta * self.size**2 * p**2 * (self.watchers @ (1 / self.x[self.kept]))
        self.losses[self.edges] += p * self.values[feedback.action, feedback.symbol] / self.x[feedback.action] - bonus


class ForcedExploration(Agent):
    needs = ("action", "probability", "symbol")

    def start(self, seat):
        cells = geometry(seat)
        self.pareto, self.values = list(cells.pareto), against_first(cells, cells.actions)
        w = abs(self.values).max(axis=(0, 2))
        self.gamma = min(0.5, (w.sum() ** 2 * math.log(len(self.pareto)) / seat.horizon) ** (1 / 3))
        self.eta = min(self.gamma / w.sum(), (self.gamma / w.sum()) ** 2)
        self.exploration, self.losses = self.gamma * w / w.sum(), np.zeros(len(self.pareto))

    def strategy(self, context):
        x = self.exploration.copy()
        x[self.pareto] += (1 - self.gamma) * softmax(-self.eta * self.losses)
        return x

    def update(self, feedback):
        self.losses += self.values[:, feedback.action, feedback.symbol] / feedback.probability


@functools.cache
def relative_estimators(cells):
    """v^aB at [B, a, action, symbol], its largest magnitudes, the actions that it needs, and who touches whom."""
    far, pareto, pairs = against_first(cells, tuple(cells.pareto)), cells.pareto, list(cells.touching)
    values, touching = far[None] - far[:, None], np.zeros((len(pareto),) * 2)
    a, b = np.searchsorted(pareto, pairs).T
    values[b, a] = estimators(cells, [(pair, pair) for pair in pairs])
    values[a, b], touching[a, b], touching[b, a] = -values[b, a], 1, 1
    own = np.eye(len(pareto), dtype=bool)
    needed = (abs(values[:, :, pareto]) > 1e-12).any(axis=3) | own[None] | own[:, None]
    return values, abs(values).max(axis=(2, 3)), needed, touching


class RelExp3(Agent):
    needs = ("action", "probability", "symbol")

    def start(self, seat):
        cells = geometry(seat)
        self.values, self.sizes, self.needed, touching = relative_estimators(cells)
        self.pareto, self.actions, count = list(cells.pareto), seat.actions, len(cells.pareto)
        crowd = 2 + (touching @ touching)[touching > 0].max()
        self.rate = math.sqrt(math.log(count) / (4 * crowd)) / self.sizes[touching > 0].max()
        self.cap, self.losses, self.t = 1 / (4 * count * self.sizes.max()), np.zeros(count), 0

    def strategy(self, context):
        self.t += 1
        count, self.anchor = len(self.losses), self.losses.argmin()
        eta, alpha = min(self.cap, self.rate / math.sqrt(self.t)), min(1 / (4 * count), self.t**-0.55)
        logs, sizes = -eta * (self.losses - self.losses[self.anchor]), self.sizes[self.anchor]
        logs -= math.log(np.exp(logs).sum())
        plausible = logs + eta * sizes / alpha > math.log(eta / self.t)
        g = self.needed[self.anchor, plausible].any(axis=0) * (eta * sizes[plausible].max(initial=0)) + alpha / count
        x = np.zeros(self.actions)
        x[self.pareto] = (1 - g.sum()) * np.exp(logs) + g
        return x

    def update(self, feedback):
        self.losses += self.values[self.anchor, :, feedback.action, feedback.symbol] / feedback.probability


class CBP(Agent):
    needs = ("action", "symbol")

    def start(self, seat):
        self.cells, self.loss, self.rng, self.t = geometry(seat), seat.loss, seat.rng, 0
        self.pairs, signals = list(self.cells.neighborhoods), self.cells.signals
        self.gaps = np.array([seat.loss[a] - seat.loss[b] for a, b in self.pairs])
        values = np.zeros((len(self.pairs), *signals.shape[:2]))
        for k, pair in enumerate(self.pairs):
            observers = list(self.cells.observers(pair))
            solution = np.linalg.lstsq(np.concatenate(signals[observers]).T, self.gaps[k])[0]
            values[k, observers] = solution.reshape(len(observers), -1).round(15)
        self.values, self.sizes = values.reshape(len(values), -1), abs(values).max(axis=2)
        self.importance, self.counts = self.sizes.max(axis=0) ** 2, np.zeros(signals.shape[:2])
        self.surveys, self.moves = {}, np.eye(seat.actions)

    def meets(self, region, a=None, tie=None):
        """Whether the open region has a point: in a's cell, and with the gap `tie` at 0, if those are given."""
        if not len(region):
            return True
        outcomes, walls = region.shape[1], self.loss[:0] if a is None else self.loss[a] - self.loss
        limits = np.vstack([np.c_[-region, np.ones(len(region))], np.c_[walls, np.zeros(len(walls))]])
        equal = np.array([[*np.ones(outcomes), 0], *([] if tie is None else [[*tie, 0]])])
        answer = linprog(-np.eye(outcomes + 1)[-1], limits, np.zeros(len(limits)), equal, np.eye(len(equal))[0])
        return answer.success and answer.x[-1] > 1e-9

    def survey(self, signs):
        """The actions that may be best, and those that may be needed as observers."""
        region = (signs[:, None] * self.gaps)[signs != 0]
        if not self.meets(region):
            return self.survey(0 * signs)
        beaten = {pair[int(sign < 0)] for pair, sign in zip(self.pairs, signs, strict=True) if sign}
        alive = [a for a in self.cells.pareto if a not in beaten and self.meets(region, a)]
        plausible, observers = np.zeros((2, len(self.loss)), bool)
        plausible[alive] = True
        for pair, gap in zip(self.pairs, self.gaps, strict=True):
            near, seen = list(self.cells.neighborhoods[pair]), list(self.cells.observers(pair))
            is_news = not (plausible[near].all() and (plausible | observers)[seen].all())
            if is_news and pair[0] in alive and pair[1] in alive and self.meets(region, pair[0], gap):
                plausible[near] = observers[seen] = True
        return plausible, observers

    def width(self, widest):
        return widest

    def strategy(self, context):
        self.t += 1
        plays, confidence = self.counts.sum(axis=1), 1.01 * math.log(self.t)
        if not plays.all():
            return self.moves[plays.argmin()]
        estimates = (self.values @ (self.counts / plays[:, None]).ravel()).round(12)
        widths = self.width(math.sqrt(confidence)) * (self.sizes @ plays**-0.5)
        signs = (np.sign(estimates) * (abs(estimates) >= widths)).astype(np.int8)
        if (key := signs.tobytes()) not in self.surveys:
            self.surveys[key] = self.survey(signs)
        plausible, observers = self.surveys[key]
        rare = plays <= np.cbrt(self.importance * self.t**2 * confidence)
        scores = np.where(plausible | observers & rare, self.importance / plays, -1)
        return self.moves[(scores >= scores.max() * (1 - 1e-11)).argmax()]

    def update(self, feedback):
        self.counts[feedback.action, feedback.symbol] += 1


class RandCBP(CBP):
    def width(self, widest):
        points = np.arange(20) * (widest / 20)
        weights = np.exp(-(points[:-1] ** 2) / 2).cumsum()
        return points[(weights / weights[-1] * (1 - 1e-6)).searchsorted(self.rng.random(len(self.pairs)))]


class RandomFixed(Agent):
    def start(self, seat):
        self.outcomes = seat.rng.dirichlet(np.ones(seat.actions))

    def strategy(self, context):
        return self.outcomes


AGENTS = {
    "neighborhood_watch2": NeighborhoodWatch2,
    "forced_exploration": ForcedExploration,
    "rel_exp3": RelExp3,
    "cbp": CBP,
    "rand_cbp": RandCBP,
    "tspm": TSPM,
    "ids": IDS,
    "exo": ExO,
    "random_fixed": RandomFixed,
}


def loop(game, players, rounds, rng):
    for index, player in enumerate(players):
        seat = game.seat(index, rounds)
        seat.rng = rng
        player.start(seat)
    (learner, adversary), loss, symbols = players, game.loss, game.symbols
    paid, by_action, by_outcome = 0.0, np.zeros(game.shape[0]), np.zeros(game.shape[1])
    for t in range(1, rounds + 1):
        x, u = learner.strategy(None), adversary.strategy(None)
        a, i = int(x[:-1].cumsum().searchsorted(rng.random())), int(u[:-1].cumsum().searchsorted(rng.random()))
        losses = loss @ u
        paid += x @ losses
        by_action += losses
        by_outcome += x @ loss
        learner.update(Feedback(t=t, action=a, probability=x[a], symbol=symbols[a, i]))
    return np.array([paid - by_action.min(), by_outcome.max() - paid])


@functools.cache
def sized(actions):
    """Forecasting a coin under squared loss, where every other forecast shows the toss. It is point-local."""
    forecasts = [Fraction(a, actions - 1) for a in range(actions)]
    loss, feedback = [[p**2, (1 - p) ** 2] for p in forecasts], [[0, a % 2] for a in range(actions)]
    return PartialMonitoringGame(loss, feedback, name="forecasting"), ["random_fixed"]
