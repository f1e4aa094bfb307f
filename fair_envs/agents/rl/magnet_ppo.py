"""PPO that is drawn towards its own recent play, with a decaying learning rate.

The variant is ours, after magnetic mirror descent (Sokota et al., 2023). PPO's entropy bonus becomes a penalty
ent_coef KL(pi(s), m), with one magnet m for all observations. It starts uniform, and after the rollout that ends
with round t, in which the mean strategy was x,

    ln m  += magnet_rate (ln x - ln m)
    rate_t = learning_rate (1 + t / 1000) ** -rate_decay

With both at 0 it is PPO. Nothing is proved about its regret.
"""

from typing import Any, ClassVar

from fair_envs.agents.rl.ppo import PPO
from fair_envs.kit import Seat


class MagnetPPO(PPO):
    """PPO with a moving magnet and a decaying learning rate.

    It takes PPO's compiled settings, `magnet_rate` and `rate_decay`. Untuned, it has `MagnetPPO.defaults`. Its `model`
    is a PPO with its weights, which would train on without the magnet and the decay.
    """

    tuned_name = "MagnetPPO"
    defaults: ClassVar[dict[str, Any]] = PPO.defaults | {
        "learning_rate": 0.01,
        "n_steps": 64,
        "batch_size": 32,
        "n_epochs": 1,
        "gamma": 0.0,
        "normalize_advantage": False,
        "ent_coef": 0.05,
        "policy_kwargs": {"net_arch": [32]},
        "magnet_rate": 0.01,
        "rate_decay": 0.5,
    }
    others: ClassVar[dict[str, Any]] = {}

    @property
    def uncompiled(self) -> list[str]:
        if names := super().uncompiled:
            raise ValueError(f"MagnetPPO's {names[0]} is not compiled as given, and the library has no such algorithm")
        return []

    def library_settings(self, seat: Seat) -> dict[str, Any]:
        return {
            name: value for name, value in (self.defaults | self.settings_for(seat)).items() if name in PPO.defaults
        }
