"""Stable-Baselines3 draws from the global generators of Python, NumPy and torch. Each model gets its own here."""

import contextlib
import random
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

_GLOBALS = threading.RLock()  # matches in different threads take turns
_numpy_global: Any = np.random


@contextlib.contextmanager
def one_thread(gradients: bool = False) -> Iterator[None]:
    """Run torch the same way whatever the caller's settings. Its rounding depends on the number of threads."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode(False), torch.set_grad_enabled(gradients):
            yield
    finally:
        torch.set_num_threads(threads)


class Isolation:
    """The generators that `seed=seed` would give a model. Between turns, `numpy` and `torch` draw from them."""

    def __init__(self, seed: int) -> None:
        torch_state = torch.Generator().manual_seed(seed).get_state().numpy()
        self.__setstate__((random.Random(seed).getstate(), np.random.RandomState(seed).get_state(), torch_state))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._python, self.numpy.get_state(), self.torch.get_state().numpy()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._python, self._bits = state[0], np.random.MT19937(0)
        self.numpy, self.torch = np.random.RandomState(self._bits), torch.Generator().set_state(torch.tensor(state[2]))
        self.numpy.set_state(state[1])

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Make these the global generators, and put the caller's back afterwards."""
        with _GLOBALS, one_thread(gradients=True):
            python, torch_state = random.getstate(), torch.get_rng_state()
            bits, numpy_state = _numpy_global.get_bit_generator(), _numpy_global.get_state(legacy=False)
            try:
                random.setstate(self._python)
                _numpy_global.set_bit_generator(self._bits)
                torch.set_rng_state(self.torch.get_state())
                yield
            finally:
                self._python = random.getstate()
                self.torch.set_state(torch.get_rng_state())
                random.setstate(python)
                torch.set_rng_state(torch_state)
                _numpy_global.set_bit_generator(bits)
                if numpy_state["has_gauss"]:  # changing the bit generator drops the spare normal deviate
                    _numpy_global.set_state(numpy_state)
