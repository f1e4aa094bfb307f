"""Stable-Baselines3 draws from the global generators of Python, NumPy and torch. Each model gets its own here."""

import contextlib
import random
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

_GLOBALS = threading.RLock()  # matches in different threads take turns


def _swapped(states: tuple[Any, Any, Any]) -> tuple[Any, Any, Any]:
    """Put these states in the global generators, and give those that they replace."""
    numpy_state: Any = np.random.get_state(legacy=False)  # noqa: NPY002
    if "key" in numpy_state["state"]:  # NumPy reads a list back several times faster than an array
        numpy_state["state"]["key"] = numpy_state["state"]["key"].tolist()
    replaced = random.getstate(), (np.random.get_bit_generator(), numpy_state), torch.get_rng_state()
    random.setstate(states[0])
    np.random.set_bit_generator(states[1][0])
    np.random.set_state(states[1][1])  # noqa: NPY002
    torch.set_rng_state(states[2])
    return replaced


class Isolation:
    """The generators that `seed=seed` would give a model."""

    def __init__(self, seed: int) -> None:
        numpy_state = np.random.MT19937(0), np.random.RandomState(seed).get_state()
        self._states = random.Random(seed).getstate(), numpy_state, torch.Generator().manual_seed(seed).get_state()

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Let the model work, whatever the caller's torch settings, and put everything back afterwards.

        It gets one thread, because torch's rounding depends on their number.
        """
        with _GLOBALS, torch.inference_mode(False), torch.enable_grad():
            threads, callers = torch.get_num_threads(), _swapped(self._states)
            try:
                if threads > 1:
                    torch.set_num_threads(1)
                yield
            finally:
                self._states = _swapped(callers)
                if threads > 1:
                    torch.set_num_threads(threads)
