"""The compiled agents are Stable-Baselines3's algorithms: its own `learn()`, made to take the same course, agrees.

The library gets the first weights, then the observations, actions, rewards and minibatches, and nothing else.
"""

from unittest import mock

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import agents

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")

FAMILIES = ["FairZeroSum-v0", "PartialMonitoring-v0", "FullInformation-v0", "GroupwiseExperts-v0"]


class Course(gym.Env):
    """What a compiled agent went through, as an environment that insists on the same actions."""

    def __init__(self, agent, env_id, rounds):
        env = gym.make(env_id, horizon=rounds, actions="discrete", observation=agent.observation)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, env.observation_space.shape)
        self.action_space, self.seat, self.played = env.action_space, env.unwrapped.game.seat(0, rounds), 0
        parts, self.observations = env.unwrapped.layout(), [env.reset(seed=1)[0]]
        learner = agent.learner(self.seat, seed=2)
        self.first, self.actions, self.rewards, self.strategies, self.draws = learner.agent.model, [], [], [], []
        steps = 0
        for _ in range(rounds):
            groups = self.observations[-1][parts["groups"]] if "groups" in parts else None
            learner.act(groups)
            steps = self.note_draws(learner.agent, steps)
            self.actions.append(learner.agent.own_action())
            self.strategies.append(learner.agent.driver.get(learner.agent.driver.port.strategy))
            self.observe(learner, parts, *env.step(learner.pending)[:2])
        self.note_draws(learner.agent, steps)
        if groups is not None:  # no context follows the last round
            self.observations[-1][parts["groups"]] = groups
        self.last = learner.agent.model

    def observe(self, learner, parts, observation, paid):
        seen = {name: observation[span] for name, span in parts.items()}
        if "symbol" in seen:
            learner.observe(symbol=seen["symbol"].argmax(), earned=paid)
            paid /= self.seat.unit
        else:
            edges = np.cumsum(self.seat.others)[:-1]
            others = (
                [part.argmax() for part in np.split(seen["opponent_actions"], edges)]
                if "opponent_actions" in seen
                else None
            )
            learner.observe(reward=seen.get("reward"), payoffs=seen.get("payoffs"), opponent_actions=others)
            paid = seen["payoffs"][self.actions[-1]] if "payoffs" in seen else seen["reward"][0]
        self.observations.append(learner.agent.driver.get(learner.agent.driver.port.observation))
        if "groups" in parts:
            self.observations[-1][parts["groups"]] = seen["groups"]
        self.rewards.append(float(paid))

    def note_draws(self, agent, steps):
        """The minibatches of the update that has just been made, if one has."""
        if (now := agent.driver.get(agent.driver.wiring.state.learnt[0].steps.words).view(np.int64)[0]) > steps:
            run = agent.run
            s, drawn = run.settings, run.scratch[2]
            if isinstance(agent, agents.DQN):  # our ring has one place more than the library's
                latest = run.replay.learnt_from[0] - 1
                rounds = latest - (latest - drawn[: s.gradient_steps * s.batch_size]) % (s.buffer_size + 1)
                self.draws += list(rounds.reshape(s.gradient_steps, -1) % s.buffer_size)
            else:
                self.draws += list(drawn[: s.n_epochs * s.n_steps].reshape(s.n_epochs, -1))
        return now

    def reset(self, *, seed=None, options=None):
        return self.observations[0], {}

    def step(self, action):
        assert action == self.actions[self.played]
        self.played += 1
        return self.observations[self.played], self.rewards[self.played - 1], False, False, {}


