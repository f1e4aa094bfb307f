"""Groupwise learners against plain NumPy loops, and the cost of groups that a round is not in."""

import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd

from benchmarks.timing import Comparison, Work
from fair_envs import GroupwiseGame, Seat, agents, load_game, play
from tests.plain import groupwise as plain

LEARNERS = {"pair_hedge": agents.PairHedge(), "ada_normal_hedge": agents.AdaNormalHedge()}
PLAIN_ROUNDS = 5000


def playing(title, game, agent, rounds, runs=1):
    def run():
        return play(game, agent, rounds, runs, checkpoints=[PLAIN_ROUNDS], workers=1).group_regret[0]

    return Work(title, run, rounds * runs)


def against_numpy(name, game, rounds, target):
    def run():
        return plain.group_regret(game, plain.AGENTS[name](), PLAIN_ROUNDS, None)

    def check(ours, theirs):
        np.testing.assert_allclose(ours[0], theirs, atol=1e-6)

    ours = playing(f"play, {name}, {game}", game, LEARNERS[name], rounds)
    return Comparison(ours, Work("plain NumPy loop", run, PLAIN_ROUNDS), target, check)


def live(name, game, rounds=5000):
    def run():
        learner = LEARNERS[name].learner(Seat(actions=game.shape[0], groups=len(game.group_names)))
        for t in range(rounds):
            learner.act(game.groups[t % len(game.groups)])
            learner.observe(losses=game.losses[t % len(game.losses)])

    rival = Work("plain NumPy loop", lambda: plain.group_regret(game, plain.AGENTS[name](), rounds, None), rounds)
    return Comparison(Work(f"act and observe, {name}, {game}", run, rounds), rival, 1)


def from_generator(game, rounds=200_000):
    def blocks():
        while True:
            yield game.losses, game.groups

    def run():
        return play(GroupwiseGame(blocks), agents.AdaNormalHedge(), rounds)

    return Comparison(Work("play, ada_normal_hedge, a generator of blocks", run, rounds))


def stepping(copies, steps):
    env = gymnasium.make_vec("GroupwiseExperts-v0", copies) if copies > 1 else gymnasium.make("GroupwiseExperts-v0")
    action = env.action_space.sample()

    def run():
        for step in range(steps):
            if step % 10_000 == 0:
                env.reset(seed=step)
            env.step(action)

    return Comparison(Work(f"GroupwiseExperts-v0 step, {copies:,} at once", run, steps * copies))


def reading(rows=10**6):
    folder, rng = tempfile.TemporaryDirectory(), np.random.default_rng(0)
    GroupwiseGame(rng.random((rows, 4)).round(6), rng.random((rows, 5)) < 0.4).save(Path(folder.name, "rows.csv"))
    ours = Work("load_game, a CSV file of 4 experts and 5 groups", lambda: load_game(f"{folder.name}/rows.csv"), rows)
    return Comparison(ours, Work("pandas.read_csv", lambda: pd.read_csv(f"{folder.name}/rows.csv"), rows))


def comparisons():
    small, wide = plain.random_table(2000, 6, 7, 3), plain.random_table(2000, 100, 1000, 5)
    narrow, crowded = plain.random_table(2000, 100, 10, 5), plain.random_table(2000, 100, 1000, 50)
    for name, agent in LEARNERS.items():
        yield against_numpy(name, small, 500_000, 20)
        yield against_numpy(name, wide, 50_000, 2)
        # A hundred times the groups should cost about the same, and ten times the active ones several times more.
        sparse = playing(f"play, {name}, {wide}", wide, agent, 50_000)
        yield Comparison(sparse, playing(f"ours, {narrow}", narrow, agent, 50_000), 0.5)
        yield Comparison(sparse, playing(f"ours, {crowded}", crowded, agent, 10_000), 4)
        yield Comparison(playing(f"play, {name}, {small}, 64 runs", small, agent, 50_000, 64))
        yield live(name, small)
    long = plain.random_table(200_000, 6, 7, 3)
    orders = [
        playing(f"play, {order} rows", long.replace(order=order), "ada_normal_hedge", 200_000, 16)
        for order in ("shuffled", "sampled")
    ]
    yield Comparison(*orders)
    yield reading()
    yield from_generator(small)
    yield stepping(1, 100_000)
    yield stepping(1024, 3000)
