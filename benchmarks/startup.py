"""Seconds from a new process to its first answer, and how time and memory grow with the horizon."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from fair_envs.envs.registration import ENVIRONMENTS

# Leaving at once keeps the interpreter's clean-up, which comes after the answer, off the clock.
FIRST_STEP = """import os, gymnasium, fair_envs
env = gymnasium.make({!r})
env.reset()
env.step(env.action_space.sample())
os._exit(0)"""
LONG_RUN = """import resource, time, fair_envs
def play(rounds):
    began = time.perf_counter()
    fair_envs.play("biased_rps", ["exp3_ix", "informed_hedge"], rounds, progress=False)
    return time.perf_counter() - began
play(10)
for power in (6, 7, 8, 9):
    seconds = play(10**power)
    print(f"| 1e{power} | {seconds:.3g} | {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.1f} |")"""


def seconds(arguments, cache):
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, *arguments], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True, stdout=subprocess.DEVNULL
    )
    return time.perf_counter() - began


def main():
    print("| To the first answer | Cold cache, s | Warm cache, s |\n|---|---|---|")
    cases = {"`fair-envs --help`": ["-c", "from fair_envs.cli.main import main; main(['--help'])"]}
    cases |= {f"`{name}`, import to first step": ["-c", FIRST_STEP.format(name)] for name in ENVIRONMENTS}
    for name, arguments in cases.items():
        with tempfile.TemporaryDirectory() as cache:
            cold, *warm = (seconds(arguments, cache) for _ in range(10))
        print(f"| {name} | {cold:.2f} | {statistics.median(warm):.2f} |", flush=True)
    print("\n| Rounds of one run | Seconds | Peak memory, MiB |\n|---|---|---|", flush=True)
    subprocess.run([sys.executable, "-c", LONG_RUN], check=True)


if __name__ == "__main__":
    main()
