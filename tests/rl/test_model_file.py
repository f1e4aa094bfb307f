"""A model's file opens without running anything that it names."""

import base64
import json
import os
import pickle
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from fair_envs import agents, play

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")

FIRST_FORMAT = Path(__file__).parents[1] / "data" / "model_format_1.zip"


def strategies(agent):
    return play("biased_rps", [agent, "uniform"], 8, checkpoints=range(1, 9)).strategies[0]


def with_entry(folder, key, pickled):
    with zipfile.ZipFile(FIRST_FORMAT) as old, zipfile.ZipFile(folder / "changed.zip", "w") as new:
        entry = {":serialized:": base64.b64encode(pickled).decode()}
        new.writestr("data", json.dumps(json.loads(old.read("data")) | {key: entry}))
        new.writestr("policy.pth", old.read("policy.pth"))
    return folder / "changed.zip"


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_model_of_the_first_release_opens_by_default():
    wanted = strategies(agents.Pretrained(sb3.PPO.load(FIRST_FORMAT)))
    assert np.array_equal(strategies(agents.Pretrained(FIRST_FORMAT)), wanted) and np.ptp(wanted[0], axis=0).all()


ORDINARY = {
    "schedule": (sb3.PPO, {"learning_rate": lambda left: 1e-3 * left, "n_steps": 4, "batch_size": 4}),
    "activation": (
        sb3.A2C,
        {"policy_kwargs": {"activation_fn": torch.nn.ELU, "net_arch": {"pi": [np.int64(4)], "vf": []}}},
    ),
    "q-network": (sb3.DQN, {"buffer_size": 9, "policy_kwargs": {"optimizer_class": torch.optim.SGD}}),
    "quantiles": (contrib.QRDQN, {"buffer_size": 9}),
    "mixed actions": (sb3.SAC, {"buffer_size": 9, "use_sde": True, "policy_kwargs": {"net_arch": [4]}}),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_file_opens_by_default(kind, tmp_path):
    algorithm, settings = ORDINARY[kind]
    env = gym.make("FairZeroSum-v0", actions="mixed" if algorithm is sb3.SAC else "discrete")
    (model := algorithm("MlpPolicy", env, **settings).learn(4)).save(tmp_path / "model")
    assert np.array_equal(strategies(agents.Pretrained(tmp_path / "model")), strategies(agents.Pretrained(model)))


def test_a_class_of_the_users_needs_trust(tmp_path):
    class Square(torch.nn.Module):
        def forward(self, values):
            return values**2

    (model := sb3.PPO("MlpPolicy", "FairZeroSum-v0", policy_kwargs={"activation_fn": Square})).save(tmp_path / "model")
    with pytest.raises(ValueError, match="trust=True"):
        agents.Pretrained(tmp_path / "model")
    trusted = agents.Pretrained(tmp_path / "model", trust=True)
    assert np.array_equal(strategies(trusted), strategies(agents.Pretrained(model)))


@pytest.mark.parametrize("key", ["policy_class", "policy_kwargs", "observation_space", "_last_obs", "lr_schedule"])
def test_nothing_in_a_file_is_run(key, tmp_path):
    file = with_entry(tmp_path, key, pickle.dumps(MakesAFolder(tmp_path / "ran")))
    if key == "lr_schedule":  # playing does not need it
        agents.Pretrained(file)
    else:
        with pytest.raises(ValueError, match=r"mkdir.*trust=True"):
            agents.Pretrained(file)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("named", [os.mkdir, sb3.PPO, torch.nn.Linear, np.array([None])])
def test_only_the_libraries_network_classes_are_looked_up(named, tmp_path):
    with pytest.raises(ValueError, match="trust=True"):
        agents.Pretrained(with_entry(tmp_path, "policy_kwargs", pickle.dumps({"activation_fn": named})))


def test_a_damaged_entry_is_named_as_such(tmp_path):
    nested = [0]
    for _ in range(60):
        nested = [nested, nested]
    for pickled in (b"", pickle.dumps(3), pickle.dumps(nested)):
        with pytest.raises(ValueError, match="not a model"):
            agents.Pretrained(with_entry(tmp_path, "observation_space", pickled))
