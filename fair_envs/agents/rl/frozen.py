"""A trained Stable-Baselines3 policy, cut loose from its algorithm."""

import hashlib
import inspect
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.utils import ConstantSchedule

from fair_envs.agents.rl import probabilities
from fair_envs.agents.rl.isolation import Isolation, one_thread
from fair_envs.kit import Numbers, Observation, compiled, normalise_positive

#: The attribute in which `train` notes what a model saw, and the version of that note.
NOTE, NOTE_FORMAT = "fair_envs_training", 1


def _read(path: str | PathLike[str]) -> tuple[dict[str, Any], Any]:
    file = Path(path) if Path(path).exists() or Path(path).suffix else Path(f"{path}.zip")  # as `model.save` names it
    if not file.is_file():
        raise FileNotFoundError(f"there is no model at {path}")
    data, weights, _ = load_from_zip_file(file, device="cpu") if zipfile.is_zipfile(file) else (None, {}, None)
    if not data or "policy" not in weights:
        raise ValueError(f"{path} is not a model saved by Stable-Baselines3")
    return data, weights["policy"]


class Frozen:
    """A copy of a model's policy as it is now. It never changes, so all runs share it."""

    def __init__(self, model: Any) -> None:
        if isinstance(model, str | PathLike):
            (data, weights), source = _read(model), Path(model).name
        elif isinstance(model, BaseAlgorithm):
            data, weights, source = vars(model), model.policy.state_dict(), type(model).__name__
        else:
            raise TypeError(f"Pretrained takes a Stable-Baselines3 model or its file, not {model!r}; see FromFunction")
        # Off-policy models keep raw observations anyway, so in a file only on-policy ones give VecNormalize away.
        was_wrapped = data.get("_last_original_obs") is not None and "train_freq" not in data
        normaliser = data.get("_vec_normalize_env")
        if normaliser.norm_obs if normaliser else was_wrapped:
            raise ValueError(f"{source} was trained under VecNormalize; seat it and its normaliser with FromFunction")
        self.observation_space, self.action_space = data["observation_space"], data["action_space"]
        self.note = data.get(NOTE)
        if self.note and self.note["format"] != NOTE_FORMAT:
            raise ValueError(f"{source} has format {self.note['format']}, and this version reads {NOTE_FORMAT}")
        self._epsilon = data.get("exploration_rate")
        offered = {"lr_schedule": ConstantSchedule(0.0), "use_sde": data.get("use_sde", False)}
        wanted = {name: offered[name] for name in inspect.signature(data["policy_class"]).parameters if name in offered}
        if issubclass(data["policy_class"], ActorCriticPolicy):  # also for subclasses that take **kwargs
            wanted = offered
        with Isolation(0).turn():
            arguments = wanted | data["policy_kwargs"]
            self._policy = data["policy_class"](self.observation_space, self.action_space, **arguments)
        self._policy.load_state_dict(weights)
        self._policy.set_training_mode(False)
        digest = hashlib.sha256(repr(self._epsilon).encode())
        for tensor in self._policy.state_dict().values():
            digest.update(tensor.numpy().tobytes())
        self._name = f"{source}@{digest.hexdigest()[:8]}"

    def strategies(self, rows: Observation, memory: Any, isolation: Isolation) -> tuple[Numbers, Any]:
        """What `predict(deterministic=False)` would play for each row, and a recurrent policy's next memory."""
        policy, is_discrete = self._policy, isinstance(self.action_space, spaces.Discrete)
        with one_thread():
            if self._epsilon is not None:
                return probabilities.epsilon_greedy(policy, rows, self._epsilon), None
            if is_discrete and type(policy) is ActorCriticPolicy:
                return probabilities.logits(policy, rows).double().softmax(1).numpy(), None
        with isolation.turn():
            actions, memory = policy.predict(rows, memory, deterministic=False)
            strategies = probabilities.behind(policy, actions) if is_discrete else actions.astype(np.float64)
        for strategy in strategies:
            compiled(normalise_positive)(strategy)
        return strategies, memory

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        """Names the weights, so that results of different models are never taken for each other."""
        return self._name
