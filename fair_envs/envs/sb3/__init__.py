"""Vector environments for Stable-Baselines3, which does not accept Gymnasium's. It is imported on first use."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from fair_envs import checks
from fair_envs.games.catalogue import MAKERS

if TYPE_CHECKING:
    from fair_envs.envs.sb3.vec_env import GameVecEnv

#: The library's arguments that concern separate environments.
_FOR_SEPARATE_COPIES = (
    "start_index", "monitor_dir", "monitor_kwargs", "wrapper_class", "wrapper_kwargs", "vec_env_cls", "vec_env_kwargs"
)  # fmt: skip


def make_vec_env(env_id: str, copies: int | None = None, **arguments: Any) -> "GameVecEnv":
    """`copies` of `gym.make(env_id, **arguments)` in one compiled step, as a DummyVecEnv would play them.

    It also takes `n_envs`, `seed` and `env_kwargs`, as the library's function of this name does. Beside a keyword
    such as `game="random_matrix"`, which takes a seed, `seed` picks that game too.
    """
    checks.require_sb3("make_vec_env")
    return _made(env_id, False, copies, **arguments)


def make_self_play_env(env_id: str, copies: int | None = None, **arguments: Any) -> "GameVecEnv":
    """Every seat of `copies` matches, for one shared policy. Entry i is seat i % seats of match i // seats.

    Each observation ends with +1 for its own seat and -1 for the others, since seats may need different strategies.
    The arguments are `make_vec_env`'s.
    """
    checks.require_sb3("make_self_play_env")
    return _made(env_id, True, copies, **arguments)


def _made(
    env_id: str,
    is_self_play: bool,
    copies: int | None,
    /,
    n_envs: int | None = None,
    seed: int | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> "GameVecEnv":
    from fair_envs.envs.sb3.vec_env import GameVecEnv

    if copies is not None and n_envs is not None:
        raise TypeError("copies and n_envs are the same number, so give only one")
    for name in _FOR_SEPARATE_COPIES:
        if arguments.pop(name, None):
            raise TypeError(
                f"our copies are one compiled match, so they take no {name}. Wrap them, as in VecMonitor(env, file), "
                "or give the id to stable_baselines3.common.env_util.make_vec_env"
            )
    game = arguments.get("game")
    if seed is not None and isinstance(game, str) and game in MAKERS and "seed" in checks.parameters(MAKERS[game]):
        arguments["seed"] = seed
    for name in arguments.keys() & (env_kwargs or {}):
        raise TypeError(f"{name} is given twice, as a keyword and in env_kwargs")
    arguments |= env_kwargs or {}
    seats = None if is_self_play else [arguments.pop("seat", 0)]
    env = GameVecEnv(env_id, seats, next(count for count in (copies, n_envs, 1) if count is not None), arguments)
    if seed is not None:
        env.seed(checks.whole("seed", seed, 0))
    return env
