"""A tournament of memory-one players, against Axelrod."""

import numpy as np

from benchmarks.timing import Comparison, Work
from fair_envs import tournament
from fair_envs.opponents import MemoryOne

PLAYERS, ROUNDS, RUNS = 30, 1000, 32
RIVAL_RUNS = 1  # its cost grows in proportion to the runs, and 32 would take minutes


def comparisons():
    import axelrod

    vectors = np.random.default_rng(0).random((PLAYERS, 4))

    def ours():
        entrants = {index: MemoryOne(p) for index, p in enumerate(vectors)}
        return tournament("prisoners_dilemma", entrants, ROUNDS, RUNS, jobs=1).payoffs.to_numpy()

    def theirs():
        players = [axelrod.MemoryOnePlayer(tuple(p)) for p in vectors]
        played = axelrod.Tournament(players, turns=ROUNDS, repetitions=RIVAL_RUNS, seed=0).play(progress_bar=False)
        return np.array(played.payoff_matrix)

    def agree(first, second):
        assert np.abs(first - second).mean() < 0.08

    # Axelrod plays each pair in one seating, and we play both; only one is counted.
    rounds = PLAYERS * (PLAYERS + 1) / 2 * ROUNDS
    name = f"`tournament`, {PLAYERS} `MemoryOne` players"
    yield Comparison(Work(name, ours, rounds * RUNS), Work("Axelrod", theirs, rounds * RIVAL_RUNS), 100, agree)
