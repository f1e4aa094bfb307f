"""The papers' algorithms, and Stable-Baselines3's, as agents for `fair_envs`. Each sub-package lists its own."""

from agents.fair import *  # noqa: F403
from agents.full_information import *  # noqa: F403
from agents.groupwise import *  # noqa: F403
from agents.partial_monitoring import *  # noqa: F403
from agents.rl import *  # noqa: F403
