"""A seated PPO, A2C or DQN of the library as arrays and plain data, so that a live learner's file needs no pickle."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

_PROGRESS = (
    "num_timesteps",
    "exploration_rate",
    "_n_calls",
    "_n_updates",
    "_current_progress_remaining",
    "_last_obs",
    "_last_episode_starts",
)


def _converted(part: Any, kind: type, convert: Callable[[Any], Any]) -> Any:
    if isinstance(part, dict):
        return {key: _converted(value, kind, convert) for key, value in part.items()}
    return convert(part) if isinstance(part, kind) else part


def _buffer(model: Any) -> tuple[Any, dict[str, Any]]:
    buffer = model.rollout_buffer if hasattr(model, "rollout_buffer") else model.replay_buffer
    return buffer, {name: part for name, part in vars(buffer).items() if isinstance(part, np.ndarray)}


def saved(model: Any) -> dict[str, Any]:
    buffer, arrays = _buffer(model)
    return {
        "parameters": _converted(model.get_parameters(), torch.Tensor, lambda tensor: tensor.numpy().copy()),
        "progress": {name: getattr(model, name) for name in _PROGRESS if hasattr(model, name)},
        "buffer": (buffer.pos, buffer.full, {name: rows[: buffer.size() + 1] for name, rows in arrays.items()}),
        "exploring": model.action_space.np_random.bit_generator.state,
    }


def restore(model: Any, state: dict[str, Any]) -> None:
    """Put what `saved` gave into a new model with the same settings."""
    try:
        model.set_parameters(_converted(state["parameters"], np.ndarray, torch.tensor))
    except RuntimeError as error:
        raise ValueError(f"the saved weights do not fit the network: {error}") from error
    vars(model).update({name: state["progress"][name] for name in _PROGRESS if hasattr(model, name)})
    buffer, arrays = _buffer(model)
    buffer.pos, buffer.full, filled = state["buffer"]
    for name, rows in arrays.items():
        rows[: len(filled[name])] = filled[name]
    model.action_space.np_random.bit_generator.state = state["exploring"]


def resume(model: Any, action: Any) -> None:
    """Make a restored model's next `learn()` begin in the middle of its rollout, by taking `action`."""
    collect, actions = model.collect_rollouts, np.array([action])
    if hasattr(model, "rollout_buffer"):
        policy, buffer, taken = model.policy, model.rollout_buffer, torch.as_tensor(actions)
        _once(policy, "forward", lambda observation: (taken, *policy.evaluate_actions(observation, taken)[:2]))
        _once(buffer, "reset", lambda: None)
        rest = model.n_steps - buffer.pos
        _once(model, "collect_rollouts", lambda *given, n_rollout_steps: collect(*given, rest))
        return

    def collect_the_rest(*given: Any, train_freq: Any, **named: Any) -> Any:
        period = train_freq.frequency
        rest = train_freq._replace(frequency=period - model.num_timesteps % period)
        return collect(*given, train_freq=rest, **named)._replace(episode_timesteps=period)

    _once(model, "_sample_action", lambda *_: (actions, actions))
    if model.train_freq.unit.value == "step":
        _once(model, "collect_rollouts", collect_the_rest)


def _once(owner: Any, method: str, substitute: Callable[..., Any]) -> None:
    def call(*given: Any, **named: Any) -> Any:
        del vars(owner)[method]
        return substitute(*given, **named)

    vars(owner)[method] = call
