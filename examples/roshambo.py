"""Learners against the 43 RoShamBo bots of OpenSpiel, which needs `pip install open_spiel`.

The benchmark is from Lanctot and others, "Population-based evaluation in repeated rock-paper-scissors" (2023). An
episode is 1,000 throws, paying +1, 0 or -1. Each learner starts every episode afresh, and is not told the matrix.
"""

import argparse
import itertools

import numpy as np
import pyspiel

from fair_envs import Agent, FairZeroSumGame, play
from fair_envs.kit import as_agent

THROWS = 1000
GAME = FairZeroSumGame([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], alpha=0, noise=None)
REPEATED = pyspiel.load_game(f"repeated_game(stage_game=matrix_rps(),num_repetitions={THROWS})")
BOTS = sorted(pyspiel.roshambo_bot_names())
NETWORK_GRID = {
    "learning_rate": [0.003, 0.01, 0.03, 0.1],
    "ent_coef": [0.01, 0.05, 0.2],
    "normalize_advantage": [False, True],
    "policy_kwargs": [{"net_arch": []}, {"net_arch": [32]}],
}
SCALE_GRID = {"scale": [0.125, 0.25, 0.5, 2, 4, 8, 16, 32]}
TUNING_SEEDS = (10_000, 10_001)


class Bot(Agent):
    needs = ("action", "opponent_actions")

    def __init__(self, name):
        self.name = name

    def start(self, seat):
        self.index, self.state = seat.index, REPEATED.new_initial_state()
        self.bot = pyspiel.make_roshambo_bot(seat.index, self.name)

    def strategy(self, context):
        return np.eye(3)[self.bot.step(self.state)]

    def update(self, feedback):
        throws = [int(feedback.action), int(feedback.opponent_actions[0])]
        self.state.apply_actions(throws[::-1] if self.index else throws)


def returns(player, bot, seeds):
    """Each episode's total payoff."""
    results = [play(GAME, [player, Bot(bot)], THROWS, seed=seed, checkpoints=[]) for seed in seeds]
    return [THROWS * result.values("mean_payoff").item() for result in results]


def tuned(name):
    """The agent with its defaults or the grid's settings, whichever do best against the even-numbered bots."""
    default = as_agent(name)
    grid = NETWORK_GRID if hasattr(default, "settings_for") else SCALE_GRID
    others = [type(default)(**dict(zip(grid, values, strict=True))) for values in itertools.product(*grid.values())]
    return max([default, *others], key=lambda agent: np.mean([returns(agent, bot, TUNING_SEEDS) for bot in BOTS[::2]]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="*", default=["history_hedge", "greenberg"], help="agents' or bots' names")
    parser.add_argument("--bots", nargs="+", default=BOTS, choices=BOTS, metavar="BOT")
    parser.add_argument("--episodes", type=int, default=2, help="against each bot")
    parser.add_argument("--tune", action="store_true", help="on the even-numbered bots, with other seeds")
    options = parser.parse_args()
    for name in options.players:
        player = Bot(name) if name in BOTS else tuned(name) if options.tune else name
        found = np.array([returns(player, bot, range(options.episodes)) for bot in options.bots])
        means, variances = found.mean(axis=1), found.var(axis=1, ddof=1) / options.episodes
        margin = 1.96 * np.sqrt(variances.sum()) / len(means)
        print(f"{player if options.tune else name}: return {means.mean():.1f} ± {margin:.1f}")
        print(f"  even-numbered bots {means[::2].mean():.1f}, odd-numbered {means[1::2].mean():.1f}")
        print(f"  worst {means.min():.1f}, against {options.bots[means.argmin()]}", flush=True)
