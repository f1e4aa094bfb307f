import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from fair_envs.engine.native import fusion

os.environ.setdefault("MPLBACKEND", "Agg")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it, and tests press Ctrl-C

# Seeded and quick. The first example pays for compiling, so there is no deadline.
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_rounds_counted():
    """Whether a test's matches are fused must not depend on the tests before it."""
    fusion._rounds.clear()
