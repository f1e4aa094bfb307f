"""`.policy` reads only observations that are the environment's own."""

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import Agent, Seat, agents, load_game, make_vec_env, play


def test_vec_normalize_is_undone():
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")

    def regrets(env):
        env.seed(0)
        policy, observations = agents.Exp3IX().policy(env, seed=0), env.reset()
        for _ in range(100):
            observations, _, _, infos = env.step(policy.predict(observations)[0])
        return [info["regret"] for info in infos]

    bare, wrapped = (make_vec_env("FairZeroSum-v0", 3, horizon=100) for _ in range(2))
    assert regrets(vec_env.VecNormalize(wrapped, clip_obs=1)) == regrets(bare)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.wrappers.NormalizeObservation(gym.make("FairZeroSum-v0")),
        lambda: gym.wrappers.vector.NormalizeObservation(gym.make_vec("FairZeroSum-v0", 2)),
        lambda: gym.make_vec("FairZeroSum-v0", 2, "sync", wrappers=[gym.wrappers.NormalizeObservation]),
    ],
)
def test_a_transform_that_cannot_be_undone_is_refused(make):
    with pytest.raises(ValueError, match="NormalizeObservation transforms"):
        agents.Exp3IX().policy(make())


def test_a_transform_that_the_policy_was_not_shown_is_noticed():
    env = gym.make("FairZeroSum-v0")
    policy = agents.Exp3IX().policy(env)
    with pytest.raises(ValueError, match="transformed"):
        policy.predict(0.9 * env.step(policy.predict(env.reset(seed=0)[0])[0])[0])


class Counting(Agent):
    asked = []

    def strategy(self, context):
        self.asked.append(id(self))
        return np.ones(3) / 3


def test_no_round_past_the_horizon_is_asked_for():
    envs = gym.make_vec("FairZeroSum-v0", 1, horizon=5)
    policy, (observations, _) = Counting().policy(envs), envs.reset(seed=0)
    for _ in range(11):
        observations = envs.step(policy.predict(observations)[0])[0]
    policy.predict(observations)
    assert len(Counting.asked) == 10


class Noting(Agent):
    def strategy(self, context):
        return [0.75, 0.25, 0.0]

    def update(self, feedback):
        self.chances = getattr(self, "chances", {}) | {feedback.action: feedback.probability}


def test_the_probability_of_an_action_includes_the_whole_floor_in_every_interface():
    wanted = {0: 0.5, 1: 0.3, 2: 0.2}  # 0.4 of the strategy, and 0.6 / 3
    game = load_game("biased_rps", alpha=0.6)
    assert play(game, [Noting(), "uniform"], 60, keep="learners").learners[0][0].chances == pytest.approx(wanted)
    learner = Noting().learner(Seat(actions=3, alpha=0.6))
    for _ in range(60):
        learner.act()
        learner.observe()
    assert learner.agent.chances == pytest.approx(wanted)
    env = gym.make("FairZeroSum-v0", game=game)
    policy, (observation, _) = Noting().policy(env, seed=0), env.reset(seed=0)
    for _ in range(60):
        action, state = policy.predict(observation)
        observation = env.step(action)[0]
    assert state.wiring.host.learner().chances == pytest.approx(wanted)


def test_a_state_that_the_caller_uses_is_never_given_to_another_episode():
    env = gym.make("FairZeroSum-v0", horizon=30)

    def episode(policy, state=None, passes=False):
        observation, actions = env.reset(seed=0)[0], []
        for _ in range(30):
            action, state = policy.predict(observation, state if passes else None)
            observation = env.step(action)[0]
            actions.append(action)
        return actions, state

    keeping, passed = (agents.Exp3IX().policy(env, seed=0) for _ in range(2))
    (first, own), (second, reused) = episode(keeping), episode(keeping)
    (wanted_first, callers), (wanted_second, fresh) = episode(passed, passes=True), episode(passed)
    assert reused is own and fresh is not callers
    assert first == wanted_first != second == wanted_second
