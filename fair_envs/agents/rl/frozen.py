"""A trained Stable-Baselines3 policy, cut loose from its algorithm."""

import hashlib
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.dqn.policies import DQNPolicy

from fair_envs.agents.rl import probabilities
from fair_envs.agents.rl.isolation import Isolation, one_thread
from fair_envs.agents.rl.model_file import OLD_NOTE, read_model
from fair_envs.kit import Numbers, Observation, checks, compiled, normalise_positive, transforms_of

_NOTE_FORMAT = 1


class Frozen:
    """A copy of a model's policy as it is now. It never changes, so all runs share it.

    Attributes:
        note: The family and the parts of the observation that it was trained on, if its space or file tells.
        seen: The observations that it saw last in training, as rows. There may be none.
    """

    def __init__(self, model: Any, trust: bool = False) -> None:
        if isinstance(model, str | PathLike):
            (data, weights), source = read_model(model, trust), Path(model).name
        elif isinstance(model, BaseAlgorithm):
            data, weights, source = vars(model), model.policy.state_dict(), type(model).__name__
        else:
            raise TypeError(f"Pretrained takes a Stable-Baselines3 model or its file, not {model!r}; see FromFunction")
        try:
            self.observation_space, self.action_space = data["observation_space"], data["action_space"]
            self._policy = _built(data, weights)
        except (KeyError, TypeError, AttributeError, RuntimeError, AssertionError) as error:
            raise ValueError(f"{source} is not a model that Stable-Baselines3 can rebuild ({error!r})") from error
        self.note = vars(self.observation_space).get("fair_envs") or data.get(OLD_NOTE)
        if self.note and self.note["format"] != _NOTE_FORMAT:
            raise ValueError(f"{source} has format {self.note['format']}, and this version reads {_NOTE_FORMAT}")
        self._check_observations(source, data)
        self._epsilon, self._layers = data.get("exploration_rate"), _plain_layers(self._policy)
        digest = hashlib.sha256(repr(self._epsilon).encode())
        for tensor in self._policy.state_dict().values():
            digest.update(tensor.numpy().tobytes())
        self._name = f"{source}@{digest.hexdigest()[:8]}"

    def _check_observations(self, source: str, data: dict[str, Any]) -> None:
        """Each of our observations lies in a bounded, flat Box, and starts with a 0 or a 1."""
        space, last, wrappers = self.observation_space, data.get("_last_obs"), transforms_of(data.get("env"))
        is_ours = isinstance(space, spaces.Box) and len(space.shape) == 1 and space.is_bounded()
        if is_ours and not wrappers and (space.low[0], space.high[0]) == (0, 1):
            self.seen = np.zeros((0, *space.shape)) if last is None else np.array(last).reshape(-1, *space.shape)
            if np.isin(self.seen[:, 0], (0, 1)).all() and ((space.low <= self.seen) & (self.seen <= space.high)).all():
                return
        cause = type(wrappers[0]).__name__ if wrappers else "a wrapper such as VecNormalize, or another environment,"
        raise ValueError(
            f"{source} was trained on observations that {cause} made, and a seat gives ours as they are; "
            "seat the model together with that transform through FromFunction"
        )

    def strategies(self, rows: Observation, memory: Any, isolation: Isolation) -> tuple[Numbers, Any]:
        """What `predict(deterministic=False)` would play for each row, and a recurrent policy's next memory."""
        if self._layers:
            return _plain_strategies(self._layers, rows, self._epsilon), None
        policy, is_discrete = self._policy, isinstance(self.action_space, spaces.Discrete)
        if self._epsilon is not None:
            with one_thread():
                return probabilities.of_q_network(policy, rows, self._epsilon), None
        with isolation.turn():
            actions, memory = policy.predict(rows, memory, deterministic=False)
            strategies = probabilities.behind(policy, actions) if is_discrete else actions.astype(np.float64)
        compiled(_normalise_rows)(strategies)
        return strategies, memory

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __repr__(self) -> str:
        """Names the weights, so that results of different models are never taken for each other."""
        return self._name


def _built(data: dict[str, Any], weights: Any) -> Any:
    kind, offered = data["policy_class"], {"lr_schedule": ConstantSchedule(0.0), "use_sde": data.get("use_sde", False)}
    if not issubclass(kind, ActorCriticPolicy):  # whose subclasses may take them as **kwargs
        offered = {name: offered[name] for name in checks.parameters(kind) if name in offered}
    with Isolation(0).turn():
        policy = kind(data["observation_space"], data["action_space"], **offered | data["policy_kwargs"])
    policy.load_state_dict(weights)
    policy.set_training_mode(False)
    return policy


def _plain_layers(policy: Any) -> list[Any]:
    """The library's default networks for discrete actions: a linear layer as (weights, biases), others as classes.

    Any other policy gives none. On small batches NumPy runs these in a fraction of the time of torch's calls.
    """
    layers: list[Any]
    if type(policy) is ActorCriticPolicy and isinstance(policy.action_space, spaces.Discrete):
        extractor, layers = policy.pi_features_extractor, [*policy.mlp_extractor.policy_net, policy.action_net]
    elif type(policy) is DQNPolicy:
        extractor, layers = policy.q_net.features_extractor, list(policy.q_net.q_net)
    else:
        return []
    kinds = list(map(type, layers))
    if type(extractor) is not FlattenExtractor or set(kinds) - {torch.nn.Linear, torch.nn.Tanh, torch.nn.ReLU}:
        return []
    return [
        (layer.weight.detach().numpy().T.copy(), layer.bias.detach().numpy()) if kind is torch.nn.Linear else kind
        for layer, kind in zip(layers, kinds, strict=True)
    ]


def _plain_strategies(layers: list[Any], rows: Any, epsilon: float | None) -> Numbers:
    for layer in layers:
        if layer is torch.nn.Tanh:
            np.tanh(rows, out=rows)
        elif layer is torch.nn.ReLU:
            np.maximum(rows, 0, out=rows)
        else:
            rows = rows.dot(layer[0])
            rows += layer[1]
    if epsilon is not None:
        return probabilities.epsilon_greedy(rows.argmax(1), rows.shape[1], epsilon)
    strategies = np.empty(rows.shape)
    compiled(_softmax_rows)(rows, strategies)
    return strategies


def _softmax_rows(logits: Observation, out: Numbers) -> None:
    for row in range(len(out)):
        top = np.float64(logits[row].max())
        for action in range(out.shape[1]):
            out[row, action] = np.exp(logits[row, action] - top)
        out[row] /= out[row].sum()


def _normalise_rows(strategies: Numbers) -> None:
    for row in range(len(strategies)):
        normalise_positive(strategies[row])
