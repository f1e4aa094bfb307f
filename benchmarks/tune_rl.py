"""The search behind fair_envs/agents/rl/tuned.json: `python -m benchmarks.tune_rl FILE` fills in what FILE lacks.

For each algorithm and family, `fair_envs.tune` picks the settings for one horizon after another.

    1e4   the library's defaults, and DRAWS random candidates, by successive halving
    1e3   the library's defaults, the winner at 1e4, and a third as many random candidates
    1e5   the winner at 1e4, its variants in MOVES, and the first variant of each of the next two candidates
    1e6   the winner at 1e5 and its first four variants, in games of the first size alone

The library's defaults would take most of the time at the last two, so they enter there only through the winner that
beat them. `python -m benchmarks.check_rl` sets them beside the results at every horizon, on other games.
"""

import json
import sys
import time
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any

from scipy.stats import loguniform

from fair_envs import agents, load_game, tune
from fair_envs.atomic import replacing

DRAWS, SEED = 128, 1000
SEEDS, HELD_OUT_SEED = range(SEED, SEED + 16), 2 * SEED

#: A round's payoff depends on that round's action alone, unless the opponent reacts, so gamma is always 0.
_ANY = {"gamma": [0.0], "net_arch": [[], [], [16], [32]], "anneals": [False, True]}
_ACTOR = _ANY | {"ent_coef": loguniform(0.002, 0.3), "normalize_advantage": [False, False, True]}
_PPO = _ACTOR | {"learning_rate": loguniform(0.003, 0.2), "n_steps": [16, 32, 64, 128], "n_epochs": [1, 1, 2]}
SPACES: dict[str, dict[str, Any]] = {
    "PPO": _PPO,
    "MagnetPPO": _PPO
    | {"learning_rate": loguniform(0.005, 0.3), "anneals": [False], "normalize_advantage": [False]}
    | {"ent_coef": loguniform(0.02, 0.6), "magnet_rate": loguniform(0.002, 0.1), "rate_decay": [0.25, 0.5, 0.75]},
    "A2C": _ACTOR | {"learning_rate": loguniform(0.002, 0.1), "n_steps": [8, 16, 32, 64]},
    "DQN": _ANY
    | {"learning_rate": loguniform(0.001, 0.1), "train_freq": [4, 8, 16, 32], "buffer_size": [100, 500, 2500, 10_000]}
    | {"exploration_fraction": loguniform(0.005, 0.3), "exploration_final_eps": loguniform(0.002, 0.1)}
    | {"learning_starts": [32]},
}
#: Factors on the rounds between updates (and DQN's buffer), on the learning rate, and on exploration.
MOVES = [(4, 1, 0.3), (4, 1, 1), (1, 0.3, 0.3), (4, 0.3, 0.3), (1, 0.3, 1), (1, 1, 0.3), (4, 0.3, 1)]
_MOVED = (
    ("n_steps", "batch_size", "train_freq", "buffer_size"),
    ("learning_rate",),
    ("ent_coef", "exploration_fraction", "exploration_final_eps"),
)


def _without_saddle(actions: int) -> list[int]:
    """Seeds of zero-sum games with no pure equilibrium, which are the ones where self-play can cycle."""
    tables = ((seed, load_game("random_zero_sum", actions=actions, seed=seed).payoffs[0]) for seed in count(SEED))
    mixed = (seed for seed, table in tables if table.min(axis=1).max() < table.max(axis=0).min())
    return list(islice(mixed, len(SEEDS)))


#: For each family: the games of each size, and the opponents.
TASKS: dict[str, tuple[list[dict[str, Any]], Any]] = {
    "fair_zero_sum": (
        [{"name": "random_matrix", "rows": size, "columns": size, "seed": SEEDS} for size in (3, 5)],
        ["informed_hedge", "self"],
    ),
    "full_information": (
        [
            {"name": "random_zero_sum", "actions": 2, "seed": _without_saddle(2)},
            {"name": "random_zero_sum", "actions": 4, "seed": _without_saddle(4)},
            {"name": "random_general_sum", "players": 3, "actions": 2, "seed": SEEDS},
        ],
        ["random_fixed", "self"],  # regret against a learner has no floor, so exploiting one would outweigh all else
    ),
    "partial_monitoring": (
        [{"name": "bandit", "arms": 3}, {"name": "dynamic_pricing", "prices": 4}, {"name": "label_efficient"}],
        "random_fixed",
    ),
    "groupwise": (
        [
            {"name": "random_groups", "experts": experts, "groups": groups, "active": active, "seed": SEED}
            for experts, groups, active in ((4, 4, 2), (6, 7, 3), (3, 5, 2))
        ],
        None,
    ),
}


