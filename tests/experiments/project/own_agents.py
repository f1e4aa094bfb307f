"""Agents as a user writes them. The environment variable FAULT makes them misbehave without changing their source."""

import os
import signal
import time

import numpy as np
import own_helpers

import fair_envs


class Greedy(fair_envs.Agent):
    needs = ("action", "reward")

    def __init__(self, explore=0.1):
        self.explore = explore

    def start(self, seat):
        self.total, self.count = np.full(seat.actions, own_helpers.OPTIMISM), np.ones(seat.actions)
        self.horizon = seat.horizon

    def strategy(self, context):
        choice = np.eye(len(self.total))[own_helpers.best(self.total / self.count)]
        return (1 - self.explore) * choice + self.explore / len(choice)

    def update(self, feedback):
        self.total[feedback.action] += feedback.reward
        self.count[feedback.action] += 1
        if feedback.t == 30 and len(self.total) == 3:
            misbehave(*os.environ.get("FAULT", "none").split(" ", 1))


class Crashing(Greedy):
    def update(self, feedback):
        os.kill(os.getpid(), signal.SIGKILL)


class Hanging(Greedy):
    def update(self, feedback):
        time.sleep(600)


def misbehave(fault, mark=""):
    if fault == "raise":
        raise ZeroDivisionError("a bug of the user's")
    if fault == "die" and not os.path.exists(mark):
        os.mkdir(mark)
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "pause" and not os.path.exists(mark):
        os.mkdir(mark)
        while not os.listdir(mark):
            time.sleep(0.01)
