"""Exploration by Optimisation in plain NumPy. Tables over signals are indexed [action, symbol, Pareto action]."""

import math

import numpy as np
from scipy.special import logsumexp

from fair_envs import Agent
from tests.plain.monitoring_geometry import geometry


class ExO(Agent):
    needs = ("action", "symbol")

    def start(self, seat):
        loss = seat.loss - seat.loss.min(axis=0)
        self.loss, self.unit, self.horizon = loss / loss.max(), loss.max(), seat.horizon
        self.pareto, self.signals = geometry(seat).pareto, geometry(seat).signals
        self.t, self.eta, self.spent, self.losses, self.last = 0, 1.0, 0.0, np.zeros(len(self.pareto)), None

    def price(self, q, p, estimates):
        """The plan's value and biases."""
        w = q * np.exp(-self.eta * estimates / p[:, None, None])
        sums = w.sum(axis=2, keepdims=True)
        terms = estimates + p[:, None, None] * np.log(sums) / self.eta
        lam = p @ self.loss - self.loss[self.pareto] + np.tensordot(terms, self.signals, ((0, 1), (0, 1)))
        biases = lam.max(axis=1)
        e = p[:, None] * (w / sums @ np.expm1(self.eta * biases)) / self.eta
        return ((lam - biases[:, None]).max(axis=0) + np.tensordot(e, self.signals)).max(), biases

    def solve(self, q, tolerance):
        """p, G and the sensitivity J."""
        (actions, outcomes), count, eta, shown = self.loss.shape, len(q), self.eta, self.signals.any(axis=2)
        n, rows, owner = count * outcomes, self.signals[shown], shown.nonzero()[0]
        x = np.append(np.repeat(0.9 * q + 0.1 / count, outcomes) / outcomes, np.full(actions, 1 / actions))
        slacks, sums = np.full(len(x), eta), np.repeat(np.eye(2), [n, actions], axis=1)
        for steps in range(61):
            mu, p, z = x[:n], x[n:], np.zeros((*shown.shape, count))
            m = rows @ mu.reshape(count, outcomes).T
            z[shown] = np.log(q * m.sum(axis=1, keepdims=True) / m)
            costs = eta * (self.loss[:, None] - self.loss[self.pareto]) + z.transpose(0, 2, 1) @ self.signals
            costs = costs.reshape(actions, n)
            if steps == 60 or (steps and (p @ costs).max() - (costs @ mu).min() <= tolerance * eta):
                break
            tau = max(0.15 * x @ slacks, tolerance * eta / 2) / len(x)
            bends = np.eye(count) / m[:, None] - 1 / m.sum(axis=1)[:, None, None]
            curvature = np.einsum("fab,fi,fk->aibk", p[owner, None, None] * bends, rows, rows).reshape(n, n)
            core = np.block([[curvature, -costs.T], [costs, np.zeros((actions, actions))]]) + np.diag(slacks / x)
            system = np.block([[core, sums.T * [1, -1]], [sums, np.zeros((2, 2))]])
            dx = np.linalg.solve(system, [*(np.append(p @ costs, -costs @ mu) + tau / x), 0, 0])[:-2]
            ds = (tau - slacks * dx) / x - slacks
            length = 0.9 / max(0.9, *(-dx / x), *(-ds / slacks))
            x, slacks = x + length * dx, slacks + length * ds
        nudges = np.vstack([np.repeat(np.eye(count), outcomes, axis=0), np.zeros((actions + 2, count))])
        return p, p[:, None, None] * z / eta, np.linalg.solve(system, nudges)[n:-2]

    def weights(self):
        return np.exp(-self.eta * self.losses - logsumexp(-self.eta * self.losses))

    def strategy(self, context):
        self.t += 1
        rounds, count = self.horizon or self.t, len(self.pareto)
        left, room = rounds - self.t + 1, 2 * math.log(count)
        eps, before = room / (self.eta * rounds), self.weights()
        lifted = np.maximum(before, min(eps / 4, 0.1) / count)
        self.losses, q = -np.log(lifted) / self.eta, lifted / lifted.sum()
        self.spent += math.log(lifted.sum()) / self.eta
        if self.last:
            q0, value0, p0, self.estimates, sensitivity = self.last
            p = np.maximum(p0 + sensitivity @ ((q - q0) / q0), p0 / 2)
            self.p, drift = p / p.sum(), (q + eps) / (q0 + eps)
            if drift.min() >= 2 / 3 and drift.max() <= 3 / 2:
                self.value, self.biases = self.price(q, self.p, self.estimates)
                if self.value <= value0 + 0.1 * eps and self.spent + left * self.value <= room / self.eta:
                    return self.p
        while True:
            self.p, self.estimates, sensitivity = self.solve(q, 0.05 * min(eps, 1))
            self.value, self.biases = self.price(q, self.p, self.estimates)
            if self.spent + left * (self.value + 0.1 * eps) <= room / self.eta:
                self.last = q, self.value, self.p, self.estimates, sensitivity
                return self.p
            self.eta /= 1.05
            q, eps = self.weights(), room / (self.eta * rounds)

    def update(self, feedback):
        self.losses += self.estimates[feedback.action, feedback.symbol] / self.p[feedback.action] - self.biases
        self.spent += self.value
        self.certificate = self.unit * (self.spent + math.log(len(self.pareto)) / self.eta)
