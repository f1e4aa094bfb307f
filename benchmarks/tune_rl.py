"""The search behind fair_envs/agents/rl/tuned.json: `python -m benchmarks.tune_rl FILE` fills in what FILE lacks.

Each family has a stand-in for every task of the benchmark: the same opponent and metric, on other games. Candidates
get the benchmark's score, for one horizon after another.

    1e4   the library's defaults, and DRAWS random candidates, by successive halving
    1e3   the library's defaults, the winner at 1e4, and a third as many random candidates
    1e5   the winner at 1e4, its variants in MOVES, and the first variant of each of the next two candidates
    1e6   the winner at 1e5 and its first three variants, in each task's first kind of game alone

The library's defaults would take most of the time at the last two, so they enter there only through the winner that
beat them. `python -m benchmarks.check_rl` sets them beside the results at every horizon, on other games.
"""

import json
import sys
import time
from collections.abc import Iterable
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import loguniform

from fair_envs import agents, load_game
from fair_envs.atomic import replacing
from fair_envs.games.game import Game
from fair_envs.kit import Agent
from fair_envs.search.conditions import PICKING, Condition, planned_for
from fair_envs.search.halving import Trials, halved
from fair_envs.search.space import candidates_in

DRAWS, HALVING, SEED = 128, 4, 1000
SEEDS = range(SEED, SEED + 16)

#: A round's payoff depends on that round's action alone, unless the opponent reacts, so gamma is always 0.
_ANY = {"gamma": [0.0], "net_arch": [[], [], [16], [32]], "anneals": [False, True]}
_ACTOR = _ANY | {"ent_coef": loguniform(0.002, 0.3), "normalize_advantage": [False, False, True]}
_PPO = _ACTOR | {"learning_rate": loguniform(0.001, 0.2), "n_steps": [16, 32, 64, 128], "n_epochs": [1, 1, 2]}
SPACES: dict[str, dict[str, Any]] = {
    "PPO": _PPO,
    "MagnetPPO": _PPO
    | {"learning_rate": loguniform(0.002, 0.3), "anneals": [False], "normalize_advantage": [False]}
    | {"ent_coef": loguniform(0.02, 0.6), "magnet_rate": loguniform(0.002, 0.1), "rate_decay": [0.25, 0.5, 0.75]},
    "A2C": _ACTOR | {"learning_rate": loguniform(0.001, 0.1), "n_steps": [8, 16, 32, 64]},
    "DQN": _ANY
    | {"learning_rate": loguniform(0.001, 0.1), "train_freq": [4, 8, 16, 32], "buffer_size": [100, 500, 2500, 10_000]}
    | {"exploration_fraction": loguniform(0.005, 0.3), "exploration_final_eps": loguniform(0.002, 0.5)}
    | {"learning_starts": [32]},
}
#: Factors on the rounds between updates (and DQN's buffer), on the learning rate, and on exploration.
MOVES = [(1, 0.3, 0.3), (4, 1, 0.3), (1, 0.3, 1), (4, 1, 1), (4, 0.3, 0.3), (1, 1, 0.3), (4, 0.3, 1)]
_MOVED = (
    ("n_steps", "batch_size", "train_freq", "buffer_size"),
    ("learning_rate",),
    ("ent_coef", "exploration_fraction", "exploration_final_eps"),
)


class StandIn(NamedTuple):
    """For each kind of game, one game for each run. Without a `metric`, it is the one that usually ranks."""

    kinds: list[list[Game]]
    opponent: str | None = None
    metric: str | None = None


def _drawn(name: str, **options: Any) -> list[Game]:
    return [load_game(name, **options, seed=seed) for seed in SEEDS]


def _without_saddle(actions: int) -> list[Game]:
    """Zero-sum games with no pure equilibrium, which are the ones where self-play can cycle."""
    games: Iterable[Any] = (load_game("random_zero_sum", actions=actions, seed=seed) for seed in count(SEED))
    mixed = (game for game in games if game.payoffs[0].min(axis=1).max() < game.payoffs[0].max(axis=0).min())
    return list(islice(mixed, len(SEEDS)))


def _monitored(reward: str) -> list[list[Game]]:
    """`label_efficient` is left out, since it is the spam game at cost 1."""
    games = load_game("dynamic_pricing", prices=4), load_game("apple_tasting"), load_game("dueling_bandit")
    return [[game.replace(reward=reward)] * len(SEEDS) for game in games]


_MATRICES = [_drawn("random_matrix", rows=size, columns=size) for size in (3, 5)]
_ZERO_SUM, _GENERAL = [_without_saddle(4), _without_saddle(2)], _drawn("random_general_sum", players=3, actions=2)
_GROUPS = [_drawn("random_groups", experts=3, groups=5, active=2), _drawn("random_groups")]
STAND_INS = {
    "fair_zero_sum": [
        StandIn(_MATRICES, "random_fixed", "external_regret"),
        StandIn(_MATRICES, "informed_hedge"),
        StandIn(_MATRICES, "self"),
    ],
    "full_information": [
        StandIn([_ZERO_SUM[0], _GENERAL], "random_fixed"),
        StandIn(_ZERO_SUM, "best_response"),
        # Self-play is this family's subject, so each kind of game counts as a task.
        *(StandIn([kind], "self") for kind in (*_ZERO_SUM, _GENERAL)),
    ],
    # A seat does not say which reward it pays, so one choice of settings serves both.
    "partial_monitoring": [
        StandIn(_monitored(reward), opponent)
        for reward in ("estimated", "exploring")
        for opponent in ("informed_hedge", "random_fixed")
    ],
    "groupwise": [StandIn(_GROUPS), StandIn([[game.replace(adversary=True) for game in kind] for kind in _GROUPS])],
}


class Scored(Trials):
    """Trials with the benchmark's score, in which halving the regret counts the same in every task."""

    def __init__(self, family: str, rounds: int, kinds: int | None) -> None:
        self._tasks = [
            [
                Condition(games, *planned_for(agents.PPO(), games[0], task.opponent, rounds, task.metric, SEED)[0])
                for games in task.kinds[:kinds]
            ]
            for task in STAND_INS[family]
        ]
        super().__init__([condition for task in self._tasks for condition in task], 1, PICKING, workers=1)

    def score(self, agent: Agent, defaults: Agent, counts: dict[Condition, int]) -> float:
        means = [np.mean([self.finals(agent, each, counts[each]).clip(0) for each in task]) for task in self._tasks]
        return float(np.log1p(means).mean())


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
    baseline, rng, is_last = {}, np.random.default_rng(SEED), rounds == 10**6
    if rounds > 10**4:
        baseline = leaders[0]
        variants = [moved(baseline, factors) for factors in MOVES[: 3 if is_last else None]]
        tried = [{}, *variants, *(moved(other, MOVES[0]) for other in leaders[1:] if not is_last)]
    else:
        tried = [*candidates_in(SPACES[algorithm], DRAWS // 3 if leaders else DRAWS, rng), *leaders[:1]]
    trials = Scored(family, rounds, 1 if is_last else None)
    standing = halved(partial(made, algorithm, baseline), tried, trials, HALVING, progress=False)
    return [candidate.settings or baseline for candidate in standing[:3]], len(standing)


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
            for family in STAND_INS:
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
