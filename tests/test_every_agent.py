"""Registering an agent tests it, and `check_agent` catches the mistakes that it claims to."""

import numpy as np
import pytest

from fair_envs import Agent, Bound, agents, check_agent, opponents, registry
from fair_envs.contract import ContractError

DEFAULTS = dict(registry.default_agents())


@pytest.mark.parametrize("name", DEFAULTS)
def test_registered_agents_keep_the_contract(name):
    assert check_agent(name, rounds=12 if DEFAULTS[name].is_plain() else 200)


def test_scripted_opponents_keep_the_contract():
    assert len(check_agent(opponents.Fixed([0.2, 0.8]), ["mixed2", "biased_rps"])) == 2
    assert len(check_agent(opponents.Replay([0, 1] * 100), ["mixed2", "biased_rps"])) == 4


def test_every_public_agent_is_registered():
    public = [getattr(package, name) for package in (agents, opponents) for name in dir(package)]
    classes = {thing for thing in public if isinstance(thing, type) and issubclass(thing, Agent)}
    classes -= {agents.SB3, agents.FromFunction}  # they take code as an argument, so a name would not be enough
    assert classes == {registry.agent_class(name) for name in registry.agent_names()}


class Plain(Agent):
    def start(self, seat):
        self.rng, self.actions = seat.rng, seat.actions

    def strategy(self, context):
        return self.rng.dirichlet(np.ones(self.actions))


class UsesFreshRandomness(Plain):
    def start(self, seat):
        self.rng, self.actions = np.random.default_rng(), seat.actions


class ReadsMoreThanItNeeds(Plain):
    def update(self, feedback):
        self.last = feedback.reward


class AssumesThreeActions(Plain):
    def strategy(self, context):
        return [0.2, 0.3, 0.5]


class MisspellsUpdate(Plain):
    needs = ("reward",)

    def updat(self, feedback):
        self.last = feedback.reward


class Boasts(Plain):
    def bound(self, game, seat, others, rounds):
        return Bound(np.zeros(len(rounds)), ("exploitability",))


class HidesStateInAClosure(Plain):
    def start(self, seat):
        self.strategy = lambda context: seat.rng.dirichlet(np.ones(seat.actions))


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (UsesFreshRandomness, "same seed"),
        (ReadsMoreThanItNeeds, "reads 'reward'"),
        (AssumesThreeActions, "2 numbers"),
        (MisspellsUpdate, "no method `update`"),
        (Boasts, "own `bound`"),
        (HidesStateInAClosure, "copy"),
        (opponents.Fixed([0.25] * 4), "accepts no seat"),
    ],
)
def test_broken_agents_are_caught(agent, message):
    assert len(check_agent(Plain, ["mixed2"], rounds=20)) == 2
    with pytest.raises(ContractError, match=message):
        check_agent(agent, ["mixed2"], rounds=20)


def test_a_check_says_that_it_passed():
    assert str(check_agent("uniform", ["mixed2"], rounds=4)) == "Uniform passed, in 2 seats of 1 game"
