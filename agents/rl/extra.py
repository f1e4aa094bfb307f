"""The optional dependency."""

import importlib.util


def require(user: str) -> None:
    """Raise unless Stable-Baselines3 is installed. Nothing is imported, since that takes seconds."""
    if importlib.util.find_spec("stable_baselines3") is None:
        raise ImportError(f'{user} needs Stable-Baselines3. From a clone of fair-envs, run: pip install ".[rl]"')
