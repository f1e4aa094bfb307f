"""A batched agent goes wherever an agent goes, and plays as its plain twin does."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from scipy.special import softmax

from fair_envs import Agent, BatchedAgent, Seat, agents, check_agent, load_game, play
from fair_envs.contract import ContractError
from fair_envs.opponents import Fixed
from fair_envs.seats.port import InvalidStrategyError
from tests.plain.reinforce import BatchedReinforce, Reinforce


@pytest.mark.parametrize("game, others", [("biased_rps", 1), ("tilted_jordan", 2), ("overlapping_groups", 0)])
def test_it_has_its_plain_twins_regret(game, others):
    batched, plain = (play(game, [kind(), *["exp3_ix"] * others], 80, 5) for kind in (BatchedReinforce, Reinforce))
    np.testing.assert_allclose(batched.regret, plain.regret, atol=1e-12)
    assert len(set(batched.regret[:, -1, 0])) == 5


class Spy(BatchedAgent):
    def start(self, seat, runs):
        self.shape, self.contexts, self.seen, self.finished = (runs, seat.actions), [], [], 0

    def strategy(self, context):
        self.contexts.append(context)
        return np.full(self.shape, 1 / self.shape[1])

    def update(self, feedback):
        self.seen.append(feedback)

    def finish(self):
        self.finished += 1


def test_one_call_a_round_serves_all_runs():
    result = play("overlapping_groups", Spy(), 6, runs=300, keep=("learners", "trace"))
    spy, last = result.learners[0][299], result.trace.query("round == 6")
    assert spy is result.learners[0][0] and len(spy.seen) == 6 and spy.finished == 1
    np.testing.assert_array_equal(spy.contexts[-1], last.filter(like="groups"))
    np.testing.assert_array_equal(spy.seen[-1].payoffs, last.filter(like="payoffs"))
    assert spy.seen[-1].t == 6 and spy.seen[-1].action.tolist() == last["action"].tolist()
    assert spy.seen[-1].action.dtype.kind == "i"


def test_it_is_a_vector_environments_opponent_and_policy():
    regrets = []
    for kind in (BatchedReinforce, Reinforce):
        envs = gym.make_vec("FairZeroSum-v0", 5, opponent=kind(), horizon=30)
        policy, (observations, _), seen = kind().policy(envs, seed=1), envs.reset(seed=0), []
        for step in range(61):
            envs = copy.deepcopy(envs) if step == 9 else envs
            observations, *_, info = envs.step(policy.predict(observations)[0])
            seen += [info["regret"]] if "regret" in info else []
        regrets.append(seen)
    assert len(regrets[0]) == 2
    np.testing.assert_allclose(*regrets, atol=1e-6)


def test_it_learns_live():
    learners = [kind().learner(Seat(actions=3), seed=2) for kind in (BatchedReinforce, Reinforce)]
    for learner in learners:
        for _ in range(20):
            learner.observe(reward=float(learner.act() == 1))
    np.testing.assert_allclose(*(learner.strategy for learner in learners))
    assert learners[0].strategy[1] > 0.4


class OneRow(BatchedReinforce):
    def strategy(self, context):
        return super().strategy(context)[0]


class Unrepeatable(BatchedReinforce):
    def strategy(self, context):
        self.logits[1:] += np.random.default_rng().normal(size=self.logits[1:].shape)
        return super().strategy(context)


def test_the_contract_covers_it():
    assert len(check_agent(BatchedReinforce, ["biased_rps"], rounds=20)) == 2
    with pytest.raises(InvalidStrategyError, match=r"shaped \(3, 3\) with a row for each run"):
        play("biased_rps", [OneRow(), "uniform"], 1, runs=3)
    with pytest.raises(ContractError, match="same seed"):
        check_agent(Unrepeatable, ["biased_rps"], rounds=20)


def test_copies_that_do_not_begin_together_are_refused():
    envs = gym.make_vec("FairZeroSum-v0", 2)
    policy, (observations, _) = BatchedReinforce().policy(envs), envs.reset(seed=0)
    observations = envs.step(policy.predict(observations)[0])[0]
    with pytest.raises(ValueError, match="begin together"):
        policy.predict(observations, episode_start=[True, False])


class Remembering:
    """Takes one observation at a time, and keeps memory."""

    total = 0.0

    def __call__(self, observation):
        self.total += observation[4]
        return softmax([self.total, 0, 1])


def test_a_function_gets_all_runs_at_once_only_if_that_gives_the_same_answers():
    weights, shapes = np.random.default_rng(0).normal(size=(8, 3)), []

    def network(observation):
        shapes.append(observation.shape)
        return softmax(observation @ weights, axis=-1)

    for function in (network, lambda observation: softmax(observation @ weights), Remembering()):
        together = play("biased_rps", [agents.FromFunction(function), "uniform"], 30, runs=8)
        alone = play("biased_rps", [agents.FromFunction(function), "uniform"], 30, first_run=5)
        np.testing.assert_allclose(together.regret[5], alone.regret[0], atol=1e-9)
    assert shapes[-60:] == [(8, 8)] * 30 + [(8,)] * 30


class Informed(Agent):
    informed, needs = True, ("equilibrium", "current_payoffs", "current_strategies", "submitted_actions")

    def strategy(self, context):
        self.context = context
        return context.equilibrium

    def update(self, feedback):
        self.submitted = feedback.submitted_actions


def test_an_informed_agent_gets_every_context_that_it_needs():
    game, row = load_game("biased_rps"), [0.0, 1.0, 0.0]
    agent = play(game, [Fixed(row), Informed()], 3, keep="learners").learners[1][0]
    equilibrium, payoffs, (strategy,) = agent.context
    np.testing.assert_allclose(equilibrium, game.solve().column, atol=1e-9)
    np.testing.assert_allclose(payoffs, 1 - game.fair_matrix[1])
    assert strategy.tolist() == row and agent.submitted.tolist() == [1]
