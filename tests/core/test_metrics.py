"""Metrics against scikit-learn, and the invariants that all of them share."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from audit.stats.tally import Tally
from tests.helpers import CLASS_SCORES, VALUE, quantity, run, sound, three_classes, values

SCORES = st.sampled_from([0.0, 1e-10, 1e-300, 0.25, 0.5, 0.75, 1.0]) | st.floats(0, 1)
WEIGHTS = st.sampled_from([0.5, 1.0, 3.0, 40.0])


def agree(result, expected):
    for name, compute in expected.items():
        with warnings.catch_warnings(action="ignore"):
            found = result.metrics[name]
            if compute is None:
                assert found.value is None and found.why, name
            else:
                assert found.value == pytest.approx(compute(), rel=1e-9, abs=1e-9), name
    assert "NaN" not in result.to_json()


@given(st.lists(st.tuples(st.booleans(), SCORES, WEIGHTS), min_size=1, max_size=60), st.booleans())
def test_binary_metrics_equal_scikit_learns(rows, weighted):
    y, p, w = map(np.array, zip((True, 0.5, 1.0), *rows[1:], strict=True))
    p[0] = rows[0][1]
    table = pd.DataFrame({"y": np.where(y, "alarm", "quiet"), "p": p, "w": w})  # the positive class sorts first
    result = run(table, {"positive": "alarm", **({"weight": "w"} if weighted else {"ignore": "w"})})
    flagged, both, by = p >= 0.5, not y.all(), {"sample_weight": w if weighted else None}

    def defined(condition, compute):
        return compute if condition else None

    agree(
        result,
        {
            "accuracy": lambda: sk.accuracy_score(y, flagged, **by),
            "balanced_accuracy": defined(both, lambda: sk.balanced_accuracy_score(y, flagged, **by)),
            "precision": defined(flagged.any(), lambda: sk.precision_score(y, flagged, **by)),
            "recall": lambda: sk.recall_score(y, flagged, **by),
            "specificity": defined(both, lambda: sk.recall_score(~y, ~flagged, **by)),
            "false_positive_rate": defined(both, lambda: 1 - sk.recall_score(~y, ~flagged, **by)),
            "npv": defined(not flagged.all(), lambda: sk.precision_score(~y, ~flagged, **by)),
            "f1": lambda: sk.f1_score(y, flagged, **by),
            "mcc": defined(both and 0 < flagged.mean() < 1, lambda: sk.matthews_corrcoef(y, flagged, **by)),
            "roc_auc": defined(both, lambda: sk.roc_auc_score(y, p, **by)),
            "gini": defined(both, lambda: 2 * sk.roc_auc_score(y, p, **by) - 1),
            "ks": defined(both, lambda: np.abs(np.subtract(*sk.roc_curve(y, p, **by)[:2])).max()),
            "average_precision": lambda: sk.average_precision_score(y, p, **by),
            "log_loss": lambda: sk.log_loss(y, p, labels=[False, True], **by),
            "brier": lambda: np.average((p - y) ** 2, weights=by["sample_weight"]),
        },
    )
    for at, threshold in enumerate(result.curve.thresholds):
        assert (result.curve.tp[at], result.curve.fp[at]) == (
            (y & (p >= threshold)).sum(),
            (~y & (p >= threshold)).sum(),
        )


@given(st.lists(st.tuples(st.integers(0, 2), st.tuples(*[st.integers(1, 9)] * 3), WEIGHTS), min_size=3, max_size=50))
def test_multiclass_metrics_equal_scikit_learns(rows):
    y, p, w = map(np.array, zip(*rows, strict=True))
    y[:3], p = [0, 1, 2], p / p.sum(1, keepdims=True)
    table = pd.DataFrame(p, columns=["px", "py", "pz"]).assign(y=np.array(list("xyz"))[y], w=w)
    result, chosen, by = (
        run(table[table.columns[::-1]], {"weight": "w"}, CLASS_SCORES),
        p.argmax(1),
        {"sample_weight": w},
    )
    averages = {
        f"{name}_{form}": lambda score=score, form=form: score(y, chosen, average=form, zero_division=0, **by)
        for name, score in (("precision", sk.precision_score), ("recall", sk.recall_score), ("f1", sk.f1_score))
        for form in ("macro", "weighted", "micro")
    }
    agree(
        result,
        {
            **averages,
            "accuracy": lambda: sk.accuracy_score(y, chosen, **by),
            "balanced_accuracy": lambda: sk.balanced_accuracy_score(y, chosen, **by),
            "mcc": (lambda: sk.matthews_corrcoef(y, chosen, **by)) if len(set(chosen)) > 1 else None,
            "roc_auc_macro": lambda: sk.roc_auc_score(y, p, multi_class="ovr", **by),
            "average_precision_macro": lambda: sk.average_precision_score(np.eye(3)[y], p, **by),
            "log_loss": lambda: sk.log_loss(y, p, **by),
            "brier": lambda: sk.brier_score_loss(y, p, **by),
        },
    )
    assert result.confusion_matrix == sk.confusion_matrix(y, chosen).tolist()


AMOUNTS = st.integers(-(10**6), 10**6).map(lambda cents: cents / 100)


@given(st.lists(st.tuples(AMOUNTS, AMOUNTS), min_size=2, max_size=50))
def test_regression_metrics_equal_scikit_learns(rows):
    y, p = map(np.array, zip(*rows, strict=True))
    agree(
        run(pd.DataFrame({"y": y, "p": p}), model=VALUE),
        {
            "mae": lambda: sk.mean_absolute_error(y, p),
            "rmse": lambda: sk.root_mean_squared_error(y, p),
            "r2": (lambda: sk.r2_score(y, p)) if np.ptp(y) else None,
            "median_absolute_error": lambda: sk.median_absolute_error(y, p),
            "mape": (lambda: sk.mean_absolute_percentage_error(y, p)) if y.all() else None,
            "bias": lambda: np.mean(p - y),
        },
    )


@pytest.mark.parametrize(
    ("table", "model"), [(sound(500), {}), (three_classes(500), CLASS_SCORES), (quantity(500), VALUE)]
)
def test_order_and_scale_change_nothing_and_whole_weights_repeat_rows(table, model):
    table = table.assign(w=np.arange(len(table)) % 4)
    weighted = run(table, {"weight": "w"}, model)
    assert weighted.rows.left_out == {"zero_weight": 125}
    repeated = run(table.loc[table.index.repeat(table.w)].drop(columns="w"), model=model)
    shuffled = run(table.sample(frac=1, random_state=0), {"weight": "w"}, model)
    rescaled = run(table.assign(w=(table.w * 1024).astype("float32")), {"weight": "w"}, model)
    for other in (repeated, shuffled, rescaled):
        assert values(other) == pytest.approx(values(weighted))
    assert [each.low for each in rescaled.metrics.values()] == pytest.approx(
        [each.low for each in weighted.metrics.values()]
    )


def test_a_low_score_may_mean_positive_and_is_shown_in_its_own_units():
    table = sound().assign(p=lambda rows: (700 - 200 * rows.p).round())
    result = run(table, model={"direction": "lower", "threshold": 650})
    assert result.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(table.y, -table.p))
    assert result.confusion.tp == ((table.p < 650) & (table.y == 1)).sum()
    assert result.curve.fp == [((table.p < at) & (table.y == 0)).sum() for at in result.curve.thresholds]
    assert result.metrics["log_loss"].why == "the scores are not probabilities"


def test_calibration_equals_an_independent_fit():
    table = sound(8000).assign(p=lambda rows: rows.p**1.5)
    found = run(table).calibration
    refit = LogisticRegression(C=np.inf, tol=1e-10).fit(stats.logistic.ppf(table[["p"]]), table.y)
    isotonic = IsotonicRegression().fit_transform(table.p, table.y)
    assert found.slope.value == pytest.approx(refit.coef_[0, 0], rel=1e-4)
    assert found.level.value == pytest.approx(table.y.mean() / table.p.mean())
    assert found.brier_parts["miscalibration"] == pytest.approx(
        sk.brier_score_loss(table.y, table.p) - sk.brier_score_loss(table.y, isotonic)
    )
    assert found.brier_parts["uncertainty"] == pytest.approx(table.y.var(ddof=0))


def test_entities_widen_the_interval_and_twenty_of_twenty_is_not_certain():
    people = sound(400)
    visits = people.loc[people.index.repeat(8)].rename_axis("person")

    def width(result):
        return result.metrics["roc_auc"].high - result.metrics["roc_auc"].low

    assert width(run(visits, {"entity": "person"})) == pytest.approx(width(run(people)), rel=0.25)
    perfect = pd.DataFrame({"y": [1] * 20 + [0] * 200, "w": 1.5}).assign(p=lambda rows: rows.y)
    assert run(perfect, {"weight": "w"}).metrics["recall"].low == pytest.approx(0.84, abs=0.03)


@given(st.lists(st.integers(0, 30), min_size=2), st.integers(1, 20), st.booleans())
def test_tallies_of_two_partitions_add_up_to_the_tally_of_the_whole(keys, cut, coarse):
    keys, grid = np.array(keys, float), np.array([0.0, 7, 19]) if coarse else None

    def tally(part):
        return Tally.of(part, {"weight": part + 1}, grid)

    whole, added = tally(keys), tally(keys[:cut]) + tally(keys[cut:])
    assert (whole.keys.tolist(), whole.weight.tolist()) == (added.keys.tolist(), added.weight.tolist())
