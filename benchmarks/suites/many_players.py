"""`play` with many players: polymatrix games against JAX, other structured games, and the largest tables."""

from functools import partial

import numpy as np

from benchmarks.timing import Comparison, Work
from fair_envs import agents, load_game, play

ETA = 0.1


def regret(game, rounds):
    return play(game, agents.OptimisticHedge(ETA), rounds, workers=1).regret[0, -1]


def ours(game, rounds):
    return Work(f"`play`, Optimistic Hedge, `{game.name}`", partial(regret, game, rounds), rounds)


def same_regret(mine, theirs):
    np.testing.assert_allclose(mine, theirs, rtol=1e-6, atol=1e-6)


def comparisons():
    from benchmarks import jax_polymatrix

    for players, rounds in ((100, 1_000_000), (1000, 200_000)):
        game = load_game("random_polymatrix", players=players)
        rival = Work("JAX", jax_polymatrix.optimistic_hedge(game, rounds, ETA), rounds)
        yield from Comparison(ours(game, rounds), rival, 2, same_regret).in_both_loops()
    yield Comparison(ours(load_game("cournot", players=100, demand=300), 10_000))
    yield Comparison(ours(load_game("auction", players=50), 10_000))
    for players in (8, 10, 12):
        yield Comparison(ours(load_game("random_general_sum", players=players, actions=2), 2 ** (28 - players)))
