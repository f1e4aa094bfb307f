"""Measures the table of docs/models.md: models from `train`, frozen, on games that training never drew."""

import numpy as np

from fair_envs import agents, load_game, play
from fair_envs.agents.rl.training import ENVIRONMENT, train
from fair_envs.results.statistics import half_width
from fair_envs.seats.naming import label

GAMES, TRAINING_SEEDS = 100, (0, 1, 2)
HORIZONS = ENVIRONMENT["horizon"], 10 * ENVIRONMENT["horizon"]
#: For each environment, its random games, the opponents of its training, and a theory agent.
TASKS = {
    "FairZeroSum-v0": ("random_matrix", ["informed_hedge"], agents.FairUCB(tuned=True)),
    "PartialMonitoring-v0": ("spam", ["random_fixed"], agents.TSPM()),
    "FullInformation-v0": ("random_general_sum", ["optimistic_hedge"], agents.RegretMatchingPlus()),
    "GroupwiseExperts-v0": ("random_groups", [], agents.AdaNormalHedge()),
}


def cell(games, players, opponents):
    """For each horizon, the regret averaged over `players`, with its interval over the games."""
    figures = []
    for rounds in HORIZONS:
        regrets = np.mean([play(games, [each, *opponents], rounds, workers=1).regret[:, -1, 0] for each in players], 0)
        figures.append(f"{regrets.mean():.1f}±{half_width(regrets):.1f}")
    return ", ".join(figures)


if __name__ == "__main__":
    print("| Games | Trained | Theory | Uniform |\n|---|---|---|---|")
    for env_id, (name, opponents, theory) in TASKS.items():
        # In `spam` it is the opponent's share of spam that each run draws anew.
        games = [load_game(name)] * GAMES if name == "spam" else [load_game(name, seed=seed) for seed in range(GAMES)]
        models = [agents.Pretrained(train(env_id, seed=seed)) for seed in TRAINING_SEEDS]
        trained, proved, uniform = (cell(games, players, opponents) for players in (models, [theory], ["uniform"]))
        print(f"| `{name}` | {trained} | `{label(theory)}` {proved} | {uniform} |", flush=True)
