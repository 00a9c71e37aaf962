"""What two audits can be compared on, where they have users' own metrics and rules."""

import json

import pytest

import audit
from audit.history.changes import snapshot, trend_point
from audit.result.change import Snapshot
from tests.checks.parts import estimate, own_metric
from tests.helpers import run, sound, spec_of


@pytest.fixture(scope="module")
def plain():
    return run(sound(600))


def with_profit(result, value, **definition):
    metrics = result.metrics | {"profit": estimate(value)}
    return result.model_copy(update={"metrics": metrics, "extra_metrics": [own_metric("profit", **definition)]})


def test_an_extra_metric_is_compared_and_trended_whatever_its_label(plain):
    before, after = with_profit(plain, 5), with_profit(plain, 3, label="takings", percent=True, bounds=(0, 10))
    assert audit.compare(before, after).metrics["profit"].change.value == -2
    assert trend_point(before).comparable_metrics(after.extra_metrics)["profit"].value == 5


@pytest.mark.parametrize("definition", [{"better": -1}, {"formula": "another"}, {"params": {"margin": 2}}])
def test_a_metric_is_not_compared_with_another_of_its_name(plain, definition):
    before, after = with_profit(plain, 5), with_profit(plain, 3, **definition)
    for compared in (audit.compare(before, after).metrics, trend_point(before).comparable_metrics(after.extra_metrics)):
        assert "roc_auc" in compared and "profit" not in compared


def test_a_snapshot_stores_definitions_only_where_there_are_some(plain):
    assert "extra_metrics" not in json.loads(snapshot(plain).model_dump_json())
    stored = snapshot(with_profit(plain, 5)).model_dump_json()
    assert Snapshot.model_validate_json(stored).extra_metrics == [own_metric("profit")]


def test_the_finding_of_a_plugin_that_is_left_off_is_no_longer_checked():
    @audit.rule("house.rows", "Enough rows", why="Policy asks for them.", remedy="Evaluate on more.")
    def enough_rows(context):
        yield context.finding("pass" if context.result.rows.evaluated >= 700 else "fail", "The rows were counted.")

    failed = audit.run(spec_of(sound(600)), plugins=[enough_rows])
    left_off = audit.compare(failed, run(sound(600)))
    assert (left_off.resolved, [found.rule for found in left_off.unchecked]) == ([], ["house.rows"])
    mended = audit.compare(failed, audit.run(spec_of(sound(800)), plugins=[enough_rows]))
    assert "house.rows" in [found.rule for found in mended.resolved] and mended.unchecked == []
