"""Learners against the 43 RoShamBo bots of OpenSpiel, which needs `pip install open_spiel`.

The benchmark is from Lanctot and others, "Population-based evaluation in repeated rock-paper-scissors" (2023). An
episode is 1,000 throws, paying +1, 0 or -1. Each learner starts every episode afresh, and is not told the matrix.
"""

import argparse

import numpy as np
import pyspiel

from fair_envs import Agent, FairZeroSumGame, play

THROWS = 1000
GAME = FairZeroSumGame([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], alpha=0, noise=None)
REPEATED = pyspiel.load_game(f"repeated_game(stage_game=matrix_rps(),num_repetitions={THROWS})")
BOTS = sorted(pyspiel.roshambo_bot_names())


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


def returns(player, bot, episodes):
    """Each episode's total payoff."""
    results = [play(GAME, [player, Bot(bot)], THROWS, seed=seed, checkpoints=[]) for seed in range(episodes)]
    return [THROWS * result.values("mean_payoff").item() for result in results]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("players", nargs="*", default=["history_hedge", "greenberg"], help="agents' or bots' names")
    parser.add_argument("--bots", nargs="+", default=BOTS, choices=BOTS, metavar="BOT")
    parser.add_argument("--episodes", type=int, default=2, help="against each bot")
    options = parser.parse_args()
    for name in options.players:
        player = Bot(name) if name in BOTS else name
        found = np.array([returns(player, bot, options.episodes) for bot in options.bots])
        means, variances = found.mean(axis=1), found.var(axis=1, ddof=1) / options.episodes
        margin = 1.96 * np.sqrt(variances.sum()) / len(means)
        print(f"{name}: return {means.mean():.1f} ± {margin:.1f}")
        print(f"  even-numbered bots {means[::2].mean():.1f}, odd-numbered {means[1::2].mean():.1f}")
        print(f"  worst {means.min():.1f}, against {options.bots[means.argmin()]}", flush=True)
