"""Whole audits: the choice of metric, claims and requirements."""

import numpy as np
import pytest

from tests.helpers import (
    CLASS_SCORES,
    VALUE,
    finding,
    problems,
    quantity,
    refusal,
    run,
    sound,
    status,
    three_classes,
)

COSTS = {"costs": {"false_positive": 1, "false_negative": 19}}


def test_a_requirement_passes_on_its_whole_interval_and_fails_when_it_cannot_be_computed():
    def judged(name, least, table=None):
        result = run(
            sound() if table is None else table,
            model={"threshold": 0.1},
            decision={"requirements": {name: {"min": least}}},
        )
        return status(result, "metric.requirement", name)

    recall = run(sound(), model={"threshold": 0.1}).metrics["recall"]
    assert [judged("recall", at) for at in (recall.low - 0.001, recall.low + 0.001, recall.value + 0.001)] == [
        "pass",
        "warn",
        "fail",
    ]
    assert judged("precision", 0.1, sound().assign(p=0.0)) == "fail"


@pytest.mark.parametrize(
    ("table", "model", "decision", "reason"),
    [
        (sound(), {}, {"metric": "precision"}, "single surest case"),
        (sound(), {}, {"metric": "roc_auc", "priority": "probability"}, "priority is probability"),
        (sound(level=0), {}, {"metric": "accuracy", **COSTS}, "declared costs say 19"),
        (three_classes(levels=(2, 2, -2)), CLASS_SCORES, {"metric": "f1_weighted"}, "of “z”"),
        (
            quantity().assign(y=lambda rows: rows.y - 20, p=lambda rows: rows.p - 20),
            VALUE,
            {"metric": "mape"},
            "nearest zero",
        ),
        (quantity().assign(y=lambda rows: rows.y.where(rows.index > 5, 1e5)), VALUE, {"metric": "mae"}, "worst 1%"),
    ],
)
def test_why_a_metric_misleads(table, model, decision, reason):
    found = finding(run(table, model=model, decision=decision), "metric.misleading", decision["metric"])
    assert found.status == "warn" and reason in found.message


def test_costs_past_two_classes_and_for_a_quantity():
    table = three_classes()
    chosen = table[["px", "py", "pz"]].idxmax(axis=1).str[1]
    result = run(table, model=CLASS_SCORES, decision={"costs": {"z": {"x": 5, "y": 2}}})
    assert result.metrics["cost"].value == pytest.approx(
        ((table.y == "z") * chosen.map({"x": 5, "y": 2, "z": 0})).mean()
    )
    assert (result.best_trivial("cost").name, result.best_trivial("cost").metrics["cost"].value) == (
        "always the cheapest class",
        0,
    )
    table = quantity()
    result, error = run(table, model=VALUE, decision={"costs": {"over": 1, "under": 3}}), table.p - table.y
    assert result.metrics["cost"].value == pytest.approx(np.where(error > 0, error, -3 * error).mean())
    assert result.best_trivial("mae").metrics["mae"].value == pytest.approx((table.y - table.y.median()).abs().mean())
    assert "'x'" in refusal(three_classes(), model={"score": None, "class_scores": {"y": "py", "z": "pz"}})


def test_a_round_claim_gets_no_wide_allowance():
    table = quantity().assign(p=lambda rows: rows.y + 2.4 * (rows.p - rows.y))
    assert status(run(table, model={**VALUE, "claims": {"rmse": 2.0}}), "metric.claim", "rmse") == "fail"


def test_a_cost_that_one_class_avoids_altogether_is_no_yardstick():
    result = run(three_classes(), model=CLASS_SCORES, decision={"costs": {"x": {"y": 5}}})
    assert (result.yardstick, problems(result)) == ("roc_auc_macro", {("metric.misleading", "cost"): "warn"})


def test_a_requirement_that_another_threshold_meets_does_not_fail_at_a_derived_one():
    decision = {"capacity": "50%", "requirements": {"precision": {"min": 0.5}}}
    assert status(run(sound(), decision=decision), "metric.requirement", "precision") == "warn"
    assert (
        status(run(sound(), model={"threshold": 0.12}, decision=decision), "metric.requirement", "precision") == "fail"
    )
