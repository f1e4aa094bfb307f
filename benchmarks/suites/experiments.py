"""What an experiment costs beyond its `play` calls, and how that grows with its cells. The report is left out.

`python -m benchmarks.suites.experiments` prints the peak memory of 10, 1,000 and 10,000 cells, each in a new process.
"""

import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.timing import Comparison, Work
from fair_envs import agents, compare, load_game, play
from fair_envs.opponents import Switching

PERIODS = range(10, 110, 10)


def alphas(cells):
    return np.linspace(0, 0.9, cells // len(PERIODS)).tolist()


def experiment(cells, runs=1, rounds=1000):
    """Planning, playing, storing and writing the table, into a new folder."""

    def run():
        games, rivals = {"name": "biased_rps", "alpha": alphas(cells)}, {"name": "switching", "period": PERIODS}
        with tempfile.TemporaryDirectory() as out:
            found = compare(games, "exp3_ix", rivals, rounds, runs, out=out, jobs=1, report=False)
            return found.curve(found.cells[-1]).values

    return Work(f"`compare`, {cells:,} cells of {runs} x {rounds:,} rounds", run, cells * rounds * runs)


def calls(cells, runs, rounds):
    def run():
        for alpha in alphas(cells):
            game = load_game("biased_rps", alpha=alpha)
            for period in PERIODS:
                result = play(game, [agents.Exp3IX(), Switching(period=period)], rounds, runs, workers=1)
        return result.values()

    return Work("its `play` calls", run, cells * rounds * runs)


def many_games(rounds):
    games, players = [load_game("random_matrix", seed=seed) for seed in range(200)], ["exp3_ix", "informed_hedge"]

    def cells():
        found = compare(games, *players, rounds, runs=1, jobs=1)
        return found.curve(found.cells[0]).values[0]

    ours = Work(f"`compare`, 200 games, one run of {rounds:,} rounds each", cells, 200 * rounds)
    rival = Work("`play` on the list", lambda: play(games, players, rounds, workers=1).values()[0], 200 * rounds)
    return Comparison(ours, rival, 0.7, np.testing.assert_array_equal)


def drawing_nothing(rounds):
    def runs(count):
        return lambda: compare("tilted_jordan", "optimistic_hedge", "self", rounds, count, jobs=1).final()[-1]

    ours = Work(f"`compare`, 32 runs of {rounds:,} rounds that draw nothing", runs(32), rounds)
    return Comparison(ours, Work("one run", runs(1), rounds), 0.7, np.testing.assert_array_equal)


def comparisons():
    yield from (*map(many_games, (10**4, 10**5, 10**6)), drawing_nothing(10**6))
    # Costing under 20% more is running at over 1 / 1.2 of the speed.
    for size in ((1000, 1, 1000), (1000, 1, 10_000), (1000, 4, 1000), (1000, 16, 10_000)):
        yield Comparison(experiment(*size), calls(*size), 0.834, np.testing.assert_array_equal)
    yield Comparison(experiment(10_000), experiment(1000), 0.9, np.testing.assert_array_equal)


def peak_megabytes(cells):
    experiment(cells).run()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    for count in (10, 1000, 10_000):
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            print(f"{count:>6,} cells: {pool.submit(peak_megabytes, count).result():,.0f} MB")
