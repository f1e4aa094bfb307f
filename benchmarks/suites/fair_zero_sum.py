"""Exp3-IX against informed Hedge: beside the same match in JAX, and on two cores. Then whatever solves games."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from benchmarks import jax_baselines
from benchmarks.timing import Comparison, Work
from fair_envs import agents, load_game, play
from fair_envs.opponents import InformedHedge

GAME = load_game("biased_rps")


def ours(name, rounds, runs, workers=1):
    def run():
        return play(GAME, [agents.Exp3IX(), InformedHedge()], rounds, runs, workers=workers).regret[:, -1, 0]

    return Work(name, run, rounds * runs)


def agrees_with_a_sample_of(rounds):
    """The two sides draw different random numbers, so the rival's mean must fit our distribution."""

    def check(_, theirs):
        sample = ours("", rounds, 64).run()
        assert abs(np.mean(theirs) - sample.mean()) < 4 * sample.std() * np.sqrt(1 / len(theirs) + 1 / 64)

    return check


@numba.njit(nogil=True)
def churn(x, rounds):
    for _ in range(rounds):
        for i in range(len(x)):
            x[i] = (x[i] * 0.5 + 1) * x[i] * 0.1 + 0.3


def bare_threads(name, workers, rounds=1_000_000):
    """Arithmetic that shares nothing, which shows what the machine's second core is worth."""

    def run():
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(churn, [np.ones(2048), np.ones(2048)], [rounds] * 2))

    return Work(name, run, 2 * rounds)


def over_many_games(agent, rounds=10_000):
    games = [load_game("random_matrix", seed=seed) for seed in range(200)]
    name = f"`play`, {type(agent).__name__} in 200 random 3x3 games"
    return Work(name, lambda: play(games, [agent, InformedHedge()], rounds, workers=1), rounds * len(games))


def solving(actions=1000):
    game = load_game("random_matrix", rows=actions, columns=actions)
    return Work(f"`solve`, {actions}x{actions}", lambda: game.replace(name="unsolved").solve(), 1)


def comparisons():
    for runs, rounds in ((1, 300_000), (64, 50_000)):
        rival = jax_baselines.fair_exp3_ix(GAME.payoffs, GAME.alpha, GAME.solve().value, rounds, runs)
        work = ours(f"`play`, Exp3-IX against informed Hedge, {runs} run{'s' * (runs > 1)}", rounds, runs)
        check = agrees_with_a_sample_of(rounds)
        yield from Comparison(work, Work("JAX", rival, rounds * runs), 2, check).in_both_loops()
    for agent in (agents.FairUCB(), agents.FairETC(), agents.AnchoredMatching()):
        yield Comparison(over_many_games(agent), over_many_games(agents.Exp3IX()))
    yield Comparison(solving())
    two_cores, one_core = ours("`play`, 64 runs on 2 cores", 500_000, 64, 2), ours("1 core", 500_000, 64)
    yield Comparison(two_cores, one_core, 1.8, np.testing.assert_array_equal, cores=2)
    yield Comparison(bare_threads("bare arithmetic on 2 cores", 2), bare_threads("1 core", 1), cores=2)
