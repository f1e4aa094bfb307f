"""The search behind the default settings of PPO, A2C and DQN.

Candidates are drawn at random from SPACES. All play a short heat, and the best quarter play a final: two matches
a task, four times as long, on other games and seeds. The score is regret per round, averaged over the family's
TASKS. No game that the docs report on is among them.
"""

import itertools
import json
import math
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

import fair_envs
from fair_envs.agents.rl.online import SB3, TUNED_FORMAT
from fair_envs.kit import checks, load_game, replacing

_NETWORKS = [{"net_arch": []}, {"net_arch": [32]}]
#: A round's payoff depends on that round's action alone, unless the opponent reacts, so gamma is always 0.
SPACES: dict[str, dict[str, list[Any]]] = {
    "PPO": {
        "gamma": [0.0],
        "learning_rate": [0.003, 0.01, 0.03, 0.1],
        "n_steps": [32, 64, 128],
        "batch_size": [32],
        "n_epochs": [1, 2, 4],
        "ent_coef": [0.0, 0.01, 0.05, 0.2],
        "policy_kwargs": _NETWORKS,
    },
    "A2C": {
        "gamma": [0.0],
        "learning_rate": [0.001, 0.003, 0.01, 0.03],
        "n_steps": [8, 16, 32],
        "ent_coef": [0.0, 0.003, 0.01, 0.05],
        "policy_kwargs": _NETWORKS,
    },
    "DQN": {
        "gamma": [0.0],
        "learning_rate": [0.0003, 0.001, 0.003, 0.01],
        "train_freq": [4, 8, 16],
        "buffer_size": [200, 2000, 1_000_000],
        "exploration_fraction": [0.01, 0.05],
        "exploration_final_eps": [0.003, 0.01, 0.05],
        "policy_kwargs": _NETWORKS,
    },
}
#: For each family, what makes a game and its opponents from a seed.
TASKS: dict[str, list[Callable[[int], tuple[Any, list[Any]]]]] = {
    "fair_zero_sum": [
        lambda seed: (load_game("random_matrix", seed=seed), ["informed_hedge"]),
        lambda seed: (load_game("random_matrix", rows=4, columns=4, seed=seed), ["informed_hedge"]),
    ],
    "partial_monitoring": [
        lambda seed: (load_game("dynamic_pricing", prices=4), ["random_fixed"]),
        lambda seed: (load_game("bandit", arms=3), ["random_fixed"]),
    ],
    "full_information": [
        lambda seed: (load_game("random_zero_sum", actions=4, seed=seed), ["optimistic_hedge"]),
        lambda seed: (load_game("random_general_sum", players=3, seed=seed), ["optimistic_hedge"] * 2),
    ],
    "groupwise": [
        lambda seed: (load_game("random_groups", experts=4, groups=4, active=2, seed=seed), []),
        lambda seed: (load_game("random_groups", seed=seed), []),
    ],
}
CANDIDATES, ROUNDS, SEED = 24, 2500, 1000
_FINAL_FACTOR, _FINAL_MATCHES = 4, 2


class Trial(NamedTuple):
    """A candidate's regret per round in the heat, and in the final if it got there."""

    settings: dict[str, Any]
    heat: float
    final: float | None = None


def drawn(algorithm: str, candidates: int = CANDIDATES, seed: int = SEED) -> list[dict[str, Any]]:
    """The settings that a search tries, in every family."""
    space = SPACES[checks.one_of("algorithm", algorithm, SPACES)]
    grid = [dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())]
    order = np.random.default_rng(checks.whole("seed", seed, 0)).permutation(len(grid))
    return [grid[index] for index in order[: checks.whole("candidates", candidates, most=len(grid))]]


def search(
    algorithm: str,
    family: str,
    *,
    candidates: int = CANDIDATES,
    rounds: float = ROUNDS,
    seed: int = SEED,
    progress: bool | None = None,
) -> list[Trial]:
    """Every candidate's trial, the best first. The heat has `rounds` rounds on `seed`; the final uses the next two."""
    entrants = drawn(algorithm, candidates, seed)
    tasks, rounds = TASKS[checks.one_of("family", family, TASKS)], checks.whole("rounds", rounds)
    finalists, final_seeds = math.ceil(len(entrants) / _FINAL_FACTOR), [seed + 1 + k for k in range(_FINAL_MATCHES)]
    total = len(tasks) * rounds * (len(entrants) + _FINAL_FACTOR * _FINAL_MATCHES * finalists)
    hidden = None if progress is None else not progress
    with tqdm(desc=f"{algorithm}, {family}", total=total, unit=" rounds", leave=False, disable=hidden) as bar:

        def score(settings: dict[str, Any], horizon: int, seeds: list[int]) -> float:
            regrets = []
            for match_seed, (number, task) in itertools.product(seeds, enumerate(tasks)):
                game, opponents = task(match_seed)
                players = [SB3(algorithm, **settings), *opponents]
                result = fair_envs.play(game, players, horizon, seed=match_seed, first_run=number, progress=False)
                regrets.append(result.regret[0, -1, 0] / game.unit)
                bar.update(horizon)
            return float(np.mean(regrets)) / horizon

        trials = sorted((Trial(each, score(each, rounds, [seed])) for each in entrants), key=lambda trial: trial.heat)
        finals = [score(trial.settings, _FINAL_FACTOR * rounds, final_seeds) for trial in trials[:finalists]]
    return [trials[index]._replace(final=finals[index]) for index in np.argsort(finals)] + trials[finalists:]


def stored(path: str | PathLike[str]) -> dict[str, Any]:
    """The results in a file like tuned.json, or none if there is no such file yet."""
    if not Path(path).exists():
        return {"format": TUNED_FORMAT, "settings": {}}
    try:
        found = json.loads(Path(path).read_text())
    except ValueError:
        found = None
    if not isinstance(found, dict) or found.get("format") != TUNED_FORMAT or "settings" not in found:
        raise ValueError(f"{path} does not hold tuned settings of format {TUNED_FORMAT}")
    return found


def store(path: str | PathLike[str], algorithm: str, family: str, best: Trial) -> None:
    """Enter a search's winner in a file like tuned.json, and keep the others."""
    found = stored(path)
    found["settings"].setdefault(algorithm, {})[family] = best.settings
    with replacing(path) as draft:
        draft.write_text(json.dumps(found, indent=2) + "\n")
