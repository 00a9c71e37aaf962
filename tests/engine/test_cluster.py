"""Against a real scheduler with two worker processes on loopback."""

import os
import signal
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, WorkerPlugin
from sklearn.metrics import roc_auc_score

import audit
from audit.api.verification import differing
from audit.engine.dask import connected
from tests.helpers import (
    CLASS_SCORES,
    VALUE,
    command,
    dated,
    differences,
    quantity,
    sound,
    spec_of,
    three_classes,
    write_spec,
)

ROWS = np.arange(3000)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr("audit.io.cluster.PIECE_CELLS", 20_000)
    monkeypatch.setattr("audit.io.cluster.PIECE_BYTES", 60_000)


def everything(table, model):
    """A spec that needs every kind of keyed join."""
    times = dated(3000)
    table = table.assign(
        t=times.t,
        split=times.split,
        id=[f"r{row}" for row in ROWS],
        who=ROWS % 900,
        g=(ROWS // 700).astype(str),
        w=1 + ROWS % 3,
    )
    table.loc[2900:, ["a", "b", "y", "g"]] = table.loc[:99, ["a", "b", "y", "g"]].to_numpy()
    outputs = [name for name in table if name.startswith("p")]
    table.drop(columns=outputs).to_parquet("data.parquet", row_group_size=400)
    table[["id", *outputs]].sample(frac=1, random_state=0).to_csv("scores.csv", index=False)
    table[["who", "a"]].assign(since=table.t + pd.to_timedelta((ROWS % 50 == 0) * 5, "h")).to_parquet("history.parquet")
    dataset = {"time": "t", "split": "split", "id": "id", "entity": "who", "segments": "g", "weight": "w"}
    timing = {"history": [{"source": "history.parquet", "features": ["a"], "time": "since"}]}
    return spec_of("data.parquet", dataset, {"source": "scores.csv", **model}, timing)


def agree(spread, whole):
    ignored = {"provenance": {"time", "engine"}}
    assert list(differing(*(each.model_dump(mode="json", exclude=ignored) for each in (spread, whole)))) == []


@pytest.mark.parametrize(("table", "model"), [(sound(3000), {}), (three_classes(), CLASS_SCORES), (quantity(), VALUE)])
def test_the_same_result_as_in_memory(client, table, model):
    spec = everything(table, model)
    whole = audit.run(spec)
    assert "leakage.history" in {each.rule for each in whole.findings if each.is_problem}
    assert whole.leakage.overlap["entities"].slices
    agree(audit.run(spec, cluster=client.scheduler.address), whole)


class DiesOnce(WorkerPlugin):
    def __init__(self, marker):
        self.marker, self.tasks = marker, 0

    def transition(self, key, start, finish, **details):
        self.tasks += finish == "executing"
        if self.tasks == 25 and not self.marker.exists():
            self.marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_killed_in_mid_run_changes_nothing(client):
    spec, marker = everything(sound(3000), {}), Path("killed").absolute()
    client.register_plugin(DiesOnce(marker), name="dies")
    spread = audit.run(spec, cluster=client.scheduler.address)
    client.unregister_worker_plugin("dies")
    assert marker.exists()
    agree(spread, audit.run(spec))


def test_too_many_scores_are_coarsened_within_the_stated_bound(client):
    table = sound(1_000_000)
    result = audit.run(
        spec_of(dd.from_pandas(table, npartitions=3), model={"threshold": 0.3}), cluster=client.scheduler.address
    )
    assert (
        0
        < abs(result.metrics["roc_auc"].value - roc_auc_score(table.y, table.p))
        <= result.model.auc_error_bound
        < 1e-5
    )
    assert result.confusion.fp == ((table.p >= 0.3) & (table.y == 0)).sum()
    negatives = np.sort(table.p[table.y == 0])
    assert result.curve.tn == np.searchsorted(negatives, result.curve.thresholds).tolist()


def test_bad_input_on_a_worker_is_still_bad_input(client):
    sound().assign(id=np.arange(4000) % 3999).to_csv("data.csv", index=False)
    with pytest.raises(audit.InputError, match="The id '0' stands more than once"):
        audit.run(spec_of("data.csv", {"id": "id"}), cluster=client.scheduler.address)


def test_the_command_starts_a_local_cluster():
    done = command("run", write_spec(), "--cluster", "local", "--out", "out", "--format", "json", "--quiet")
    assert (done.returncode, done.stderr) == (0, "")
    assert differences(audit.load("out"), audit.run("model.yaml")) == []


def test_a_capacity_holds_on_coarsened_scores_that_run_the_other_way(client):
    table = sound(1_000_000).assign(p=lambda rows: 700 - 200 * rows.p)
    spec = spec_of(dd.from_pandas(table, npartitions=2), model={"direction": "lower"}, decision={"capacity": "10%"})
    result = audit.run(spec, cluster=client.scheduler.address)
    assert 99_900 < result.confusion.tp + result.confusion.fp == (table.p < result.threshold.value).sum() <= 100_000
    assert result.curve.tp == np.searchsorted(np.sort(table.p[table.y == 1]), result.curve.thresholds).tolist()


def test_a_frame_is_read_once(client):
    unseeded = dd.from_pandas(sound(3000), 3).map_partitions(lambda rows: rows.sample(frac=0.5))
    result = audit.run(spec_of(unseeded), cluster=client.scheduler.address)
    assert result.confusion.tp + result.confusion.fn == result.data.class_rows[1]


def test_a_local_cluster_admits_nobody_without_its_certificate():
    with connected("local") as own, pytest.raises((OSError, TypeError)):
        Client(own.scheduler.address.replace("tls:", "tcp:"), timeout=1, set_as_default=False)
