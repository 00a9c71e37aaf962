"""Grades, groups, exposures, forecasts and repeats give the same result on a cluster as in memory."""

import numpy as np
import pandas as pd
import pytest

import audit
from tests.checks import samples
from tests.helpers import VALUE, dated, differences, spec_of


def with_grades():
    table = samples.graded({0: 4}).assign(
        g=lambda t: t.index % 3, s=lambda t: np.resize(["DEV", "OOS", "OOT", "OOT"], len(t))
    )
    dataset = {
        "protected": {"g": {"reference": 0}},
        "split": {"column": "s", "train": "DEV", "validation": "OOS", "test": "OOT"},
    }
    return spec_of(
        table, dataset, {"threshold": 0.01, **samples.GRADED}, decision={"requirements": {"psi": {"max": 0.1}}}
    )


def with_rolling_folds():
    table = dated().assign(f=lambda t: (t.index // 1000).where(t.index >= 1000), p=lambda t: t.p.where(t.f.notna()))
    table = table.assign(y=table.y * (table.index < 3800), at=table.t + pd.to_timedelta(table.index % 40, "D"))
    return spec_of(
        table.drop(columns="split"), {"time": "t", "fold": "f"}, timing={"horizon": "30d", "outcome_at": "at"}
    )


@pytest.mark.parametrize(
    "make_spec",
    [
        with_grades,
        with_rolling_folds,
        lambda: spec_of(samples.claim_amounts(6000), {"exposure": "years", "segments": "g"}, VALUE),
        lambda: spec_of(samples.series(), samples.SERIES, VALUE),
        lambda: spec_of(samples.series(1, 1500).drop(columns="who"), {"time": "t", "split": "split"}, VALUE),
        lambda: samples.with_origins(samples.ahead(samples.series(3, 600))),
        lambda: spec_of(samples.repeated(), samples.REPEATED, {"threshold": 0.3}),
    ],
    ids=["grades", "rolling folds", "exposure", "panel", "one series", "origins", "repeats"],
)
def test_the_same_result_as_in_memory(client, monkeypatch, make_spec):
    spec = make_spec()
    table = spec["dataset"]["source"].sample(frac=1, random_state=0)
    monkeypatch.setattr("audit.io.cluster.PIECE_CELLS", table.size // 5)
    table.to_parquet("data.parquet", index=False, row_group_size=len(table) // 6)
    spec["dataset"]["source"] = "data.parquet"
    assert differences(audit.run(spec, cluster=client.scheduler.address), audit.run(spec)) == []
