"""Confusion counts at every threshold, against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from audit.stats.confusion import at_prevalence, confusion_at_thresholds, cut_at, cuts_at, stored_cut
from audit.stats.tally import Tally
from tests.stats.samples import by_score, scored_rows


def test_counts_agree_with_scikit_learn_at_every_threshold():
    y, score, weight = scored_rows(weighted=True)
    keys, ranks = by_score(y, score, weight)
    counts = confusion_at_thresholds(ranks)
    for position, threshold in enumerate([*keys, np.inf]):
        matrix = confusion_matrix(y, score >= threshold, sample_weight=weight)
        assert [counts[cell][position] for cell in ("tn", "fp", "fn", "tp")] == pytest.approx(matrix.ravel())
        assert counts["actual"][position] == pytest.approx(matrix.sum(1))
        assert counts["chosen"][position] == pytest.approx(matrix.sum(0))
        assert counts["hits"][position] == pytest.approx(matrix.diagonal())


def test_positions_can_be_chosen():
    counts = confusion_at_thresholds(np.array([[4.0, 2, 1], [1, 2, 5]]), np.array([2, 0]))
    assert (counts["tp"].tolist(), counts["fp"].tolist(), counts["total"].tolist()) == ([5, 8], [1, 7], [15, 15])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_flags_exactly_the_scores_from_its_position_up(sign):
    keys = np.sort(np.random.default_rng(0).normal(0, 3, 40))  # scores times the sign
    thresholds = cuts_at(Tally(keys, {}), np.arange(41), sign)
    for position, threshold in enumerate(thresholds):
        flagged = keys >= threshold if sign > 0 else -keys < threshold
        assert flagged.tolist() == [index >= position for index in range(40)]
        assert (keys >= stored_cut(threshold, sign)).tolist() == flagged.tolist()


def test_a_threshold_is_round_unless_merged_scores_may_lie_below_it():
    keys = np.array([0.4371, 0.5219])
    assert cut_at(Tally(keys, {}), 1, 1) == 0.5
    assert cut_at(Tally(keys, {"moved": np.array([1.0, 0])}), 1, 1) == 0.5219


def test_a_score_equal_to_a_low_threshold_is_not_flagged():
    assert -600 < stored_cut(600, -1) <= -599.999


def test_reweighting_reaches_the_prevalence_and_keeps_the_total_and_the_rows():
    weights = np.array([[60.0, 20], [5, 15]])
    sums = at_prevalence({"weight": weights, "rows": weights}, 0.5, weights.sum(1))
    np.testing.assert_allclose(sums["weight"], [[37.5, 12.5], [12.5, 37.5]])
    np.testing.assert_array_equal(sums["rows"], weights)
