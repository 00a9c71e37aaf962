"""The isotonic fit, the Brier decomposition and the logistic fit, against scikit-learn and scipy."""

import numpy as np
import pytest
from scipy import optimize, special
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from audit.stats.calibration import brier_parts, isotonic_blocks, log_odds, logistic_fit
from tests.stats.samples import by_score, scored_rows


@pytest.mark.parametrize("seed", range(3))
def test_isotonic_blocks_agree_with_scipy(seed):
    _, ranks = by_score(*scored_rows(seed, weighted=True))
    positive, weight = ranks[1], ranks.sum(0)
    starts = isotonic_blocks(positive, weight)
    rates = np.add.reduceat(positive, starts) / np.add.reduceat(weight, starts)
    fitted = np.repeat(rates, np.diff([*starts, len(weight)]))
    np.testing.assert_allclose(fitted, optimize.isotonic_regression(positive / weight, weights=weight).x)


def test_brier_parts_are_differences_of_brier_scores():
    y, score, weight = scored_rows(weighted=True)
    recalibrated = IsotonicRegression().fit_transform(score, y, sample_weight=weight)
    base_rate = np.full(len(y), np.average(y, weights=weight))
    model, best, trivial = (brier_score_loss(y, p, sample_weight=weight) for p in (score, recalibrated, base_rate))
    keys, ranks = by_score(y, score, weight)
    assert brier_parts(keys, ranks, isotonic_blocks(ranks[1], ranks.sum(0))) == pytest.approx(
        {"miscalibration": model - best, "discrimination": trivial - best, "uncertainty": trivial}
    )


def test_the_slope_and_intercept_agree_with_scikit_learn():
    y, score, weight = scored_rows(weighted=True)
    model = LogisticRegression(C=1e12, tol=1e-10).fit(special.logit(score)[:, None], y, sample_weight=weight)
    keys, ranks = by_score(y, score, weight)
    design = np.stack([np.ones(len(keys)), log_odds(keys)])
    expected = [*model.intercept_, *model.coef_[0]]
    assert logistic_fit(design, np.zeros(len(keys)), ranks) == pytest.approx(expected, abs=1e-5)


def test_an_intercept_beside_an_offset_matches_the_count_of_events():
    y, score, weight = scored_rows()
    expected = optimize.brentq(lambda shift: special.expit(special.logit(score) + shift).sum() - y.sum(), -5, 5)
    keys, ranks = by_score(y, score, weight)
    assert logistic_fit(np.ones((1, len(keys))), log_odds(keys), ranks) == pytest.approx([expected])


def test_separated_classes_have_no_slope():
    design, ranks = np.array([[1.0, 1, 1, 1], [-2, -1, 1, 2]]), np.array([[5.0, 5, 0, 0], [0, 0, 5, 5]])
    assert np.isnan(logistic_fit(design, np.zeros(4), ranks)).all()


def test_certainty_has_finite_log_odds():
    assert log_odds(np.array([0, 0.75, 1])) == pytest.approx([np.log(1e-12), np.log(3), np.log(1e12)], rel=1e-4)
