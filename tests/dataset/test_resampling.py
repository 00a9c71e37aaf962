"""Repeated cross-validation, and folds in time."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.model_selection import TimeSeriesSplit

from tests.checks.samples import REPEATED, repeated
from tests.helpers import VALUE, dated, finding, problems, refusal, run, status


def test_each_metric_is_the_mean_over_repeats_and_each_case_counts_once():
    table = repeated().assign(q=lambda t: t.p.round(1))
    result = run(table, REPEATED, {"threshold": 0.3}, challengers=[{"score": "q"}])
    by_repeat, once = [rows for _, rows in table.groupby("repeat")], table[table.repeat == 0]
    expected = {
        "roc_auc": lambda rows: sk.roc_auc_score(rows.y, rows.p),
        "f1": lambda rows: sk.f1_score(rows.y, rows.p >= 0.3),
        "log_loss": lambda rows: sk.log_loss(rows.y, rows.p),
    }
    for name, metric in expected.items():
        assert result.metrics[name].value == pytest.approx(np.mean(list(map(metric, by_repeat))))
    assert result.challengers[0].metrics["roc_auc"].value == pytest.approx(
        np.mean([sk.roc_auc_score(rows.y, rows.q) for rows in by_repeat])
    )
    assert (result.rows.evaluated, result.data.cases, result.data.class_rows[1]) == (2400, 400, once.y.sum())
    assert result.confusion.tp + result.confusion.fn == pytest.approx(once.y.sum())


def test_repeats_do_not_narrow_an_interval():
    table = repeated(repeats=1)
    tenfold = pd.concat([table.assign(repeat=number) for number in range(10)])
    once, often = (run(rows, REPEATED, {"threshold": 0.3}).metrics for rows in (table, tenfold))
    plain = run(table, {"fold": "fold"}, {"threshold": 0.3}).metrics
    for name in ("roc_auc", "recall", "brier"):
        assert often[name].high - often[name].low == pytest.approx(once[name].high - once[name].low)
        assert often[name].high - often[name].low == pytest.approx(plain[name].high - plain[name].low, rel=0.15)


def test_a_quantity_under_repeats():
    table = repeated().assign(y=lambda t: t.a + t.b)
    by_repeat = [sk.root_mean_squared_error(rows.y, rows.p) for _, rows in table.groupby("repeat")]
    assert run(table, REPEATED, VALUE).metrics["rmse"].value == pytest.approx(np.mean(by_repeat))


def test_repeats_are_no_overlap_but_entities_across_the_folds_of_one_are():
    table = repeated(1000).assign(who=lambda t: t.case // 4)
    grouped = table.assign(fold=(table.who * (table.repeat + 1) + table.repeat) % 7)
    assert status(run(grouped, REPEATED | {"entity": "who"}), "leakage.overlap") == "pass"
    assert status(run(table, REPEATED | {"entity": "who"}), "leakage.overlap", "entities") == "warn"


def test_a_group_of_a_few_cases_stays_unnamed_however_often_it_is_predicted():
    table = repeated().assign(g=lambda t: np.where(t.case < 3, "three people", "the rest"))
    assert "three people" not in run(table, REPEATED | {"segments": "g"}).to_json()


def test_predictions_join_by_repeat_and_labels_by_case():
    table = repeated()
    labels, scores = table.drop_duplicates("case")[["case", "y"]], table[["case", "repeat", "p"]][::-1]
    apart = run(table.drop(columns=["y", "p"]), REPEATED | {"labels": {"source": labels}}, {"source": scores})
    assert apart.metrics["roc_auc"] == run(table, REPEATED).metrics["roc_auc"]


def test_repeated_random_splits():
    table = repeated().assign(split=lambda t: np.where(t.pop("fold") == 0, "test", "train"))
    result, tested = run(table, {"id": "case", "repeat": "repeat", "split": "split"}), table[table.split == "test"]
    assert (result.data.cases, status(result, "leakage.overlap")) == (tested.case.nunique(), "pass")


def test_an_id_is_unique_within_a_repeat():
    assert "dataset.repeat" in refusal(repeated(), {"id": "case", "fold": "fold"})
    assert "in one repeat" in refusal(repeated().assign(repeat=lambda t: t.repeat // 2), REPEATED)
    assert "needs 'id'" in refusal(repeated(), {"repeat": "repeat"})


def drifting():
    return dated().query("y == 1 or index < 2000 or a > 1").drop(columns="split").reset_index(drop=True)


@pytest.mark.parametrize("first_fold", [None, 9])
@pytest.mark.parametrize("dataset", [{"time": "t", "entity": "who"}, {"ignore": ["t", "who"]}])
def test_the_first_block_of_rolling_folds_only_trains(first_fold, dataset):
    table = dated().drop(columns="split").assign(f=np.nan, who=lambda t: t.index % 200)
    for number, (_, rows) in enumerate(TimeSeriesSplit(3, gap=50).split(table)):
        table.loc[rows, "f"] = number
    table = table.assign(p=table.p.where(table.f.notna()), f=table.f.fillna(first_fold or np.nan))
    result = run(table, {"fold": "f", **dataset})
    assert (problems(result), result.rows.left_out) == ({}, {"not_test": 1000})
    assert "rolling-origin" in result.data.held_out


def test_predictions_that_are_simply_missing_are_no_first_block():
    table = dated().drop(columns="split").assign(f=lambda t: t.index % 4, p=lambda t: t.p.where(t.index >= 1000))
    assert run(table, {"fold": "f", "time": "t"}).rows.left_out == {"missing_score": 1000}


@pytest.mark.parametrize("fold_of", [lambda rows: rows % 4, lambda rows: rows * 4 // len(rows)])
def test_folds_that_train_on_the_future_are_judged_as_a_random_split_is(fold_of):
    for table, expected in ((drifting(), "fail"), (dated().drop(columns="split"), "warn")):
        result = run(table.assign(f=fold_of(table.index)), {"fold": "f", "time": "t"})
        assert status(result, "leakage.split-order") == expected
    assert "trained_until" in finding(result, "leakage.split-order").remedy


def test_rolling_folds_without_their_first_block_can_say_when_it_ended():
    table = drifting().assign(f=lambda t: t.index // 700)
    assert (
        status(run(table, {"fold": "f", "time": "t"}, {"trained_until": "2024-12-31"}), "leakage.split-order") == "pass"
    )
