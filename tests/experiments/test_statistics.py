"""Intervals, exponents and ties, against SciPy and against their stated coverage."""

import numpy as np
import pytest
from scipy import stats

from fair_envs.results.statistics import fitted_exponent, half_width, mean_interval, ranks, separated


def test_the_margin_is_students():
    sample = np.random.default_rng(0).normal(size=9)
    assert sample.mean() + half_width(sample) == pytest.approx(stats.ttest_1samp(sample, 0).confidence_interval().high)


@pytest.mark.parametrize("runs", [2, 3, 4, 8, 32, 1200])
def test_the_bootstrap_interval_covers_a_normal_mean_95_times_in_100(runs):
    _, low, high = mean_interval(np.random.default_rng(1).normal(size=(runs, 4000)))
    assert np.mean((low < 0) & (high > 0)) == pytest.approx(0.95, abs=0.02)


def test_on_skewed_data_it_is_close_to_scipys():
    sample = np.random.default_rng(2).exponential(size=200)
    theirs = stats.bootstrap([sample], np.mean, method="percentile", rng=0).confidence_interval
    assert mean_interval(sample)[1:] == pytest.approx(tuple(theirs), abs=0.012)


def test_one_run_has_no_interval():
    assert np.isnan(mean_interval(np.array([3.0]))[1:]).all()


def test_the_exponent_is_the_least_squares_slope_and_its_interval_covers_the_truth():
    rng, x, covered = np.random.default_rng(3), np.array([100, 300, 10_000]), []
    for _ in range(400):
        samples = x[:, None] ** (2 / 3) * rng.normal(1, 0.2, (3, 16))
        value, low, high = fitted_exponent(x, samples)
        covered.append(low < 2 / 3 < high)
    assert value == pytest.approx(stats.linregress(np.log(x), np.log(samples.mean(axis=1))).slope)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.03)


def test_no_exponent_is_fitted_to_a_mean_that_may_be_negative():
    assert np.isnan(fitted_exponent([1, 2], [[1, 2, 3], [-9, 1, 9]])).all()


def test_ties_are_welchs():
    rng = np.random.default_rng(4)
    pairs = [(rng.normal(0, 1, 5), rng.normal(1.5, 2, 9)) for _ in range(200)]
    assert [separated(*pair) for pair in pairs] == [stats.ttest_ind(*p, equal_var=False).pvalue < 0.05 for p in pairs]
    noise = rng.normal(size=10)
    assert ranks([noise + 9, noise + 0.1, noise, noise + 9.1, noise + 30]) == [3, 1, 1, 3, 5]


def test_a_noisy_leader_does_not_tie_two_samples_that_differ():
    assert ranks([np.array([-90.0, 0, 80]), np.full(3, 1.0), np.full(3, 2.0)]) == [1, 1, 3]
