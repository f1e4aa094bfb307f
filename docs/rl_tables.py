"""Measures the tables of rl.md, and prints them as Markdown. Give the names of some tables, or none for all."""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

from fair_envs import agents, load_game, play
from fair_envs.agents.rl.training import ENVIRONMENT, train
from fair_envs.kit.agent import as_agent
from fair_envs.opponents import Switching
from fair_envs.opponents.adversaries import Zipf
from fair_envs.results.oracle import ORACLE
from fair_envs.results.tables import estimate
from fair_envs.seats.naming import label

ROUNDS, RUNS, UNSEEN, TRAINING_SEEDS = 20_000, 5, 100, (0, 1, 2)
SETTINGS = {"tuned": True, "library defaults": False}
Row = list[str]


def regret(game: Any, players: list[Any], rounds: int, runs: int | None = None) -> str:
    return estimate(play(game, players, rounds, runs, seed=0, workers=1).regret[:, -1, 0])


def online(game: Any, opponents: list[Any], theory: Any, settings: Iterable[str] = SETTINGS) -> Iterator[Row]:
    """Each model learning in seat 0, tuned and with the library's defaults."""
    game = load_game(game)
    games = {"": game} | ({ORACLE: game.replace(reward="true")} if game.family == "partial_monitoring" else {})
    yield ["", "PPO", "A2C", "DQN", "`Uniform`", f"`{label(as_agent(theory))}`"]
    references = [regret(game, [agent, *opponents], ROUNDS, RUNS) for agent in ("uniform", theory)]
    for title in settings:
        for note, each in games.items():
            models = [kind(tuned=SETTINGS[title]) for kind in (agents.PPO, agents.A2C, agents.DQN)]
            yield [title + note, *(regret(each, [model, *opponents], ROUNDS, RUNS) for model in models), *references]
            references = ["", ""]


def unseen(env_id: str, games: list[Any], opponents: list[Any], theory: list[Any]) -> Iterator[Row]:
    """Frozen models beside the theory agents, at the trained horizon and at ten times that."""
    horizons = ENVIRONMENT["horizon"], 10 * ENVIRONMENT["horizon"]
    modes = {"": {}} | ({ORACLE: {"reward": "true"}} if games[0].family == "partial_monitoring" else {})
    yield ["", *(f"{horizon:,} rounds" for horizon in horizons)]
    for note, options in modes.items():
        played = [game.replace(**options) for game in games]
        for seed in TRAINING_SEEDS:
            model = agents.Pretrained(train(env_id, seed=seed, **options))
            yield [f"trained PPO, seed {seed}{note}", *(regret(played, [model, *opponents], each) for each in horizons)]
    for agent in map(as_agent, [*theory, "uniform"]):
        yield [f"`{label(agent)}`", *(regret(games, [agent, *opponents], each) for each in horizons)]


def drawn(name: str) -> list[Any]:
    return [load_game(name, seed=seed) for seed in range(UNSEEN)]


FAIR_LEARNERS = ["fair_ucb", agents.FairUCB(tuned=True), "tsallis_inf", "exp3_ix", "fair_etc"]
FULL_LEARNERS = ["regret_matching_plus", "predictive_regret_matching_plus", "optimistic_hedge", "hood"]
TABLES = {
    "biased_rps": online("biased_rps", ["informed_hedge"], "fair_ucb"),
    "spam": online("spam", [Zipf()], "neighborhood_watch2"),
    "spam_shifting": online("spam", [Switching([[0.9, 0.1], [0.2, 0.8]])], "neighborhood_watch2", ["tuned"]),
    "tilted_jordan": online("tilted_jordan", ["optimistic_hedge"] * 2, "optimistic_hedge"),
    "overlapping_groups": online("overlapping_groups", [], "ada_normal_hedge"),
    "unseen_matrices": unseen("FairZeroSum-v0", drawn("random_matrix"), ["informed_hedge"], FAIR_LEARNERS),
    "unseen_outcomes": unseen(
        "PartialMonitoring-v0", [load_game("spam")] * UNSEEN, ["random_fixed"], ["neighborhood_watch2", "cbp", "tspm"]
    ),
    "unseen_payoffs": unseen("FullInformation-v0", drawn("random_general_sum"), ["optimistic_hedge"], FULL_LEARNERS),
    "unseen_groups": unseen("GroupwiseExperts-v0", drawn("random_groups"), [], ["ada_normal_hedge", "pair_hedge"]),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        header = next(rows := TABLES[name])
        print(f"\n{name}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)
