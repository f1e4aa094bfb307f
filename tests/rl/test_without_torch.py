import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import agents, play
from fair_envs.envs.sb3 import make_vec_env


def test_listing_the_agents_and_playing_the_compiled_ones_loads_no_torch():
    script = "import sys, agents, fair_envs as f, fair_envs.registry as r; list(r.default_agents()); "
    script += "f.play('biased_rps', [agents.PPO(n_epochs=2), 'dqn'], 300); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    for make in (
        lambda: agents.PPO(target_kl=0.1),
        lambda: agents.SB3("PPO"),
        lambda: agents.Pretrained("model.zip"),
        lambda: make_vec_env("FairZeroSum-v0"),
    ):
        with pytest.raises(ImportError, match=r'pip install "\.\[rl\]"'):
            make()


class Spy:
    """A network with memory."""

    def __init__(self, actions):
        self.actions, self.seen = actions, []

    def __call__(self, observation):
        self.seen.append(observation)
        return np.eye(self.actions, dtype=np.float32)[len(self.seen) ** 2 // 3 % self.actions]


@pytest.mark.parametrize("kind", ["feedback", "statistics"])
@pytest.mark.parametrize(
    "env_id, seat",
    [
        ("FairZeroSum-v0", 0),
        ("FairZeroSum-v0", 1),
        ("PartialMonitoring-v0", 0),
        ("PartialMonitoring-v0", 1),
        ("FullInformation-v0", 2),
        ("GroupwiseExperts-v0", 0),
    ],
)
def test_a_function_sees_what_the_environment_shows(env_id, seat, kind):
    env = gym.make(env_id, seat=seat, horizon=30, observation=kind, actions="discrete")
    outside, players = Spy(env.action_space.n), list(env.unwrapped.episodes.players)
    players[seat] = agents.FromFunction(Spy(env.action_space.n), kind)
    observation = env.reset(seed=2)[0]
    for _ in range(30):
        observation = env.step(outside(observation.astype(np.float32)).argmax())[0]
    result = play(env.unwrapped.game, players, 30, runs=2, seed=2, keep="learners")
    assert np.array_equal(result.learners[seat][0].function.seen, outside.seen)
    assert players[seat].function.seen == []


def test_a_function_must_give_probabilities():
    with pytest.raises(TypeError, match="takes a function"):
        agents.FromFunction([0.5, 0.5])
    with pytest.raises(ValueError, match="probability distribution"):
        play("vertex", [agents.FromFunction(lambda observation: [2.0, -1.0, 0.3]), "uniform"], 5)
