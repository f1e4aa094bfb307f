"""Whether the compiled agents' regret has the distribution of the library's own: `python -m benchmarks.rl_agreement`.

The replay tests impose the first weights and all draws. This lets each side make its own.
"""

import numpy as np
from scipy.stats import ks_2samp

from fair_envs import agents, play

ROUNDS, LIBRARY_RUNS, COMPILED_RUNS = 256, 200, 4096
#: Settings under which a few hundred rounds teach something.
_SMALL = {"gamma": 0.5, "learning_rate": 0.02, "policy_kwargs": {"net_arch": [16]}}
SETTINGS = {
    "PPO": _SMALL | {"n_steps": 64, "batch_size": 32, "n_epochs": 2},
    "A2C": _SMALL | {"n_steps": 16},
    "DQN": _SMALL | {"learning_starts": 32, "train_freq": 8, "target_update_interval": 50},
}


def regrets(agent: object, runs: int) -> np.ndarray:
    return play("biased_rps", [agent, "informed_hedge"], ROUNDS, runs, workers=1).regret[:, -1, 0]


if __name__ == "__main__":
    print(f"Uniform: mean {regrets('uniform', COMPILED_RUNS).mean():.2f}")
    for name, settings in SETTINGS.items():
        ours = regrets(getattr(agents, name)(tuned=False, **settings), COMPILED_RUNS)
        theirs = regrets(agents.SB3(name, **settings), LIBRARY_RUNS)
        means = f"mean {ours.mean():.2f} compiled, {theirs.mean():.2f} in the library"
        print(f"{name}: {means}; Kolmogorov-Smirnov p = {ks_2samp(ours, theirs).pvalue:.2f}", flush=True)
