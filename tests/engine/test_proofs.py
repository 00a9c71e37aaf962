"""The proofs name the same formulas and the same rows on a cluster as in memory."""

import numpy as np
import pandas as pd
import pytest

import audit
from audit.api.publishing import audit_spec
from audit.spec.loading import load_spec
from tests.checks.leakage import tables
from tests.helpers import differences, spec_of


def audited(spec, cluster):
    """With the offending rows, which `audit.run` does not collect from a cluster."""
    return audit.AuditResult._from_run(audit_spec(load_spec(spec), None, cluster, list_rows=True))


def with_series_and_groups():
    table = tables.leading(tables.panel(150))
    shops = table.groupby("shop").y
    return tables.panel_spec(table.assign(lag=shops.shift(), total=shops.cumsum(), life=shops.transform("mean")))


def with_one_series():
    table = tables.panel(1, 900).drop(columns="shop").assign(t=pd.date_range("2020", periods=900))
    return tables.panel_spec(table.assign(f=table.y.rolling(7).max()), entity=None)


def with_encodings():
    table = tables.mean_encoded(tables.towns())
    groups = table.groupby(table.index % 23).y
    return spec_of(
        table.assign(g=(groups.transform("sum") - table.y) / (groups.transform("size") - 1)), {"split": "split"}
    )


def with_steps_before_the_split():
    return spec_of(tables.standardised(tables.oversampled(tables.measured())), {"split": "split"}, False)


def with_events():
    spec = tables.late_events_spec()
    table, (events,) = spec["dataset"]["source"], spec["timing"]["events"]
    table["g"] = tables.aggregate(table, events["source"], "count", -np.inf, np.inf)
    events["source"].to_parquet("payments.parquet", row_group_size=2_000)
    events["source"] = "payments.parquet"
    return spec


@pytest.mark.parametrize(
    ("make_spec", "expected"),
    [
        (with_series_and_groups, {("look-ahead", "f"), ("look-ahead", "total"), ("look-ahead", "life")}),
        (with_one_series, {("look-ahead", "f")}),
        (with_encodings, {("target-encoding", "f"), ("target-encoding", "g")}),
        (with_steps_before_the_split, {("synthetic-rows", None), ("preprocessing", "a")}),
        (with_events, {("events", "f"), ("events", "g")}),
    ],
)
def test_the_same_proofs_as_in_memory(client, monkeypatch, make_spec, expected):
    monkeypatch.setattr("audit.io.cluster.PIECE_CELLS", 2_500)
    spec = make_spec()
    spec["dataset"]["source"].sample(frac=1, random_state=0).to_parquet("data.parquet", index=False, row_group_size=300)
    spec["dataset"]["source"] = "data.parquet"
    whole, spread = audited(spec, None), audited(spec, client.scheduler.address)
    fired = {each.key for each in whole.findings if each.status in ("note", "fail")}
    assert {(f"leakage.{rule}", subject) for rule, subject in expected} <= fired
    assert differences(spread, whole) == []
    (ours,), (theirs,) = whole.save("whole", "rows"), spread.save("spread", "rows")
    assert sorted(ours.read_text().splitlines()) == sorted(theirs.read_text().splitlines())
