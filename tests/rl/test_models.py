"""A compiled agent as the library's own object."""

import inspect

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import Seat, agents, play

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")

SMALL = {"tuned": False, "policy_kwargs": {"net_arch": [8]}}
AGENTS = [
    agents.PPO(n_steps=16, batch_size=8, n_epochs=1, learning_rate=(0.01, 0.001), **SMALL),
    agents.A2C(**SMALL),
    agents.DQN(learning_starts=8, **SMALL),
    agents.MagnetPPO(n_steps=32, **SMALL),
]


@pytest.mark.parametrize("name", ["PPO", "A2C", "DQN"])
def test_arguments_and_defaults_are_the_librarys(name):
    theirs = {key: each.default for key, each in inspect.signature(getattr(sb3, name)).parameters.items()}
    theirs = {key: theirs[key] for key in theirs.keys() - {"env", "seed", "device", "_init_setup_model"}}
    assert getattr(agents, name).defaults | getattr(agents, name).others == theirs | {"policy": "MlpPolicy"}


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: type(agent).__name__)
def test_a_model_saves_loads_and_trains_on(agent, tmp_path):
    learner = play("biased_rps", [agent, "uniform"], 64, runs=16, keep="learners").learners[0][5]
    assert learner.model is learner.model
    learner.model.save(tmp_path / "model")
    loaded = type(learner.model).load(tmp_path / "model", gym.make("FairZeroSum-v0"))
    torch.testing.assert_close(loaded.policy.state_dict(), learner.model.policy.state_dict(), rtol=0, atol=0)
    with pytest.raises(RuntimeError, match="set_env"):
        learner.model.learn(1, reset_num_timesteps=False)
    learner.model.set_env(gym.make("FairZeroSum-v0"))
    for model in (loaded, learner.model):
        before = int(model.policy.optimizer.state_dict()["state"][0]["step"])
        model.set_logger(sb3.common.logger.Logger(None, []))
        model.learn(32, reset_num_timesteps=False)
        assert model.policy.optimizer.state_dict()["state"][0]["step"] > before > 0 and model.num_timesteps >= 96


def test_a_live_learners_model_keeps_up_and_plays_its_strategy():
    learner = AGENTS[0].learner(Seat(actions=3, horizon=100))
    for rounds in range(40):
        action = learner.act()
        if rounds % 8 == 0:
            model, seen = learner.agent.model, learner.agent.driver.get(learner.agent.driver.port.observation)
            strategy = model.policy.get_distribution(torch.tensor(seen[None])).distribution.probs[0].detach()
            np.testing.assert_allclose(strategy, learner.strategy, atol=1e-6)
        learner.observe(reward=action / 2)


def test_the_librarys_linear_schedule_is_compiled():
    agent = agents.PPO(learning_rate=sb3.common.utils.LinearSchedule(0.1, 0.01, 0.5))
    assert not agent.uncompiled and agent.settings_for(Seat(actions=2))["learning_rate"](0.75) == pytest.approx(0.055)
