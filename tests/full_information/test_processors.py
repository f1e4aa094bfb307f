"""Results have the same bits whichever processor the kernels are compiled for."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from fair_envs import load_game, play


def digest():
    games = [load_game("random_general_sum", actions=[3, 37], seed=seed) for seed in range(17)]  # lanes, and one more
    result = play(games, ["hood", "optimistic_hedge"], 300)
    return hashlib.sha256(b"".join(x.tobytes() for x in [*result.metrics.values(), *result.strategies])).hexdigest()


def test_code_for_the_most_basic_processor_gives_the_same_bits():
    basic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "PYTHONPATH": str(Path(__file__).parents[2])}
    printed = subprocess.check_output([sys.executable, __file__], env=os.environ | basic, text=True, timeout=300)
    assert printed.strip() == digest()


if __name__ == "__main__":
    print(digest())
