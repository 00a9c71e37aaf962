"""Statistics of a ranking, against scikit-learn, scipy and their definitions."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from audit.stats.ranking import average_precision, delong_variance, ks, placements, roc_auc, weighted_median
from tests.stats.samples import by_score, scored_rows


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("ours", "theirs"), [(roc_auc, metrics.roc_auc_score), (average_precision, metrics.average_precision_score)]
)
def test_areas_agree_with_scikit_learn(ours, theirs, weighted):
    y, score, weight = scored_rows(weighted=weighted)
    assert ours(by_score(y, score, weight)[1]) == pytest.approx(theirs(y, score, sample_weight=weight))


def test_ks_agrees_with_scipy():
    y, score, weight = scored_rows()
    assert ks(by_score(y, score, weight)[1]) == pytest.approx(stats.ks_2samp(score[y == 0], score[y == 1]).statistic)


def test_delong_variance_agrees_with_the_table_of_all_pairs():
    y, score, weight = scored_rows()
    wins = (np.sign(score[y == 1, None] - score[y == 0]) + 1) / 2
    expected = wins.mean(1).var(ddof=1) / len(wins) + wins.mean(0).var(ddof=1) / len(wins.T)
    assert delong_variance(by_score(y, score, weight)[1]) == pytest.approx(expected)


def test_resamples_are_scored_apart_and_one_without_positives_is_undefined():
    separated, constant, no_positives = [[3, 0], [0, 2]], [[9, 0], [1, 0]], [[3, 2], [0, 0]]
    ranks = np.array([separated, constant, no_positives], float)
    np.testing.assert_allclose(roc_auc(ranks), [1, 0.5, np.nan])
    np.testing.assert_allclose(average_precision(ranks), [1, 0.1, np.nan])
    np.testing.assert_allclose(ks(ranks), [1, 0, np.nan])


def test_placements_count_ties_half():
    assert placements(np.array([2.0, 0, 6])).tolist() == [1 / 8, 2 / 8, 5 / 8]


@pytest.mark.parametrize("counts", [[1, 1, 1, 1], [1, 5, 1, 1], [2, 0, 0, 2], [0, 0, 0, 1]])
def test_the_weighted_median_is_that_of_repeated_values(counts):
    values = np.array([1.0, 2, 4, 8])
    assert weighted_median(values, np.array(counts) / 10) == np.median(np.repeat(values, counts))


def test_no_weight_has_no_median():
    assert np.isnan(weighted_median(np.array([1.0, 2]), np.zeros(2)))
