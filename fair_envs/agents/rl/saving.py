"""A stepped model as arrays and plain data, so that a live learner's file needs no pickle."""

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
