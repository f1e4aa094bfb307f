"""Learning to learn: training one model on many random games, for `agents.Pretrained` to seat on others."""

from typing import Any

import numpy as np
from tqdm import tqdm

import fair_envs
from fair_envs.agents.rl import algorithms
from fair_envs.kit import checks, require_sb3

#: The environment's arguments, unless the caller gives others.
ENVIRONMENT: dict[str, Any] = {"game": "random", "observation": "statistics", "actions": "discrete", "horizon": 200}
#: Settings for 64 copies, for whichever of them an algorithm takes. They are ours, and were not searched for.
SETTINGS = {"learning_rate": 1e-3, "gamma": 0.8, "gae_lambda": 0.8, "batch_size": 512, "n_epochs": 4, "ent_coef": 0.01}
_ROLLOUT = 32


def train(
    env_id: str = "FairZeroSum-v0",
    algorithm: type | str = "PPO",
    *,
    steps: float = 1_000_000,
    copies: int = 64,
    seed: int | None = 0,
    settings: dict[str, Any] | None = None,
    progress: bool | None = None,
    **arguments: Any,
) -> Any:
    """Train a Stable-Baselines3 model, by default on a fresh game every 200 rounds, and give it.

    Args:
        env_id: The Gymnasium id.
        algorithm: A class, its name in Stable-Baselines3, or "module:Class".
        steps: Rounds, counted over all copies. The last rollout is played to its end.
        copies: How many episodes run side by side.
        seed: Seeds the model and, through a hash, the games, so that neighbouring seeds share none.
        settings: Arguments of the algorithm, over SETTINGS.
        progress: Whether to show a progress bar. By default only on a terminal.
        **arguments: The environment's, over ENVIRONMENT.
    """
    require_sb3("training")
    from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

    from fair_envs.agents.rl.isolation import Isolation
    from fair_envs.agents.rl.seating import built

    cls, steps = algorithms.resolved(algorithm), checks.whole("steps", steps, most=checks.MAX_ROUNDS)
    algorithms.check_settings(cls, settings or {})
    defaults: dict[str, Any] = {name: SETTINGS[name] for name in checks.parameters(cls) if name in SETTINGS}
    arguments = ENVIRONMENT | arguments
    if not isinstance(arguments["actions"], str | None):  # it is the game's option, and the default still holds
        game = arguments["game"] if isinstance(arguments["game"], dict) else {"name": arguments["game"]}
        arguments |= {"game": game | {"actions": arguments["actions"]}, "actions": ENVIRONMENT["actions"]}
    env = fair_envs.make_vec_env(env_id, copies, **arguments)
    if issubclass(cls, OnPolicyAlgorithm):
        defaults["n_steps"] = _ROLLOUT
        if "batch_size" in defaults:
            defaults["batch_size"] = min(defaults["batch_size"], _ROLLOUT * env.num_envs)
    hashed = int(np.random.SeedSequence(checks.seed(seed)).generate_state(1)[0])
    hidden = None if progress is None else not progress
    with Isolation(hashed).turn(), tqdm(total=steps, unit=" rounds", unit_scale=True, disable=hidden) as bar:

        def report(scope: dict[str, Any], _: Any) -> bool:
            bar.update(min(env.num_envs, steps - bar.n))
            if "regret" in scope["infos"][0]:
                bar.set_postfix(regret=np.mean([info["regret"] for info in scope["infos"]]), refresh=False)
            return True

        model = built(cls, env, defaults | (settings or {}), hashed)
        try:
            return model.learn(steps, report)
        finally:
            env.close()
