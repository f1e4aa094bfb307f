"""How often the benchmark's 95% intervals cover PPO's true mean, which a large pool of other games stands in for."""

import argparse

import numpy as np

from fair_envs import play
from fair_envs.experiments.plan import seated
from fair_envs.experiments.tasks import TRACKS
from fair_envs.kit import as_agent
from fair_envs.results import metrics
from fair_envs.results.statistics import sample_interval

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=float, default=1e5)
parser.add_argument("--pool", type=int, default=512, help="games for each task")
parser.add_argument("--sizes", type=int, nargs="+", default=[16, 32, 64])
arguments = parser.parse_args()

rng = np.random.default_rng(0)
for task in (task for track in TRACKS.values() for task in track.tasks):
    games = [task.draw(seed) for seed in range(arguments.pool)]
    others = () if task.opponent in (None, "self") else (as_agent(task.opponent),)
    metric = task.metric or metrics.ranked_by(games[0], others)
    result = play(games, seated(games[0], as_agent("ppo"), others), arguments.rounds, checkpoints=())
    pool = result.values(metric, metrics.ranked_seat(metric, not others))[:, -1]
    shares = []
    for size in arguments.sizes:
        intervals = map(sample_interval, rng.choice(pool, (1000, size)))
        shares.append(f"{size} games {np.mean([low <= pool.mean() <= high for _, low, high in intervals]):.1%}")
    spread = f"mean {pool.mean():,.0f}, median {np.median(pool):,.0f}, most {pool.max():,.0f}"
    print(f"{task.label}, {task.opponent}: {spread}; covered with {', '.join(shares)}", flush=True)
