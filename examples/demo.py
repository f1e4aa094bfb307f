"""Theory against PPO in FairZeroSum-v0's default game: a ranked table of exact regret, and its figure."""

import argparse
from pathlib import Path

import gymnasium as gym
import matplotlib.pyplot as plt
from tqdm import tqdm

import fair_envs
from fair_envs import agents
from fair_envs.opponents import InformedHedge, Uniform

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=10_000)
parser.add_argument("--runs", type=int, default=256, help="for each theory algorithm")
parser.add_argument("--rl-runs", type=int, default=10, help="for PPO, which is thousands of times slower")
parser.add_argument("--figure", type=Path, default=Path("out/demo.png"))
arguments = parser.parse_args()

game = gym.make("FairZeroSum-v0").unwrapped.game
theory = [agents.FairUCB(), agents.Exp3IX(), agents.TsallisINF(), agents.FairETC(), Uniform()]
entrants = [(agent, arguments.runs) for agent in theory] + [(agents.PPO(), arguments.rl_runs)]
results = [
    fair_envs.play(game, [agent, InformedHedge()], arguments.rounds, runs, seed=0)
    for agent, runs in tqdm(entrants, desc="agents", leave=False)
]

print(f"{game} against InformedHedge, after {arguments.rounds:,} rounds\n")
print(fair_envs.ranking(results))

figure, (close_up, with_bounds) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for result in results:
    result.plot(ax=close_up, bound=False)
    result.plot(ax=with_bounds)
learners_worst = max(result.regret[:, -1, 0].mean() for result in results if result.names[0] != "Uniform")
close_up.set(xscale="linear", yscale="linear", title="Mean and 95% interval")
close_up.set(xlim=(0, arguments.rounds), ylim=(0, 1.25 * learners_worst))
with_bounds.set_title("On log scales, with the proved bounds (dotted)")
with_bounds.get_legend().remove()
figure.suptitle(f"{game} against InformedHedge")
arguments.figure.parent.mkdir(parents=True, exist_ok=True)
figure.savefig(arguments.figure, dpi=110)
print(f"\nThe figure is in {arguments.figure}")
