"""Any model, moved one round at a time: its own `learn()` runs in a thread that waits inside `env.step`."""

import queue
import threading
import weakref
from collections.abc import Callable
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from fair_envs.agents.rl import probabilities, saving
from fair_envs.agents.rl.isolation import Isolation, one_thread
from fair_envs.kit import Numbers, Observation


class _Stop(BaseException):
    """Unwinds `learn()`, which would otherwise play on to the end of its rollout."""


class ProxyEnv(gymnasium.Env[Any, Any]):
    """The environment that a seated model is built on. In a Lockstep it trades actions for outcomes with the seat."""

    def __init__(self, observation_space: spaces.Box, actions: int) -> None:
        self.observation_space, self.action_space = observation_space, spaces.Discrete(actions)
        self.observation, self._actions = observation_space.low.astype(np.float32), actions
        self.moves: Any = None
        self.outcomes: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict[str, Any]]:
        return self.observation, {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self.moves is None:
            raise RuntimeError("this model learnt in a seat; to train it on, give it an environment with set_env(env)")
        self.moves.put(int(action))
        if (outcome := self.outcomes.get()) is None:
            raise _Stop
        reward, self.observation, is_last = outcome
        return self.observation, reward, False, is_last, {}

    def action_masks(self) -> NDArray[np.bool_]:
        """Every action is always allowed. MaskablePPO asks."""
        return np.ones(self._actions, bool)


def _learn(model: Any, rounds: int, env: ProxyEnv) -> None:
    try:
        model.learn(rounds - model.num_timesteps, reset_num_timesteps=False)
        env.moves.put(None)
    except _Stop:
        pass
    except BaseException as error:
        env.moves.put(error)


def _stop(thread: threading.Thread, env: ProxyEnv) -> None:
    env.outcomes.put(None)
    if thread.ident is not None and thread is not threading.current_thread():
        thread.join()
        env.moves = env.outcomes = None  # queues would keep the model from being pickled


class Lockstep:
    """Moves a model built on a ProxyEnv. Only one of the two threads runs at any time.

    `act` and `learn` alternate, and `learn` gets the observation that follows the action.
    """

    def __init__(self, model: Any, isolation: Isolation, rounds: int) -> None:
        env = model.env.envs[0]
        self.model, self._isolation, self._env = model, isolation, env
        env.moves, env.outcomes = queue.SimpleQueue(), queue.SimpleQueue()
        self._thread = threading.Thread(target=_learn, args=(model, rounds, env), name="seated model", daemon=True)
        self._action: int | None = None
        # The thread does not refer to this object, so it also ends when an unfinished run is dropped.
        self.close = weakref.finalize(self, _stop, self._thread, env)

    def act(self, observation: Observation) -> tuple[int, Numbers]:
        if self._thread.ident is None and self.close.alive:
            self._env.observation, self.model._last_obs = observation, None
            self._hand_over(self._thread.start)
        if self._action is None or not self.close.alive:
            raise RuntimeError(f"{type(self.model).__name__}.learn() has ended; agents.Pretrained can seat its model")
        with one_thread():
            if hasattr(self.model, "exploration_rate"):
                return self._action, probabilities.while_learning(self.model, observation)
            return self._action, probabilities.behind(self.model.policy, self._action)[0]

    def learn(self, reward: float, observation: Observation, is_last: bool) -> None:
        if self._thread.ident is None:  # it has been restored, with an action under way
            saving.resume(self.model, self._action)
            self._hand_over(self._thread.start)
        self._hand_over(lambda: self._env.outcomes.put((reward, observation, is_last)))
        if is_last:
            self.close()

    def _hand_over(self, wake: Callable[[], None]) -> None:
        """Let the model's thread run until it has its next action."""
        with self._isolation.turn():
            try:
                wake()
                move = self._env.moves.get()
                if isinstance(move, BaseException):
                    raise move
            except BaseException:
                self.close()
                raise
        self._action = move

    def saved_state(self) -> dict[str, Any]:
        return {"model": saving.saved(self.model), "generators": self._isolation.__getstate__(), "action": self._action}

    def restore_state(self, saved: dict[str, Any]) -> None:
        saving.restore(self.model, saved["model"])
        self._isolation.__setstate__(saved["generators"])
        self._action = saved["action"]

    def __reduce__(self) -> NoReturn:
        name = type(self.model).__name__
        raise TypeError(f"the library's {name} runs in a thread, so it cannot be copied; copy its `model`")
