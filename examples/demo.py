"""Theory against PPO in FairZeroSum-v0's default game: a ranked table of exact regret, and its figure."""

import argparse
from pathlib import Path

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
from tqdm import tqdm

import fair_envs
from fair_envs import agents
from fair_envs.opponents import InformedHedge, Uniform

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=100_000)
parser.add_argument("--runs", type=int, default=1000, help="for every agent")
parser.add_argument("--rl-runs", type=int, default=32, help="beside Stable-Baselines3's slow PPO; 0 skips that")
parser.add_argument("--figure", type=Path, default=Path("out/demo.png"))
arguments = parser.parse_args()

game, rounds = gym.make("FairZeroSum-v0").unwrapped.game, arguments.rounds
checkpoints = np.unique(np.round([*np.geomspace(1, rounds, 100), *np.linspace(1, rounds, 100)]))
entrants = [agents.FairUCB(), agents.Exp3IX(), agents.TsallisINF(), agents.FairETC(), agents.PPO(), Uniform()]
results = [
    fair_envs.play(game, [agent, InformedHedge()], rounds, arguments.runs, seed=0, checkpoints=checkpoints)
    for agent in tqdm(entrants, desc="agents", leave=False)
]
print(f"{game} against InformedHedge, after {rounds:,} rounds\n")
print(fair_envs.ranking(results))

if arguments.rl_runs:
    brief = min(rounds, 1000)
    compiled, library = agents.PPO(), agents.SB3("PPO", **agents.PPO().settings_for(game.seat(0, brief)))
    compiled.name, library.name = "PPO, compiled", "PPO, in Stable-Baselines3"
    pair = [fair_envs.play(game, [agent, InformedHedge()], brief, arguments.rl_runs) for agent in (compiled, library)]
    print(f"\nThe compiled PPO beside the library's own, after {brief:,} rounds\n")
    print(fair_envs.ranking(pair))

figure, (close_up, with_bounds) = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for result in results:
    result.plot(ax=close_up, bound=False)
    result.plot(ax=with_bounds)
far_behind = ("FairETC", "Uniform")
highest = max(result.regret[:, -1, 0].mean() for result in results if result.names[0] not in far_behind)
close_up.set(xscale="linear", yscale="linear", title="Mean and 95% interval")
close_up.set(xlim=(0, rounds), ylim=(0, 1.5 * highest))
with_bounds.set_title("On log scales, with the proved bounds (dotted)")
with_bounds.get_legend().remove()
figure.suptitle(f"{game} against InformedHedge, {arguments.runs:,} runs each")
arguments.figure.parent.mkdir(parents=True, exist_ok=True)
figure.savefig(arguments.figure, dpi=110)
print(f"\nThe figure is in {arguments.figure}")
