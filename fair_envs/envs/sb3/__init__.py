"""Vector environments for Stable-Baselines3, which does not accept Gymnasium's. It is imported on first use."""

from typing import TYPE_CHECKING, Any

from fair_envs.checks import require_sb3

if TYPE_CHECKING:
    from fair_envs.envs.sb3.vec_env import GameVecEnv


def make_vec_env(env_id: str, copies: int = 1, *, seat: int = 0, **arguments: Any) -> "GameVecEnv":
    """`copies` of `gym.make(env_id, seat=seat, **arguments)` in one compiled step, as a DummyVecEnv would play them."""
    require_sb3("make_vec_env")
    from fair_envs.envs.sb3.vec_env import GameVecEnv

    return GameVecEnv(env_id, [seat], copies, arguments)


def make_self_play_env(env_id: str, copies: int = 1, **arguments: Any) -> "GameVecEnv":
    """Every seat of `copies` matches, for one shared policy. Entry i is seat i % seats of match i // seats.

    Each observation ends with +1 for its own seat and -1 for the others, since seats may need different strategies.
    """
    require_sb3("make_self_play_env")
    from fair_envs.envs.sb3.vec_env import GameVecEnv

    return GameVecEnv(env_id, None, copies, arguments)
