"""The chain behind TSPM and IDS, against distributions that are known exactly."""

import dataclasses
from pathlib import Path

import numpy as np
import pytest
from scipy.special import xlogy

from fair_envs import agents, load_game, load_learner, play


def draws_given(game, counts, agent, sweeps=2000):
    """From a cold start, as after a migration. `counts` has an entry for each signal."""
    agent.start(seat := dataclasses.replace(game.seat(), rng=np.random.default_rng(0)))
    agent.restore_state(agent.migrated({"state.posterior.counts": 1.0 * np.array(counts)}, 1, seat)[1])
    driver, slot = agent.driver, agent.driver.wiring.state.posterior.u
    draws = np.array([(agent.strategy(), driver.get(slot))[1] for _ in range(sweeps)])
    assert agent.state.capped[0] == 0
    return draws


def assert_moments(draws, mean, deviation):
    assert abs((draws.mean(axis=0) - mean) / deviation).max() < 0.25
    np.testing.assert_allclose(draws.std(axis=0), deviation, rtol=0.2)


@pytest.mark.parametrize("experts, most", [(2, 0), (3, 10), (5, 10**6)])
def test_the_chain_has_the_moments_of_a_dirichlet_posterior(experts, most):
    counts = np.round(most * np.random.default_rng(0).random(2**experts) ** 4)
    draws = draws_given(load_game("full_information", experts=experts), counts, agents.TSPM())
    mean = (counts + 1) / (counts + 1).sum()
    assert_moments(draws, mean, np.sqrt(mean * (1 - mean) / ((counts + 1).sum() + 1)))


@pytest.mark.parametrize("rejection, precision", [(1, 0), (0, 0), (0.2, 0), (1, 30)])
def test_the_chain_has_the_moments_that_rejection_sampling_gives(rejection, precision):
    """Of three prices, one shows nothing, one tells the last outcome from the rest, and one the first."""
    counts, u = np.array([4, 14, 1, 9, 3]), np.random.default_rng(0).dirichlet(np.ones(3), 100_000)
    masses, plays = np.c_[1 - u[:, 2], u[:, 2], u[:, 0], 1 - u[:, 0]], np.array([15, 15, 12, 12])
    gaussian = np.exp(-(plays * (counts[1:] / plays - masses) ** 2).sum(axis=1) / 2)
    likelihood = np.exp(xlogy(counts[1:], masses * plays / counts[1:]).sum(axis=1))
    accepted = np.minimum(1, likelihood / gaussian / rejection) if rejection else 1
    weights = gaussian * accepted * np.exp(-precision * (u**2).sum(axis=1) / 2)
    mean = np.average(u, axis=0, weights=weights)
    draws = draws_given(load_game("dynamic_pricing", prices=3), counts, agents.TSPM(rejection, precision))
    assert_moments(draws, mean, np.sqrt(np.average((u - mean) ** 2, axis=0, weights=weights)))


def test_tspm_never_runs_out_of_attempts_with_many_outcomes():
    result = play(load_game("dynamic_pricing", prices=20), ["tspm", "zipf"], 2000, 4, keep="learners")
    assert not any(learner.state.capped[0] for learner in result.learners[0])
    assert result.regret[:, -1, 0].mean() == pytest.approx(62, rel=0.3)


def test_a_tspm_saved_with_the_rejection_sampler_keeps_its_counts():
    learner = load_learner(Path(__file__).parents[1] / "data" / "learners" / "tspm.npz")
    posterior = learner.agent.state.posterior
    assert posterior.counts.sum() == posterior.plays.sum() == learner.rounds == 24 and posterior.counts.all()
