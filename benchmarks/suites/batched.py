"""A batched NumPy agent against the same agent written for one run, and a mixture against its members."""

from functools import partial

import numpy as np

from benchmarks.timing import Comparison, Work
from fair_envs import play
from fair_envs.opponents import Mixture
from tests.plain.reinforce import BatchedReinforce, Reinforce


def regret(players, rounds, runs):
    return play("biased_rps", players, rounds, runs, workers=1).regret[:, -1]


def comparisons():
    ours, plain = (partial(regret, [kind(), "informed_hedge"], 500, 256) for kind in (BatchedReinforce, Reinforce))
    same = partial(np.testing.assert_allclose, atol=1e-9)
    yield Comparison(
        Work("A batched NumPy agent, 256 runs", ours, 128e3), Work("the same, plain", plain, 128e3), 30, same
    )
    pool = Mixture(["exp3_ix", "tsallis_inf", "informed_hedge"])
    mixed, alone = (partial(regret, ["exp3_ix", rival], 20_000, 64) for rival in (pool, "tsallis_inf"))
    yield Comparison(Work("A mixture of 3, 64 runs", mixed, 128e4), Work("its slowest member", alone, 128e4))
