"""The posterior's Markov chain, and the two learners that draw from it, in plain NumPy."""

import math

import numpy as np
from scipy.special import rel_entr

from fair_envs import Agent
from tests.plain.monitoring_geometry import geometry


class Sampler(Agent):
    needs = ("action", "symbol")
    precision = 0.0

    def start(self, seat):
        self.rng, self.symbols, self.loss, self.t = seat.rng, seat.symbols, seat.loss, 0
        self.pareto, self.signals, outcomes = geometry(seat).pareto, geometry(seat).signals, seat.shape[1]
        splits = [tuple(list(dict.fromkeys(row)).index(symbol) for symbol in row) for row in seat.symbols.tolist()]
        views = sorted(set(splits))
        self.view, self.telling = np.array([views.index(split) for split in splits]), np.max(views, axis=1) > 0
        self.rows, self.counts = self.signals.reshape(-1, outcomes), np.zeros(self.signals.shape[:2])
        self.plays, self.basis = np.zeros(len(views)), np.vstack([np.eye(outcomes - 1), -np.ones(outcomes - 1)])
        self.mode = self.u = np.full(outcomes, 1 / outcomes)
        self.directions, self.rest = None, 0

    def prepare(self):
        self.rest -= 1
        if self.directions is not None:
            is_stale = self.telling & (self.plays > 0) & (self.plays >= 1.5 * self.refreshed)
            if self.rest > 0 or not is_stale.any():
                return
        seen = self.counts.ravel() > 0
        rows = np.vstack([self.rows[seen], np.eye(len(self.u))])
        weights, slopes = np.append(self.counts.ravel()[seen], np.ones(len(self.u))), rows @ self.basis
        while True:
            masses = rows @ self.mode
            gradient = slopes.T @ (weights / masses) - self.precision * self.mode @ self.basis
            curvature = slopes.T * (weights / masses**2) @ slopes + self.precision * self.basis.T @ self.basis
            step = np.linalg.solve(curvature, gradient)
            if (decrement := math.sqrt(abs(gradient @ step))) < 0.1:
                break
            self.mode = self.mode + self.basis @ step / (1 + decrement)
        self.directions = np.linalg.inv(np.linalg.cholesky(curvature)) @ self.basis.T
        self.refreshed, self.rest = self.plays.copy(), len(self.u) // 8

    def density(self, u):
        seen = self.counts.ravel() > 0
        return self.counts.ravel()[seen] @ np.log(self.rows[seen] @ u) - self.precision * u @ u / 2

    def sweep(self):
        for d in self.directions:
            start = -12 * self.rng.random()
            low, high = (
                max(start, (-self.u[d > 0] / d[d > 0]).max()),
                min(start + 12, (-self.u[d < 0] / d[d < 0]).min()),
            )
            level = self.density(self.u) + math.log(1 - self.rng.random())
            while self.density(self.u + (x := low + (high - low) * self.rng.random()) * d) < level:
                low, high = (x, high) if x < 0 else (low, x)
            self.u = self.u + x * d
        return self.u

    def update(self, feedback):
        self.counts[feedback.action, feedback.symbol] += 1
        self.plays[self.view[feedback.action]] += 1


class TSPM(Sampler):
    precision = 0.001

    def strategy(self, context):
        self.prepare()
        return np.eye(len(self.loss))[self.pareto[(self.loss[self.pareto] @ self.sweep()).argmin()]]


class IDS(Sampler):
    until = 0

    def plan(self):
        self.prepare()
        draws, moves = np.array([self.sweep() for _ in range(32)]), np.eye(len(self.loss))
        losses = draws @ self.loss[self.pareto].T
        labels, mean = losses.argmin(axis=1), draws.mean(axis=0)
        gap = self.gap = self.loss @ mean - losses.min(axis=1).mean()
        if len(set(labels)) == 1:
            return moves[self.pareto[labels[0]]]
        given = [((labels == a).mean(), draws[labels == a].mean(axis=0)) for a in set(labels)]
        info = sum(share * rel_entr(self.signals @ u, self.signals @ mean).sum(axis=1) for share, u in given)
        info = info[[list(self.view).index(view) for view in self.view]] * self.telling[self.view]
        cost, gain = gap - gap[:, None], info - info[:, None]
        with np.errstate(all="ignore"):
            x = np.where((cost > 0) & (gain > 0), np.clip(gap[:, None] / cost - 2 * info[:, None] / gain, 0, 1), 0)
            ratios = np.where(
                info[:, None] + x * gain > 0, (gap[:, None] + x * cost) ** 2 / (info[:, None] + x * gain), np.inf
            )
        c, d = np.unravel_index(ratios.argmin(), ratios.shape)
        return (1 - x[c, d]) * moves[c] + x[c, d] * moves[d] if ratios.min() < np.inf else moves[gap.argmin()]

    def strategy(self, context):
        self.t += 1
        if self.t > self.until:
            self.mixture, self.until = self.plan(), self.t - 1 + min(32, 1 + self.t // 64)
            self.due = math.sqrt(len(self.u) / 8) * self.t ** (1 / 3)
        plays = np.where(self.telling, self.plays, np.inf)
        if plays.min() >= self.due - 1e-9:
            return self.mixture
        return np.eye(len(self.loss))[np.where(self.view == plays.argmin(), self.gap, np.inf).argmin()]
