"""Deep Q-learning.

Source: Mnih et al., "Human-level control through deep reinforcement learning" (2015), as Stable-Baselines3 2.9 has
it: a ReLU network, a replay buffer, a target network and Adam. The update is in q_learning.py.

Nothing is proved about its regret.
"""

from typing import Any, ClassVar

from fair_envs.agents.rl.baseline import Baseline
from fair_envs.agents.rl.library import NO_HORIZON
from fair_envs.agents.rl.q_learning import QLearning, QSettings
from fair_envs.agents.rl.schedule import Line
from fair_envs.agents.rl.settings import COMMON, net_arch
from fair_envs.kit import Seat


class DQN(Baseline):
    """Deep Q-learning (Mnih et al., 2015), as Stable-Baselines3 has it. It takes arguments as PPO does.

    Its strategy is uniform while it warms up, and epsilon-greedy afterwards.
    """

    library_name = tuned_name = "DQN"
    defaults: ClassVar[dict[str, Any]] = {
        "learning_rate": 1e-4,
        "buffer_size": 1_000_000,
        "learning_starts": 100,
        "batch_size": 32,
        "tau": 1.0,
        "gamma": 0.99,
        "train_freq": 4,
        "gradient_steps": 1,
        "target_update_interval": 10_000,
        "exploration_fraction": 0.1,
        "exploration_initial_eps": 1.0,
        "exploration_final_eps": 0.05,
        "max_grad_norm": 10.0,
        "policy_kwargs": None,
    }
    others = COMMON | {"n_steps": 1, "optimize_memory_usage": False}
    others |= {"replay_buffer_class": None, "replay_buffer_kwargs": None}

    def learner_for(self, inputs: int, seat: Seat, settings: dict[str, Any]) -> QLearning:
        if seat.horizon is None:
            raise ValueError(f"{self!r} cannot take this seat: {NO_HORIZON}")
        if isinstance(hidden := net_arch(settings), dict):
            raise ValueError(f"DQN has one network, so its net_arch is a list of widths, not {hidden!r}")
        steps = settings["gradient_steps"]
        chosen = settings | {
            "learning_rate": Line.of(settings["learning_rate"]),
            "exploration": Line(
                *(settings[f"exploration_{part}"] for part in ("initial_eps", "final_eps", "fraction"))
            ),
            "buffer_size": min(settings["buffer_size"], seat.horizon + 1),
            "gradient_steps": settings["train_freq"] if steps < 0 else steps,
        }
        own = QSettings._make(chosen[name] for name in QSettings._fields)
        return QLearning.of(inputs, seat.actions, hidden, own, settings["max_grad_norm"])