def settings_of(algorithm: str, drawn: dict[str, Any]) -> dict[str, Any]:
    """A candidate as the agent's arguments, to two digits. PPO's minibatch is the whole rollout."""
    settings = {name: float(f"{value:.2g}") if isinstance(value, float) else value for name, value in drawn.items()}
    if settings:
        settings["policy_kwargs"] = {"net_arch": settings.pop("net_arch")}
    if settings.pop("anneals", False):
        settings["learning_rate"] = [settings["learning_rate"], 0.0]
    if "PPO" in algorithm and "n_steps" in settings:
        settings["batch_size"] = settings["n_steps"]
    return settings


def made(algorithm: str, baseline: dict[str, Any], /, **drawn: Any) -> Any:
    return getattr(agents, algorithm)(tuned=False, **settings_of(algorithm, drawn or baseline))


def moved(drawn: dict[str, Any], factors: tuple[float, ...]) -> dict[str, Any]:
    by_name = {name: factor for names, factor in zip(_MOVED, factors, strict=True) for name in names}
    return {name: value * by_name[name] if name in by_name else value for name, value in drawn.items()}


def search(algorithm: str, family: str, rounds: int, leaders: list[dict[str, Any]]) -> Any:
    """The best three candidates for this horizon, given those of the horizon that it follows; and how many played."""
    games, opponents = TASKS[family]
    baseline, options = {}, {"candidates": DRAWS, "halving": 4}
    space: list[dict[str, Any]] = [SPACES[algorithm]]
    if rounds == 10**3:
        space = [*space * 9, {name: [value] for name, value in leaders[0].items()}]
        options["candidates"] //= 3
    elif rounds > 10**4:
        baseline, options, is_last = leaders[0], {"halving": 1}, rounds == 10**6
        variants = [moved(baseline, factors) for factors in MOVES[: 4 if is_last else None]]
        variants += [] if is_last else [moved(other, MOVES[0]) for other in leaders[1:]]
        space = [{name: [value] for name, value in each.items()} for each in variants]
        games = games[:1] if is_last else games
    is_swept = isinstance(games[0].get("seed"), range | list)
    held_out = games[0] | ({"seed": HELD_OUT_SEED} if "seed" in games[0] else {})
    runs = 1 if is_swept else len(SEEDS)
    agent = partial(made, algorithm, baseline)
    found = tune(agent, space, games, opponents, rounds, runs, SEED, held_out=held_out, workers=1, **options)
    ranked = [drawn or baseline for drawn in found.table.settings]
    return ranked[:3], len(ranked)


def laid_out(part: Any, depth: int = 0) -> str:
    """JSON with a line for each horizon."""
    if depth == 4 or not isinstance(part, dict):
        return json.dumps(part)
    lines = [f'{"  " * (depth + 1)}"{key}": {laid_out(part[key], depth + 1)}' for key in sorted(part)]
    return "{\n" + ",\n".join(lines) + "\n" + "  " * depth + "}"


def main(path: Path) -> None:
    stored = json.loads(path.read_text()) if path.exists() else {"format": 2, "settings": {}, "search": {}}
    for rounds, follows in ((10**4, None), (10**5, 10**4), (10**3, 10**4), (10**6, 10**5)):
        for algorithm in SPACES:
            for family in TASKS:
                settings, log = (
                    stored[part].setdefault(algorithm, {}).setdefault(family, {}) for part in ("settings", "search")
                )
                if str(rounds) in settings:
                    continue
                began, earlier = time.process_time(), log[str(follows)]["leaders"] if follows else []
                leaders, played = search(algorithm, family, rounds, [each for each in earlier if each])
                settings[str(rounds)] = settings_of(algorithm, leaders[0])
                log[str(rounds)] = {"candidates": played, "leaders": leaders}
                print(
                    algorithm, family, rounds, settings[str(rounds)], f"{time.process_time() - began:.0f} s", flush=True
                )
                with replacing(path) as draft:
                    draft.write_text(laid_out(stored) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
