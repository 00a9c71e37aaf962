import numpy as np
import pandas as pd
import pytest

from audit.core.estimate import Estimate
from tests.checks.parts import CHANCE, CLEAR, class_detail, estimate, shift
from tests.helpers import CLASS_SCORES, finding, run, three_classes


@pytest.mark.parametrize(("rarest", "expected"), [(329, "note"), (331, "pass")])
def test_classes_are_imbalanced_below_a_third(multiclass, rarest, expected):
    assert multiclass.but({"data.class_rows": [1000, 1000, rarest]}).status("imbalance.prevalence") == expected


@pytest.mark.parametrize("capacity", [None, "10%"])
@pytest.mark.parametrize(
    ("positives", "ending"),
    [
        (900, "Predicting “1” for everyone scores 90.0% accuracy."),
        (100, "Predicting “0” for everyone scores 90.0% accuracy and finds no “1” at all."),
    ],
)
def test_the_majority_and_its_accuracy_are_the_same_under_a_capacity(capacity, positives, ending):
    table = pd.DataFrame({"y": (np.arange(1000) < positives).astype(int), "p": np.linspace(0.9, 0.1, 1000)})
    found = finding(run(table, decision={"capacity": capacity} if capacity else {}), "imbalance.prevalence")
    assert found.message.endswith(ending)
    assert found.evidence["majority_accuracy"] == pytest.approx(0.9)


def test_under_weights_the_majority_is_the_heaviest_class():
    table = three_classes(600, levels=(2, 0, 0)).assign(w=lambda rows: np.where(rows.y == "z", 50.0, 1.0))
    assert table.y.mode().item() == "x"
    share = np.average(table.y == "z", weights=table.w)
    message = finding(run(table, {"weight": "w"}, CLASS_SCORES), "imbalance.prevalence").message
    assert message.endswith(f"Predicting “z” for everyone scores {share:.1%} accuracy.")


def test_a_multiclass_audit_of_two_classes_names_the_majority():
    table = pd.DataFrame({"y": ["x"] * 100 + ["z"] * 900, "px": 0.1, "pz": 0.9})
    result = run(table, model={"score": None, "class_scores": {"x": "px", "z": "pz"}})
    assert finding(result, "imbalance.prevalence").message == (
        "900 of 1,000 rows are “z” (90.0%). Predicting “z” for everyone scores 90.0% accuracy."
    )


@pytest.mark.parametrize(
    ("task", "changes", "expected"),
    [
        ("binary", {"data.class_rows": [900, 100]}, [("pass", None)]),
        ("binary", {"data.class_rows": [901, 99]}, [("warn", None)]),
        ("binary", {"data.class_rows": [99, 901]}, [("warn", None)]),
        ("multiclass", {"data.class_rows": [940, 30, 30]}, [("pass", None)]),
        ("multiclass", {"data.class_rows": [29, 942, 29]}, [("warn", "x"), ("warn", "z")]),
        ("regression", {"rows.evaluated": 100, "data.entities": 50}, [("pass", None)]),
        ("regression", {"rows.evaluated": 99}, [("warn", None)]),
        ("regression", {"data.entities": 49}, [("warn", "entities")]),
    ],
)
def test_enough_cases(request, task, changes, expected):
    findings = request.getfixturevalue(task).but(changes).findings("imbalance.few-events")
    assert [(found.status, found.subject) for found in findings] == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"splits.shift": shift(1.31, CLEAR)}, "warn"),
        ({"splits.shift": shift(1.29)}, "pass"),
        ({"splits.shift": shift(3, CHANCE)}, "pass"),
        ({"splits.shift": shift(3), "spec.decision.prevalence": 0.1}, "note"),
        ({"splits": None}, "unchecked"),
    ],
)
def test_a_shift_between_splits(binary, changes, expected):
    assert binary.but(changes).status("imbalance.split-shift") == expected


@pytest.mark.parametrize(
    ("detail", "expected"),
    [
        (class_detail(estimate(0.05, 0.049)), "warn"),
        (class_detail(estimate(0.05, 0.051)), "pass"),
        (class_detail(estimate(0, 0.2), predicted=0), "warn"),
        (class_detail(Estimate(why="it never occurs"), rows=0, predicted=0), "pass"),
        (class_detail(Estimate(value=0.05)), "pass"),
        (class_detail(estimate(0, 0)), "warn"),  # an interval that ends at zero is not a missing one
    ],
)
def test_a_class_that_is_missed(multiclass, detail, expected):
    assert multiclass.but({"class_details": [detail]}).status("imbalance.never-predicted") == expected


@pytest.mark.parametrize(
    ("trait", "quiet", "firing"),
    [("skew", 2, 2.1), ("skew", None, -2.1), ("zeros", 0.3, 0.31), ("tail_share", 0.4, 0.41)],
)
def test_the_shape_of_a_target(regression, trait, quiet, firing):
    assert regression.but({f"data.target.{trait}": quiet}).status("imbalance.skew") == "pass"
    assert regression.but({f"data.target.{trait}": firing}).status("imbalance.skew") == "note"
