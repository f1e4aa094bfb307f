"""The compiled PPO against the same match in JAX, and the compiled agents against the library's own `learn()`."""

from collections.abc import Iterator
from typing import Any

from scipy.stats import mannwhitneyu

from benchmarks.jax_ppo import ppo_against_informed_hedge
from benchmarks.timing import Comparison, Work
from fair_envs import agents, load_game, play

GAME = load_game("biased_rps")
SMALL = {"gamma": 0.0, "learning_rate": 0.03, "n_steps": 64, "batch_size": 32, "n_epochs": 1}
SMALL |= {"policy_kwargs": {"net_arch": [32]}}


def _match(name: str, agent: Any, rounds: int, runs: int = 1) -> Work:
    def run() -> Any:
        return play(GAME, [agent, "informed_hedge"], rounds, runs, workers=1).regret[:, -1, 0]

    return Work(name, run, rounds * runs)


def _alike(ours: Any, theirs: Any) -> None:
    """The two sides draw different random numbers, and regret has a heavy tail, so this compares ranks."""
    assert mannwhitneyu(ours, theirs).pvalue > 0.001


def _against_jax(name: str, settings: dict[str, Any], rounds: int, runs: int, target: float) -> Comparison:
    ours = _match(f"`PPO`, {name}, {runs} run{'s' * (runs > 1)}", agents.PPO(tuned=False, **settings), rounds, runs)
    rival = Work("JAX", ppo_against_informed_hedge(GAME, rounds, runs, agents.PPO.defaults | settings), rounds * runs)
    return Comparison(ours, rival, target, _alike if runs > 1 else None)


def _against_the_library(agent: Any, rounds: int) -> Comparison:
    library = agents.SB3(agent.library_name, **agent.settings_for(GAME.seat(0, rounds)))
    return Comparison(_match(f"`{agent!r}`", agent, rounds), _match("the library's `learn()`", library, rounds), 200)


def comparisons() -> Iterator[Comparison]:
    yield from _against_jax("`[32]`", SMALL, 512_000, 1, 2).in_both_loops()
    yield from _against_jax("`[32]`", SMALL, 51_200, 64, 3).in_both_loops()
    yield _against_jax("the library's defaults", {}, 81_920, 1, 3)
    yield _against_jax("the library's defaults", {}, 8192, 64, 3)
    for kind in (agents.A2C, agents.DQN):
        yield _against_the_library(kind(), 20_000)
        yield _against_the_library(kind(tuned=False), 10_000)
