"""What a proven leak takes away from a model, and what a mere declaration does not earn."""

import numpy as np
import pandas as pd
import pytest

import audit
from tests.checks.leakage import tables
from tests.helpers import finding, run, sound, spec_of, status


def page(result, form="html"):
    (path,) = result.save("out", form)
    return path.read_text()


def test_a_proven_leak_turns_merits_into_notes_and_marks_the_figures():
    table = tables.towns().assign(q=lambda t: t.p.sample(frac=1, random_state=0).to_numpy())
    sections = {"challengers": [{"score": "q"}], "decision": {"requirements": {"roc_auc": {"min": 0.6}}}}
    honest, leaky = (run(each, {"split": "split"}, **sections) for each in (table, tables.mean_encoded(table)))
    for rule in ("baseline.trivial", "baseline.challenger", "metric.requirement"):
        before, after = ({each.status for each in result.findings if each.rule == rule} for result in (honest, leaky))
        assert (before, after) == ({"pass"}, {"note"})
    assert "overstated" in page(leaky) and "overstated" not in page(honest).partition("</style>")[2]


def test_a_suspicion_taints_nothing():
    result = run(sound().assign(refund=lambda t: t.y * (t.index % 3 == 0)))
    assert (status(result, "leakage.suspect", "refund"), status(result, "baseline.trivial")) == ("warn", "pass")


def test_no_advice_rests_on_a_fraction_of_the_rows():
    table, costs = sound(), {"costs": {"false_positive": 1, "false_negative": 10}}
    result = run(table.assign(p=table.p.where(table.index < 1000)), model={"threshold": 0.5}, decision=costs)
    assert status(result, "data.left-out") == "fail"
    assert finding(result, "threshold.cost").remedy.startswith("First supply the rows")


def test_leakage_is_green_only_where_timing_is_verified():
    table = tables.by_shop(tables.panel(), lambda y: y.shift()).drop(columns="split")
    declared, verified = (
        audit.run(tables.panel_spec(each, split=None)) for each in (table, table.drop(columns="price"))
    )
    assert "| Temporal leakage | declared |" in page(declared, "md")
    assert "| Temporal leakage | pass |" in page(verified, "md")


@pytest.mark.parametrize("rule", ["leakage.look-ahead", "leakage.events", "leakage.synthetic-rows"])
def test_the_offending_rows_are_listed(rule):
    if rule == "leakage.look-ahead":
        spec = tables.panel_spec(table := tables.leading(tables.panel()))
        is_offending = table.f.notna()
    elif rule == "leakage.events":
        spec = tables.late_events_spec()
        table, payments = spec["dataset"]["source"], spec["timing"]["events"][0]["source"]
        is_offending = ~np.isclose(table.f, tables.aggregate(table, payments, "sum", -30, 0))
    else:
        spec = spec_of(table := tables.oversampled(tables.measured()), {"split": "split"}, False)
        is_offending = table.pop("id") < 0
    table["id"], spec["dataset"]["id"] = table.index, "id"
    (path,) = audit.run(spec).save("out", "rows")
    listed = set(pd.read_csv(path).query("rule == @rule").id)
    expected = set(table.id[is_offending & (table.split == "test")])
    assert listed <= expected and len(listed) > 0.95 * len(expected)
