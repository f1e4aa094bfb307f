import copy
import pickle

import numpy as np
import pytest

from fair_envs import Agent, CannotPlayError, GroupwiseGame, Seat, agents, load_game, play
from fair_envs.opponents import Fixed, InformedHedge
from fair_envs.seats.live import OutOfOrderError
from fair_envs.seats.port import InvalidStrategyError

GROUPED = Seat(actions=3, groups=2, payoff_range=(-1, 1))


class Recorder(Agent):
    needs = ("reward",)

    def __init__(self, strategy=(1, 0, 0)):
        self.given, self.seen = strategy, []

    def strategy(self, context):
        return self.given

    def update(self, feedback):
        self.seen.append(vars(feedback))


@pytest.mark.parametrize("agent", [agents.AdaNormalHedge(), agents.PairHedge(anytime=False), agents.Hedge()], ids=repr)
@pytest.mark.parametrize("told", ["losses", "payoffs"])
def test_a_live_learner_plays_the_strategies_of_play(agent, told):
    rng = np.random.default_rng(0)
    game = GroupwiseGame(rng.random((50, 3)), rng.random((50, 2)) < 0.6)
    learner = agent.learner(game.seat(horizon=50))
    expected = play(game, agent, checkpoints=range(1, 50)).strategies[0][0]
    for losses, groups, strategy in zip(game.losses, game.groups, expected, strict=True):
        learner.act(groups)
        assert np.array_equal(learner.strategy, strategy)
        learner.observe(**{told: losses if told == "losses" else 1 - 2 * losses})
    assert learner.rounds == 50


def test_actions_follow_the_strategy_with_the_floor_applied():
    learner = Recorder().learner(Seat(shape=(3, 2), alpha=0.3))
    for _ in range(3000):
        learner.act()
        learner.observe(reward=0.5, opponent_actions=1)
    seen = learner.agent.seen
    assert learner.strategy == pytest.approx([0.8, 0.1, 0.1])
    assert np.bincount([each["action"] for each in seen]) / 3000 == pytest.approx([0.8, 0.1, 0.1], abs=0.025)
    assert all(each["probability"] == learner.strategy[each["action"]] for each in seen)
    assert [each["t"] for each in seen] == list(range(1, 3001))


def test_a_bandit_learner_finds_the_better_arm():
    learner = agents.TsallisINF().learner(Seat(actions=2))
    for _ in range(500):
        learner.observe(reward=[0.2, 0.8][learner.act()])
    assert learner.strategy[1] > 0.9


def test_the_seed_decides_the_actions_and_the_agent_is_left_alone():
    agent = agents.Hedge()

    def actions(seed):
        learner, drawn = agent.learner(Seat(actions=5), seed=seed), []
        for _ in range(30):
            drawn.append(learner.act())
            learner.observe(payoffs=np.zeros(5))
        return drawn

    assert actions(1) == actions(1) != actions(2)
    assert vars(agent) == vars(agents.Hedge())


def test_calls_out_of_order_raise():
    learner = agents.Hedge().learner(Seat(actions=2, horizon=1))
    with pytest.raises(OutOfOrderError, match="must follow act"):
        learner.observe(payoffs=[0, 1])
    learner.act()
    with pytest.raises(OutOfOrderError, match="twice"):
        learner.act()
    learner.observe(payoffs=[0, 1])
    with pytest.raises(OutOfOrderError, match="must follow act"):
        learner.observe(payoffs=[0, 1])
    with pytest.raises(OutOfOrderError, match="horizon"):
        learner.act()


@pytest.mark.parametrize(
    "outcome, message",
    [
        ({}, r"needs every action's payoff: call observe\(payoffs="),
        ({"reward": 0.5}, "needs every action's payoff"),
        ({"losses": [0, 1]}, "3 numbers from 0 to 1"),
        ({"losses": [0, np.nan, 1]}, "3 numbers from 0 to 1"),
        ({"losses": [0, 2, 1]}, "3 numbers from 0 to 1"),
        ({"payoffs": [0, 7, 1]}, "from -1 to 1.*payoff_range"),
        ({"payoffs": [0, 0, 0], "losses": [0, 0, 0]}, "not both"),
        ({"losses": [0, 0, 0], "symbol": 0}, "symbol is 0"),
    ],
)
def test_a_refused_call_changes_nothing(outcome, message):
    learner, twin = (agents.AdaNormalHedge().learner(GROUPED) for _ in range(2))
    for context in (None, [1], [1, 2], [1, np.nan], "ab"):
        with pytest.raises(ValueError, match="0 or 1 for each of 2 groups"):
            learner.act(context)
    assert learner.act([1, 0]) == twin.act([1, 0])
    with pytest.raises(ValueError, match=message):
        learner.observe(**outcome)
    for each in (learner, twin):
        each.observe(losses=[0, 0.5, 1])
        each.act([1, 1])
    assert np.array_equal(learner.strategy, twin.strategy) and learner.pending == twin.pending


def test_indices_are_checked_before_compiled_code_sees_them():
    learner = agents.FairUCB().learner(load_game("biased_rps").seat(horizon=10))
    learner.act()
    for column in (3, -1, 0.5, [0, 1]):
        with pytest.raises(ValueError, match="opponent_actions"):
            learner.observe(reward=1, opponent_actions=column)


def test_copies_go_on_alike_and_apart():
    learner = agents.AdaNormalHedge().learner(GROUPED)
    learner.act([1, 0])
    copies = [copy.deepcopy(learner), pickle.loads(pickle.dumps(learner)), learner]
    for each in copies:
        each.observe(losses=[0, 0.5, 1])
        each.act([1, 1])
    assert len({(each.pending, each.strategy.tobytes()) for each in copies}) == 1


def test_agents_that_cannot_be_live_say_why():
    with pytest.raises(CannotPlayError, match="informed"):
        InformedHedge().learner(Seat(actions=3))
    with pytest.raises(CannotPlayError, match="every action's payoff"):
        agents.Hedge().learner(load_game("biased_rps").seat())
    with pytest.raises(CannotPlayError, match="2 entries"):
        Fixed([0.5, 0.5]).learner(Seat(actions=3))
    with pytest.raises(TypeError, match="needs a Seat"):
        agents.Hedge().learner(3)
    with pytest.raises(ValueError, match="no groups"):
        agents.Hedge().learner(Seat(actions=3)).act([1])


@pytest.mark.parametrize("strategy", [(1, 1, 0), (1, 0), (np.nan, 0, 1), None])
def test_a_strategy_that_is_no_distribution_is_an_error(strategy):
    with pytest.raises(InvalidStrategyError):
        Recorder(strategy).learner(Seat(actions=3)).act()


@pytest.mark.parametrize("name", ["PPO", "A2C", "DQN"])
def test_stable_baselines3_agents_learn_live(name):
    pytest.importorskip("stable_baselines3")
    settings = {"PPO": {"n_steps": 8, "batch_size": 8}, "A2C": {"n_steps": 8}, "DQN": {"learning_starts": 8}}[name]
    learner = getattr(agents, name)(**settings).learner(Seat(actions=3, groups=2, horizon=100))
    before = copy.deepcopy(learner.agent.model.policy.state_dict())
    for _ in range(30):
        assert learner.act([1, 0]) == learner.agent.own_action()
        learner.observe(losses=[0, 1, 1])
    assert any((before[key] != value).any() for key, value in learner.agent.model.policy.state_dict().items())
    learner.close()
