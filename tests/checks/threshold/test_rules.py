import pytest

from audit.checks.threshold.result import CapacityUse, Cheapest, Move
from audit.core.estimate import Confusion, Estimate
from tests.checks.parts import CHANCE, CLEAR, difference, estimate, own_metric


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, "pass"),
        ({"threshold.source": "default"}, "note"),
        ({"threshold": None}, "unchecked"),
        ({"threshold": None, "model.decided": True}, "pass"),
        ({"curve": None}, "unchecked"),
    ],
)
def test_where_the_threshold_came_from(binary, changes, expected):
    assert binary.but(changes).status("threshold.default") == expected


NOBODY = {"metrics.flagged.value": 0, "metrics.recall.value": 0}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"metrics.specificity.value": 0.01}, "pass"),
        ({"metrics.specificity.value": 0.009}, "warn"),
        (NOBODY | {"data.class_rows": [990, 10]}, "fail"),
        (NOBODY | {"data.class_rows": [991, 9]}, "warn"),
        (NOBODY | {"threshold.source": "costs"}, "warn"),
        (NOBODY | {"threshold.source": "default"}, "unchecked"),
        (NOBODY | {"yardstick": "f1"}, "note"),
        (NOBODY | {"yardstick": "profit", "extra_metrics": [own_metric("profit")]}, "note"),
        (NOBODY | {"yardstick": "hinge", "extra_metrics": [own_metric("hinge", by_threshold=False)]}, "fail"),
    ],
)
def test_decisions_that_tell_no_rows_apart(binary, changes, expected):
    assert binary.but(changes).status("threshold.trivial") == expected


def move(threshold, tp, recall):
    metrics = {"recall": recall, "precision": 0.5, "flagged": 0.2}
    return Move(threshold=threshold, confusion=Confusion(tp=tp, fp=50, fn=0, tn=0), metrics=metrics)


@pytest.mark.parametrize(
    ("lost_rows", "lost_recall", "source", "expected"),
    [
        (30, 0.26, "declared", "warn"),
        (30, 0.24, "declared", "pass"),
        (29, 0.26, "declared", "pass"),
        (30, 0.26, "default", "note"),
    ],
)
def test_a_small_move_of_the_threshold(binary, lost_rows, lost_recall, source, expected):
    moves = [move(0.27, 80, 0.8), move(0.3, 80, 0.8), move(0.33, 80 - lost_rows, 0.8 - lost_recall)]
    audited = binary.but({"operating.moves": moves, "threshold.source": source})
    assert audited.status("threshold.sensitivity") == expected


@pytest.mark.parametrize(
    ("saving", "expected", "reason"),
    [
        (difference(0.11, p=CLEAR), "warn", "would save"),
        (difference(0.09), "pass", "saves too little"),
        (difference(0.5, p=CHANCE), "pass", "not clearly cheaper"),
        (difference(-0.5), "pass", "not clearly cheaper"),
        (None, "unchecked", "Declare decision.costs"),
    ],
)
def test_a_cheaper_threshold_must_save_a_twentieth(binary, saving, expected, reason):
    cheapest = Cheapest(
        threshold=0.1, chosen_on="validation", cost=estimate(1), saving=saving, over_trivial=difference(1), band=(0, 1)
    )
    found = binary.but({"operating.cheapest": cheapest, "metrics.cost": estimate(2)}).finding("threshold.cost")
    assert found.status == expected and reason in found.message


@pytest.mark.parametrize(
    ("flagged", "source", "daily", "expected"),
    [
        (estimate(0.17), "declared", {}, "pass"),
        (estimate(0.199), "declared", {}, "warn"),
        (estimate(0.201), "declared", {}, "fail"),  # over 15% of the flags do not fit
        (estimate(0.201, 0.03), "declared", {}, "warn"),
        (Estimate(value=1, error=0), "declared", {}, "fail"),
        (estimate(0.1), "declared", {"days_over": 10}, "note"),
        (estimate(0.1), "declared", {"days_over": 11}, "warn"),
        (estimate(0.17), "capacity", {"days_over": 50, "unhandled": 0.15}, "note"),
        (estimate(0.17), "capacity", {"days_over": 50, "unhandled": 0.16}, "warn"),
    ],
)
def test_flags_against_the_capacity(binary, flagged, source, daily, expected):
    use = CapacityUse(share=0.17, per_day=5, days=100, busiest_day=9, **daily)
    audited = binary.but({"operating.capacity": use, "metrics.flagged": flagged, "threshold.source": source})
    assert audited.status("threshold.capacity") == expected


@pytest.mark.parametrize(
    ("ranges", "expected", "words"),
    [
        ([(0.6, 0.6), (0.2, 0.4)], "pass", "thresholds from 0.2 to 0.4 and of 0.6 meet"),
        ([], "warn", "No threshold"),
        (None, "unchecked", "Declare decision.requirements"),
    ],
)
def test_thresholds_that_meet_the_requirements(binary, ranges, expected, words):
    found = binary.but({"operating.feasible": ranges}).finding("threshold.feasible")
    assert found.status == expected and words in found.message


@pytest.mark.parametrize(("at_half", "expected"), [(0.71, "pass"), (0.7, "note")])
def test_the_confident_half_must_be_more_accurate(multiclass, at_half, expected):
    marks = [(0.9, 0.72, 0.4), (0.8, 0.75, 0.5), (0.5, at_half, 0.7)]
    found = multiclass.but({"metrics.accuracy.value": 0.7, "trade_off.marks": marks}).finding("threshold.coverage")
    assert found.status == expected
    assert found.message.endswith("20% of cases to a person takes accuracy on the rest from 70.0% to 75.0%.")


@pytest.mark.parametrize(("trivial", "expected"), [(0.49, "pass"), (0.5, "note")])
def test_the_median_must_be_within_the_median_error_less_often(regression, trivial, expected):
    found = regression.but({"trade_off.marks": [(1, 0.5, trivial), (3, 0.9, 0.95)]}).finding("threshold.tolerance")
    assert found.status == expected
    assert found.message.startswith("Of the predictions, 50.0% are within 1.00 and 90.0% within 3.00.")
