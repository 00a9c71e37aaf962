"""Intervals and tests, against scipy and values worked out by formula."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from audit.stats.intervals import (
    RESAMPLES,
    Statistic,
    binomial_sf,
    g_test,
    psi,
    resample,
    resampling_matrix,
    student,
    two_sided,
    wilson,
)

Z = stats.norm.ppf(0.975)
NO_DRAWS = np.zeros(0)


@pytest.mark.parametrize(("successes", "trials"), [(0, 20), (1, 20), (81, 263), (20, 20)])
def test_wilson_agrees_with_scipy(successes, trials):
    expected = tuple(stats.binomtest(successes, trials).proportion_ci(method="wilson"))
    assert wilson(successes / trials, trials) == pytest.approx(expected)
    proportion = Statistic(successes / trials, NO_DRAWS, 0, (0, 1), cases=trials, proportion=True)
    assert proportion.interval() == pytest.approx(expected)


def test_student_agrees_with_the_tables():
    assert [student(1), student(10), student(math.inf)] == pytest.approx([12.706, 2.228, 1.960], abs=5e-4)


def test_two_sided_agrees_with_a_t_test():
    sample = np.random.default_rng(0).normal(0.4, 1, 15)
    assert two_sided(sample.mean(), stats.sem(sample), 14) == pytest.approx(stats.ttest_1samp(sample, 0).pvalue)
    assert two_sided(-Z, 1) == pytest.approx(0.05)


@pytest.mark.parametrize(("difference", "error"), [(1, 0), (1, math.nan), (math.nan, 1)])
def test_nothing_is_significant_without_a_variance(difference, error):
    assert two_sided(difference, error) == 1


def test_the_g_test_is_scipys_with_williams_correction():
    counts = np.array([[10.0, 20, 0], [30, 25, 15]])
    statistic = stats.chi2_contingency(counts, lambda_="log-likelihood").statistic
    williams = 1 + (100 / 30 + 100 / 70 - 1) * (100 / 40 + 100 / 45 + 100 / 15 - 1) / (6 * 100 * 2)
    assert g_test(counts) == pytest.approx(stats.chi2.sf(statistic / williams, 2))
    assert g_test(np.pad(counts, 1)) == pytest.approx(g_test(counts))
    assert g_test(counts[:1]) == 1


@pytest.mark.parametrize("successes", [0, 1, 7, 30])
def test_the_binomial_tail_includes_the_count_itself(successes):
    assert binomial_sf(successes, 30, 0.2) == pytest.approx(stats.binom.sf(successes - 1, 30, 0.2), rel=1e-9, abs=0)


def test_psi_is_the_symmetric_divergence_of_the_smoothed_counts():
    first, second = np.array([50, 30, 0]), np.array([10, 30, 25])
    expected = stats.entropy(first + 0.5, second + 0.5) + stats.entropy(second + 0.5, first + 0.5)
    assert psi(first, second) == pytest.approx(expected)


def test_every_resample_draws_as_many_buckets_as_there_are_and_always_the_same():
    matrix = resampling_matrix(30)
    assert matrix.sum(1).tolist() == [30] * RESAMPLES
    resampling_matrix.cache_clear()
    np.testing.assert_array_equal(resampling_matrix(30), matrix)
    sums = np.arange(30.0 * 6).reshape(30, 2, 3)
    np.testing.assert_allclose(resample(sums)[7], np.repeat(sums, matrix[7].astype(int), 0).sum(0))


def mean_of(values):
    return Statistic(values.mean(), resample(values) / len(values), len(values))


def test_the_bootstrap_of_a_mean_is_near_the_t_interval():
    values = np.random.default_rng(0).normal(5, 2, 100)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_of(values).error == pytest.approx(stats.sem(values), rel=0.1)
    assert mean_of(values).interval() == pytest.approx(tuple(expected), abs=0.04)


def test_a_difference_is_paired():
    random = np.random.default_rng(0)
    first = random.normal(0, 50, 100)
    second = first + random.normal(0.1, 1, 100)
    difference = mean_of(second) - mean_of(first)
    assert difference.error == pytest.approx(stats.sem(second - first), rel=0.1)
    assert difference.p_value() == pytest.approx(stats.ttest_rel(second, first).pvalue, abs=0.05)


def test_bounded_intervals_are_symmetric_in_the_logit_or_the_log():
    odds = 9 * np.exp(np.array([-1, 1]) * Z * 0.06 / (0.9 * 0.1))
    assert Statistic(0.9, NO_DRAWS, 0, (0, 1), variance=0.06**2).interval() == pytest.approx(odds / (1 + odds))
    ends = 2 * np.exp(np.array([-1, 1]) * Z * 1.5 / 2)
    assert Statistic(2, NO_DRAWS, 0, (0, math.inf), variance=1.5**2).interval() == pytest.approx(ends)


def test_a_perfect_score_still_has_an_interval():
    perfect = Statistic(1, np.ones(RESAMPLES), 50, (0, 1), cases=20)
    assert perfect.interval() == pytest.approx((20 / (20 + Z**2), 1))
    assert not perfect.is_fixed


def test_a_constant_is_fixed_and_an_unknown_spread_gives_no_interval():
    assert mean_of(np.full(40, 0.1)).is_fixed
    assert np.isnan(mean_of(np.array([3.0])).interval()).all()
    assert np.isnan(Statistic(0.01, NO_DRAWS, 0, (0, math.inf), variance=1).interval()).all()


def test_the_interval_of_rmse_reaches_further_up_where_a_few_errors_are_large():
    random = np.random.default_rng(0)
    covered = {"plain": 0, "with residuals": 0}
    true = np.sqrt(np.exp(0.36) * (np.exp(0.36) - 1))
    for _ in range(400):
        squares = (random.lognormal(0, 0.6, 300) - np.exp(0.18)) ** 2
        plain = Statistic(np.sqrt(squares.mean()), np.sqrt(resample(squares) / 300), 300, (0, np.inf))
        for name, statistic in zip(covered, (plain, replace(plain, residuals=squares - squares.mean())), strict=True):
            low, high = statistic.interval()
            covered[name] += low <= true <= high
    assert covered["plain"] < 0.91 * 400 and covered["with residuals"] >= 0.93 * 400
