"""One gradient learner, written for one run and for many."""

import numpy as np
from scipy.special import softmax

from fair_envs import Agent, BatchedAgent


class Reinforce(Agent):
    needs = ("action", "reward")

    def start(self, seat):
        self.logits = np.zeros(seat.actions)

    def strategy(self, context):
        self.p = softmax(self.logits)
        return self.p

    def update(self, feedback):
        self.logits += 0.1 * (feedback.reward - 0.5) * (np.eye(len(self.p))[feedback.action] - self.p)


class BatchedReinforce(BatchedAgent):
    needs = ("action", "reward")

    def start(self, seat, runs):
        self.logits = np.zeros((runs, seat.actions))

    def strategy(self, context):
        self.p = softmax(self.logits, axis=1)
        return self.p

    def update(self, feedback):
        self.logits += 0.1 * (feedback.reward - 0.5)[:, None] * (np.eye(self.p.shape[1])[feedback.action] - self.p)
