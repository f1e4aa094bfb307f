"""Intervals, exponents and tests, against SciPy and against their stated coverage."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from fair_envs.experiments.suite import SIZES
from fair_envs.results.statistics import (
    clustered,
    fitted_exponent,
    half_width,
    mean_interval,
    p_values,
    sample_interval,
)


def test_the_margin_is_students():
    sample = np.random.default_rng(0).normal(size=9)
    assert sample.mean() + half_width(sample) == pytest.approx(stats.ttest_1samp(sample, 0).confidence_interval().high)


def coverage(samples, truth):
    return np.mean([low <= truth <= high for _, low, high in map(sample_interval, samples)])


@pytest.mark.parametrize("runs", [2, 4, 32, 1200])
def test_the_interval_covers_a_normal_mean(runs):
    assert 0.93 < coverage(np.random.default_rng(1).normal(size=(500, runs)), 0) < 0.985


@pytest.mark.parametrize(("of_games", "of_runs"), [(0, 0), (1, 0), (0, 1), (1, 1)])
def test_it_covers_whether_games_or_runs_bring_the_spread(of_games, of_runs):
    normal = np.random.default_rng(2).normal
    samples = of_games * normal(size=(500, 24, 1)) + of_runs * normal(size=(500, 1, 6)) + normal(size=(500, 24, 6))
    assert 0.92 < coverage(samples, 0) < 0.99


def test_it_follows_a_heavy_tail_where_students_falls_short():
    samples, truth = np.random.default_rng(3).lognormal(size=(1500, 32)), np.exp(0.5)
    assert coverage(samples, truth) > 0.92 > np.mean(abs(samples.mean(axis=1) - truth) <= half_width(samples.T))


def test_it_covers_ppos_mean_at_the_benchmarks_sizes():
    pool = np.array(json.loads((Path(__file__).parents[1] / "data" / "ppo_regrets.json").read_text())["regrets"])
    assert pool.mean() > 3 * np.median(pool)
    for games in {size.games for size in SIZES.values()}:
        assert coverage(np.random.default_rng(7).choice(pool, (1000, games)), pool.mean()) >= 0.92


def test_on_many_skewed_runs_it_is_close_to_scipys():
    sample = np.random.default_rng(2).exponential(size=400)
    theirs = stats.bootstrap([sample], np.mean, rng=0).confidence_interval
    assert mean_interval(sample)[1:] == pytest.approx(tuple(theirs), abs=0.015)


def test_copies_of_a_run_do_not_narrow_the_interval_over_games():
    games = np.random.default_rng(4).normal(size=(12, 1))
    assert sample_interval(games.repeat(50, axis=1)) == pytest.approx(sample_interval(games))


def test_one_outlier_leaves_the_interval_finite():
    assert 0.1 < sample_interval(np.eye(32)[0]).high < 0.2  # Clopper and Pearson's ends at 0.162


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


def p_value(first, second):
    return p_values(first, [second]).item()


def test_p_values_are_scipys_paired_and_welchs():
    first, second = np.random.default_rng(5).normal(size=(2, 9))
    assert p_value(first, second) == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert p_value(first[:, None], second[:, None]) == pytest.approx(stats.ttest_rel(first, second).pvalue)
    assert p_value(first, 3 * second[:5]) == pytest.approx(
        stats.ttest_ind(first, 3 * second[:5], equal_var=False).pvalue
    )


def test_unequal_runs_are_still_paired_by_game():
    first, second = np.random.default_rng(6).normal(size=(2, 9, 1))
    expected = stats.ttest_rel(first[:, 0], second[:, 0]).pvalue
    assert p_value(first.repeat(3, axis=1), second.repeat(5, axis=1)) == pytest.approx(expected)


def test_uneven_clusters_keep_the_mean():
    assert clustered(np.array([1.0, 2, 6]), "aab") == pytest.approx([1, 5])
