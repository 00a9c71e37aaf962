import pytest

from audit.checks.stability.result import Drift
from audit.history.changes import snapshot
from audit.result.change import Past
from audit.result.slices import Slicing
from tests.checks.parts import CHANCE, CLEAR, difference, estimate, feature, group, own_metric, shift


@pytest.mark.parametrize("field", ["periods", "folds"])
@pytest.mark.parametrize(
    ("task", "metric", "gap", "expected"),
    [
        ("binary", "roc_auc", difference(-0.051, p=CLEAR / 2), "warn"),
        ("binary", "roc_auc", difference(-0.049), "pass"),
        ("binary", "roc_auc", difference(-0.2, p=CHANCE / 2), "pass"),
        ("binary", "roc_auc", difference(0.1), "pass"),
        ("multiclass", "accuracy", difference(-0.051), "warn"),
        ("regression", "rmse", difference(0.21), "warn"),
        ("regression", "rmse", difference(0.19), "pass"),
        ("regression", "mae", difference(1), "unchecked"),
    ],
)
def test_a_slice_against_others_at_0_8(request, field, task, metric, gap, expected):
    slices = [
        group("odd", metrics={metric: estimate(0.8 + gap.value)}, gaps={metric: gap}),
        group("usual", metrics={metric: estimate(0.8)}, gaps={metric: difference(0, p=1)}),
    ]
    found = request.getfixturevalue(task).but({field: Slicing(name=field, slices=slices)}).finding(f"stability.{field}")
    assert found.status == expected
    assert ("It falls short in odd;" in found.message) == (expected == "warn")


@pytest.mark.parametrize(
    ("found", "expected"),
    [(shift(1.51, CLEAR), "note"), (shift(1.49), "pass"), (shift(3, CHANCE), "pass"), (None, "unchecked")],
)
def test_a_shift_of_the_outcome_over_time(binary, found, expected):
    assert binary.but({"periods.shift": found}).status("stability.outcome") == expected


@pytest.mark.parametrize(
    ("on_test", "expected"), [(estimate(0.79), "warn"), (estimate(0.81), "pass"), (estimate(0.79, 0.2), "note")]
)
def test_a_fall_from_training(binary, on_test, expected):
    audited = binary.but({"training.metrics.roc_auc": estimate(0.9), "metrics.roc_auc": on_test})
    assert audited.status("stability.train-gap") == expected


@pytest.mark.parametrize(("rmse", "r2", "expected"), [(1.51, 0.79, "warn"), (1.49, 0.79, "pass"), (1.51, 0.81, "pass")])
def test_a_rise_in_error_from_training_must_lower_r2_too(regression, rmse, r2, expected):
    changes = {"training.metrics": {"rmse": estimate(1), "r2": estimate(0.9)}}
    changes |= {"metrics.rmse": estimate(rmse), "metrics.r2": estimate(r2)}
    assert regression.but(changes).status("stability.train-gap") == expected


STEADY, DRIFTING = Drift(psi=0.24, p=0), Drift(psi=0.26, p=CLEAR)


@pytest.mark.parametrize(
    ("of_feature", "of_scores", "expected"),
    [
        (STEADY, STEADY, "pass"),
        (Drift(psi=1, p=CHANCE), Drift(psi=1, p=CHANCE), "pass"),
        (DRIFTING, STEADY, "note"),
        (STEADY, DRIFTING, "note"),
        (DRIFTING, DRIFTING, "warn"),
        (None, DRIFTING, "warn"),
        (None, None, "unchecked"),
    ],
)
def test_drift(binary, of_feature, of_scores, expected):
    audited = binary.but({"features": [feature(drift=of_feature)], "model.score_drift": of_scores})
    assert audited.status("stability.drift") == expected


def after(earlier, later):
    before = snapshot(earlier.result)
    return later.but({"past": Past(different=before), "reference": before})


@pytest.mark.parametrize("rule", ["stability.since-last", "stability.reference"])
@pytest.mark.parametrize(
    ("metric", "now", "expected"),
    [
        ("roc_auc", estimate(0.779, 0.001), "warn"),
        ("roc_auc", estimate(0.781, 0.001), "pass"),
        ("roc_auc", estimate(0.7, 0.2), "pass"),
        ("log_loss", estimate(0.841, 0.001), "warn"),
        ("log_loss", estimate(0.839, 0.001), "pass"),
        ("regret(rate=2)", estimate(0.841, 0.001), "warn"),
        ("regret(rate=2)", estimate(0.5, 0.001), "pass"),
    ],
)
def test_a_change_from_0_8(binary, rule, metric, now, expected):
    audited = binary.but({"yardstick": metric, "extra_metrics": [own_metric("regret(rate=2)", better=-1)]})
    earlier = audited.but({f"metrics.{metric}": estimate(0.8, 0.001)})
    assert after(earlier, audited.but({f"metrics.{metric}": now})).status(rule) == expected


def test_a_metric_that_was_redefined_has_not_dropped(binary):
    earlier = binary.but({"yardstick": "gain", "extra_metrics": [own_metric("gain")], "metrics.gain": estimate(9)})
    later = earlier.but({"metrics.gain": estimate(2)})
    assert after(earlier, later).status("stability.since-last") == "warn"
    redefined = later.but({"extra_metrics": [own_metric("gain", formula="another")]})
    found = after(earlier, redefined).finding("stability.since-last")
    assert (found.status, found.evidence) == ("pass", {"changes": {"roc_auc": 0}})


def test_another_positive_class_cannot_be_compared(binary):
    assert after(binary.but({"data.classes": ["1", "0"]}), binary).status("stability.reference") == "unchecked"
