"""Advantage actor-critic.

Source: Mnih et al., "Asynchronous methods for deep reinforcement learning" (2016), as Stable-Baselines3 2.9 has it:
PPO's networks, and one step of RMSprop on each whole rollout. Every ratio of probabilities is then 1, so the
gradient is that of PPO's loss, in actor_critic.py.

Nothing is proved about its regret.
"""

from typing import Any, ClassVar

from fair_envs.agents.rl.actor_critic import ActorCritic
from fair_envs.agents.rl.baseline import Baseline
from fair_envs.agents.rl.ppo import ADAM_EPSILON, ON_POLICY, ON_POLICY_OTHERS, actor_critic
from fair_envs.kit import Seat


class A2C(Baseline):
    """Advantage actor-critic (Mnih et al., 2016), as Stable-Baselines3 has it. It takes arguments as PPO does."""

    library_name = tuned_name = "A2C"
    defaults: ClassVar[dict[str, Any]] = ON_POLICY | {
        "learning_rate": 7e-4,
        "n_steps": 5,
        "gae_lambda": 1.0,
        "normalize_advantage": False,
        "use_rms_prop": True,
        "rms_prop_eps": 1e-5,
    }
    others = ON_POLICY_OTHERS

    def learner_for(self, inputs: int, seat: Seat, settings: dict[str, Any]) -> ActorCritic:
        one_step = {"batch_size": settings["n_steps"], "n_epochs": 1, "clip_range": 1.0}
        is_adam = not settings["use_rms_prop"]
        epsilon = ADAM_EPSILON if is_adam else settings["rms_prop_eps"]
        return actor_critic(inputs, seat, settings | one_step, is_adam, epsilon)