def replayed(agent, course):
    """The library's model after `learn()`, and the strategies that it would have played."""
    cls, strategies, draws = getattr(sb3, type(agent).__name__), [], iter(course.draws)
    model = cls("MlpPolicy", course, device="cpu", **agent.settings_for(course.seat))
    model.set_logger(sb3.common.logger.Logger(None, []))
    model.policy.load_state_dict(course.first.policy.state_dict())

    def forward(observation):
        action = torch.tensor([course.actions[course.played]])
        values, logarithms, _ = model.policy.evaluate_actions(observation, action)
        strategies.append(model.policy.action_dist.distribution.probs[0].numpy())
        return action, values, logarithms

    def sample_action(*_):
        epsilon = 1 if model.num_timesteps < model.learning_starts else model.exploration_rate
        greedy = np.eye(course.seat.actions)[model.policy.predict(model._last_obs)[0][0]]
        strategies.append(epsilon / course.seat.actions + (1 - epsilon) * greedy)
        return [np.array([course.actions[course.played]])] * 2

    if cls is sb3.DQN:
        model._sample_action = sample_action
        model.replay_buffer.sample = lambda size, env: model.replay_buffer._get_samples(next(draws))
    else:
        model.policy.forward = forward
    with mock.patch("numpy.random.permutation", side_effect=draws):
        model.learn(len(course.actions))
    assert next(draws, None) is None
    return model, strategies


def check(agent, env_id, rounds):
    torch.set_num_threads(1)
    course = Course(agent, env_id, rounds)
    theirs, strategies = replayed(agent, course)
    first, ours = course.first.policy.state_dict(), course.last.policy.state_dict()
    assert max((ours[name] - first[name]).abs().max() for name in ours) > 3e-4
    torch.testing.assert_close(ours, theirs.policy.state_dict(), rtol=0, atol=1e-5)
    moments = [model.policy.optimizer.state_dict()["state"] for model in (course.last, theirs)]
    torch.testing.assert_close(*moments, rtol=1e-3, atol=1e-5)
    np.testing.assert_allclose(course.strategies, strategies, atol=1e-5)
    assert (course.last.num_timesteps, course.last._n_updates) == (theirs.num_timesteps, theirs._n_updates)
    return course.last, theirs


@pytest.mark.parametrize("env_id", FAMILIES)
@pytest.mark.parametrize(("name", "rounds"), [("PPO", 2048), ("A2C", 10), ("DQN", 124)])
def test_the_librarys_defaults(name, rounds, env_id):
    check(getattr(agents, name)(tuned=False), env_id, rounds)


def shaped(net_arch):
    return {"tuned": False, "policy_kwargs": {"net_arch": net_arch}}


ODD = {
    "short last minibatch": agents.PPO(
        **shaped([40, 7, 33]), n_steps=25, batch_size=8, n_epochs=3, ent_coef=0.05, observation="statistics"
    ),
    "schedules": agents.PPO(
        **shaped({"pi": [], "vf": [5]}), n_steps=20, batch_size=10, n_epochs=4, normalize_advantage=False, gamma=0.5,
        learning_rate=(0.03, 0.003, 0.7), clip_range=(0.05, 0.01), vf_coef=0.2, max_grad_norm=5,
    ),
    "A2C, normalised": agents.A2C(
        **shaped([20]), n_steps=10, normalize_advantage=True, ent_coef=0.02, gae_lambda=0.7, rms_prop_eps=1e-3
    ),
    "A2C with Adam": agents.A2C(**shaped([]), n_steps=4, use_rms_prop=False, learning_rate=(0.01, 0), gamma=0),
    "DQN, a small buffer": agents.DQN(
        **shaped([20, 9]), learning_starts=0, train_freq=5, gradient_steps=-1, buffer_size=13, batch_size=5, tau=0.3,
        target_update_interval=10, learning_rate=(1e-3, 1e-4), exploration_fraction=0.6, max_grad_norm=0.1,
        observation="statistics",
    ),
    "DQN, linear": agents.DQN(**shaped([]), learning_starts=9, gamma=0, tau=0, exploration_initial_eps=0.7),
}  # fmt: skip


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch")
@pytest.mark.parametrize("env_id", FAMILIES)
@pytest.mark.parametrize("name", ODD)
def test_odd_settings(name, env_id):
    ours, theirs = check(ODD[name], env_id, 100)
    if isinstance(ours, sb3.DQN):
        held = theirs.replay_buffer.size()
        assert (ours.replay_buffer.pos, ours.exploration_rate) == (theirs.replay_buffer.pos, theirs.exploration_rate)
        for part in ("observations", "next_observations", "actions", "rewards"):
            mine, library = (getattr(model.replay_buffer, part)[:held] for model in (ours, theirs))
            np.testing.assert_allclose(mine, library, atol=1e-6)
