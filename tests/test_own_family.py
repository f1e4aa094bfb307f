"""A user's game class works wherever ours do."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test

import fair_envs
from fair_envs.games.family import FAMILIES
from fair_envs.kit import ALWAYS, Call, Family, Game, Rules, Seat, dot, take, uniform, where, zeros


def pull(means, strategy, action, random, reward, earned, gained):
    reward[0] = earned[0] = where(uniform(random) < take(means, action), 1.0, 0.0)
    gained[0] += dot(strategy, means)


class BanditRules(Rules):
    def __init__(self, game, request):
        super().__init__(game, request)
        (port,), gained = self.ports, self.ledger.setdefault("gained", zeros(1))
        moves = port.strategy, port.action.value, fair_envs.kit.stream("game")
        self.settling = [Call(pull, game.means, *moves, port.reward, port.earned, gained), port.weigh_action()]

    def measure(self, ledger, rounds):
        return {"regret": rounds[:, None] * self.game.means.max() - ledger["gained"]}


class Bandit(Game):
    family, regret_name = "bandit", "pseudo-regret"

    def __init__(self, means):
        self.keep(means=np.array(means, float), shape=(len(means),))

    def seat(self, index=0, horizon=None):
        return Seat(shape=self.shape, horizon=horizon, reveals=ALWAYS | {"reward"}, family=self.family)

    def rules(self, request):
        return BanditRules(self, request)


GAME = Bandit([0.2, 0.8])


def test_it_plays_without_being_registered():
    assert fair_envs.play(GAME, "uniform", 100).regret[0, -1, 0] == pytest.approx(30)
    assert fair_envs.check_agent("exp3_ix", [GAME], rounds=20) == [(GAME, 0)]
    card = fair_envs.compare(GAME, ["uniform", "exp3_ix"], rounds=500, runs=3, jobs=1).scorecard()
    assert card.sort_values("rank")["agent"].tolist() == ["exp3_ix", "uniform"]


@pytest.fixture
def registered():
    fair_envs.register_family(Family(Bandit, GAME, horizon=10), "Bandit-v0")
    yield
    del FAMILIES["bandit"], gym.registry["Bandit-v0"]


def test_registered_it_has_every_environment(registered):
    check_env(gym.make("Bandit-v0").unwrapped)
    parallel_api_test(pettingzoo.make("parallel", "fair_envs/bandit-v0"), 20)
    envs = gym.make_vec("Bandit-v0", 2, game=[0.5, 0.0, 1.0])
    envs.reset(seed=0)
    assert [envs.step(np.array([0, 1]))[4] for _ in range(10)][-1]["regret"].tolist() == [5, 10]


def test_a_name_that_is_taken_is_refused_and_other_classes_harm_nothing():
    class Other(Bandit):
        family = "groupwise"

    with pytest.raises(ValueError, match="already registered"):
        fair_envs.register_family(Family(Other))
    assert type(fair_envs.load_game("two_phase", family="groupwise")) is fair_envs.GroupwiseGame
