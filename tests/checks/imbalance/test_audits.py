"""Whole audits: the balance of the classes, as sampled and as deployed."""

import pytest

from tests.helpers import (
    CLASS_SCORES,
    finding,
    run,
    sound,
    status,
    three_classes,
)


def test_deployment_prevalence_moves_precision_but_not_recall_or_claims():
    table = sound(level=0)
    sampled = run(table, model={"threshold": 0.5})
    claims = {"precision": round(sampled.metrics["precision"].value, 3)}
    deployed = run(table, model={"threshold": 0.5, "claims": claims}, decision={"prevalence": "2%"})
    recall, alarms = (sampled.metrics[name].value for name in ("recall", "false_positive_rate"))
    assert deployed.metrics["precision"].value == pytest.approx(0.02 * recall / (0.02 * recall + 0.98 * alarms))
    assert [deployed.metrics[name].value for name in ("recall", "roc_auc")] == pytest.approx(
        [recall, sampled.metrics["roc_auc"].value]
    )
    assert deployed.best_trivial("accuracy").metrics["accuracy"].value == pytest.approx(0.98)
    assert deployed.calibration.mean_observed == pytest.approx(0.02)
    assert (deployed.confusion, status(deployed, "metric.claim", "precision")) == (sampled.confusion, "pass")


def test_a_class_that_is_all_but_never_found_warns_under_any_metric():
    result = run(
        three_classes().assign(pz=lambda t: t.pz.where(t.index < 90, 0)),
        model=CLASS_SCORES,
        decision={"metric": "log_loss"},
    )
    assert "all but never found" in finding(result, "imbalance.never-predicted", "z").message
