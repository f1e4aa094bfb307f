"""Proximal policy optimisation.

Source: Schulman et al., "Proximal policy optimization algorithms" (2017), as Stable-Baselines3 2.9 has it: separate
tanh networks for actor and critic, orthogonal at first, and Adam with epsilon 1e-5. The update is in actor_critic.py.

Nothing is proved about its regret.
"""

from typing import Any, ClassVar

from fair_envs.agents.rl.actor_critic import ActorCritic, Settings
from fair_envs.agents.rl.baseline import Baseline
from fair_envs.agents.rl.schedule import SCHEDULED, Line
from fair_envs.agents.rl.settings import COMMON, net_arch
from fair_envs.kit import Seat

ADAM_EPSILON = 1e-5
#: The defaults that the library's on-policy algorithms share, compiled and not.
ON_POLICY = {"gamma": 0.99, "ent_coef": 0.0, "vf_coef": 0.5, "max_grad_norm": 0.5, "policy_kwargs": None}
ON_POLICY_OTHERS = COMMON | {"use_sde": False, "sde_sample_freq": -1}
ON_POLICY_OTHERS |= {"rollout_buffer_class": None, "rollout_buffer_kwargs": None}


def actor_critic(inputs: int, seat: Seat, given: dict[str, Any], is_adam: bool, epsilon: float) -> ActorCritic:
    """One run, from all of PPO's settings."""
    if given["normalize_advantage"] and 1 in (given["n_steps"], given["batch_size"]):
        raise ValueError("normalize_advantage needs n_steps and batch_size above 1")
    chosen = {"rate_decay": 0.0, "magnet_rate": 0.0} | given
    chosen |= {name: Line.of(given[name]) for name in SCHEDULED}
    chosen["batch_size"] = min(given["batch_size"], given["n_steps"])
    settings = Settings._make(chosen[name] for name in Settings._fields)
    return ActorCritic.of(inputs, seat.actions, net_arch(given), settings, (is_adam, epsilon, given["max_grad_norm"]))


class PPO(Baseline):
    """Proximal policy optimisation (Schulman et al., 2017), as Stable-Baselines3 has it.

    Args:
        tuned: Whether to start from the settings found for the family and horizon, or from the library's defaults.
        observation: "feedback", or "statistics" to add running counts and means.
        **settings: Arguments of `stable_baselines3.PPO`, which override either.
    """

    library_name = tuned_name = "PPO"
    defaults: ClassVar[dict[str, Any]] = ON_POLICY | {
        "learning_rate": 3e-4,
        "n_steps": 2048,
        "batch_size": 64,
        "n_epochs": 10,
        "gae_lambda": 0.95,
        "clip_range": 0.2,
        "normalize_advantage": True,
    }
    others = ON_POLICY_OTHERS | {"clip_range_vf": None, "target_kl": None}

    def learner_for(self, inputs: int, seat: Seat, settings: dict[str, Any]) -> ActorCritic:
        return actor_critic(inputs, seat, settings, True, ADAM_EPSILON)
