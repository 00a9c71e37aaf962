"""Whole audits: the model against trivial rules, simple models and challengers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from tests.helpers import (
    CLASS_SCORES,
    finding,
    problems,
    run,
    sound,
    status,
    three_classes,
)

COSTS = {"costs": {"false_positive": 1, "false_negative": 19}}


def test_92_of_100_patients_found_does_not_fail_for_being_judged_on_recall():
    table = pd.DataFrame({"y": [1] * 100 + [0] * 900, "d": [1] * 92 + [0] * 8 + [1] * 90 + [0] * 810})
    result = run(table, model={"score": None, "predicted": "d"}, decision={"metric": "sensitivity"})
    recall = result.metrics["recall"]
    assert (recall.value, recall.low, recall.high) == pytest.approx(
        (0.92, *stats.binomtest(92, 100).proportion_ci(method="wilson"))
    )
    assert (result.yardstick, status(result, "baseline.trivial")) == ("balanced_accuracy", "pass")
    assert problems(result) == {("metric.misleading", "recall"): "warn"}


def test_a_cost_optimal_model_may_be_less_accurate_than_the_majority():
    table = sound(30_000, level=-4.5)
    result = run(table, decision={**COSTS, "metric": "accuracy"})
    assert (result.threshold.value, result.threshold.source) == (pytest.approx(0.05), "costs")
    assert result.metrics["accuracy"].value < 1 - table.y.mean()
    assert result.metrics["cost"].value == pytest.approx(np.where(table.p >= 0.05, 1 - table.y, 19 * table.y).mean())
    assert (status(result, "baseline.trivial"), status(result, "threshold.cost")) == ("pass", "pass")


def test_a_threshold_that_costs_only_imply_does_not_fail_a_model_that_pays_at_another():
    table = sound(20_000).assign(p=lambda rows: expit(logit(rows.p) + 8))
    found = finding(run(table, decision={"costs": {"false_positive": 1, "false_negative": 4}}), "baseline.trivial")
    assert found.status == "warn" and "model.threshold" in found.remedy


def test_a_lead_must_be_real_and_worth_having():
    weak = sound(200_000).assign(p=lambda rows: rows.p + np.random.default_rng(1).normal(0, 3, len(rows)))
    assert 0.51 < roc_auc_score(weak.y, weak.p) < 0.54
    assert status(run(weak), "baseline.trivial") == "fail"
    assert status(run(weak, rules={"baseline.trivial": {"min_auc": 0.51}}), "baseline.trivial") == "pass"
    assert status(run(sound(30)), "baseline.trivial") == "warn"
    assert status(run(sound().assign(who=np.arange(4000) % 20), {"entity": "who"}), "baseline.trivial") == "warn"
    assert (
        status(
            run(weak.head(50_000).assign(y=lambda rows: rows.y.to_numpy()[::-1]), decision={"metric": "ks"}),
            "baseline.trivial",
        )
        == "fail"
    )


def test_a_threshold_fitted_to_noise_earns_no_pass():
    for seed in range(8):
        table = sound(1000, seed).assign(p=np.random.default_rng(seed + 50).normal(size=1000))
        result = run(table, decision={"costs": {"false_positive": 1, "false_negative": 4.5}})
        assert result.threshold.fitted and status(result, "baseline.trivial") != "pass"


def test_mcnemars_test_and_a_winner_that_changes_with_the_metric():
    table = sound()
    result = run(table, model={"threshold": 0.5}, challengers=[{"name": "eager", "score": "p", "threshold": 0.3}])
    ours, theirs = ((table.p >= at) == table.y for at in (0.5, 0.3))
    expected = stats.binomtest((ours & ~theirs).sum(), (ours != theirs).sum()).pvalue
    assert result.challengers[0].differences["accuracy"].p == pytest.approx(expected)
    assert "winner changes" in finding(result, "baseline.challenger", "eager").message


def test_the_entitys_last_outcome_uses_only_what_had_settled():
    table = sound(1200, level=0).assign(
        who=np.arange(1200) % 100, t=pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(1200) // 100 * 7, "D")
    )
    result = run(table, {"entity": "who", "time": "t"}, timing={"horizon": "10d"})
    (last,) = [baseline for baseline in result.baselines if "last known" in baseline.name]
    known = table.groupby("who").y.shift(2).fillna(0.5)
    assert last.metrics["roc_auc"].value == pytest.approx(roc_auc_score(table.y, known))


def test_noise_earns_no_pass_by_overrunning_the_capacity():
    noise = sound().assign(p=np.random.default_rng(1).random(4000))
    for decision in ({"metric": "recall"}, {"metric": "f1"}, COSTS):
        assert (
            status(run(noise, model={"threshold": 0.5}, decision={"capacity": "10%", **decision}), "baseline.trivial")
            != "pass"
        )


def test_a_good_model_does_not_fail_on_decisions_that_its_owner_never_chose():
    even = {"costs": {"false_positive": 5, "false_negative": 5}}
    assert status(run(sound(), decision={"capacity": "60%", **even}), "baseline.trivial") == "warn"
    assert status(run(sound(), decision={"capacity": 5000, "metric": "recall"}), "baseline.trivial") == "pass"
    costs = {"x": {"y": 1, "z": 1}, "y": {"x": 1, "z": 1}, "z": {"x": 30, "y": 30}}
    assert status(run(three_classes(), model=CLASS_SCORES, decision={"costs": costs}), "baseline.trivial") == "warn"
    table = sound().assign(q=lambda rows: rows.p > 0.18)
    assert status(run(table, challengers=[{"name": "c", "predicted": "q"}]), "baseline.challenger", "c") == "note"
    assert status(run(sound().assign(y=0), model={"threshold": 0.3}, decision=COSTS), "baseline.trivial") == "warn"


def test_a_small_table_does_not_let_a_feature_beat_itself():
    table = sound(500, level=-1).assign(p=lambda t: expit(t.a + t.b / 50)).drop(columns="b")
    (single, *_) = [baseline for baseline in run(table).baselines if baseline.kind == "simple"]
    assert single.metrics["roc_auc"].value == pytest.approx(roc_auc_score(table.y, table.a), abs=0.015)


@pytest.mark.parametrize(
    "in_another_form",
    [lambda p: (600 - 30 * np.log(p / (1 - p))).round(), lambda p: pd.qcut(p, 7, labels=list("GFEDCBA")).astype(str)],
)
def test_the_models_own_output_is_not_its_rival(in_another_form):
    table = sound().drop(columns="b").assign(own=lambda t: in_another_form(t.p))
    result = run(table, timing={"known_before": ["a", "own"]})
    assert [each.name for each in result.baselines if each.kind == "simple"] == [
        "the best single feature, “a”",
        "a scorecard on the legitimate features",
    ]
    assert status(result, "baseline.simple") == "pass"


def test_a_model_of_one_feature_is_still_beaten_by_all_of_them():
    assert status(run(sound().assign(p=lambda t: expit(t.a - 2))), "baseline.simple") == "warn"


def test_an_output_that_the_other_features_explain_is_no_suspect_and_a_sole_input_is():
    random = np.random.default_rng(0)
    clues = pd.DataFrame(random.normal(size=(6000, 12))).add_prefix("x")
    log_odds = 0.6 * clues.sum(axis=1)
    table = clues.assign(points=log_odds.round(2), p=expit(log_odds), y=(random.random(6000) < expit(log_odds)) * 1)
    assert status(run(table), "leakage.suspect") == "pass"
    unrelated = table.assign(**{name: random.normal(size=6000) for name in clues})
    assert status(run(unrelated), "leakage.suspect", "points") == "warn"


def test_the_true_probability_of_a_rare_event_passes_on_the_brier_score():
    table = sound(60_000, level=-6).assign(p=lambda t: expit(t.a - 5.5)).drop(columns="b")
    table["y"] = (np.random.default_rng(1).random(len(table)) < table.p) * 1
    found = finding(run(table, decision={"metric": "brier"}), "baseline.trivial")
    assert found.status == "pass" and found.evidence["model"] > 0.98 * found.evidence["trivial"]


def test_the_best_single_feature_is_the_one_that_ranks_best():
    table = (
        sound(20_000)
        .assign(
            rare=lambda t: t.y * (t.index % 5 == 0) | (t.index % 200 == 0),
            a=lambda t: t.a + t.b.sample(frac=1, random_state=0).to_numpy(),
        )
        .drop(columns="b")
    )
    assert roc_auc_score(table.y, table.a) > roc_auc_score(table.y, table.rare)
    assert table.y.corr(table.a) < table.y.corr(table.rare)
    (single, *_) = [
        baseline
        for baseline in run(table, timing={"known_before": ["a", "rare"]}).baselines
        if baseline.kind == "simple"
    ]
    assert "“a”" in single.name


@pytest.mark.parametrize("first", range(8))
def test_two_entities_that_may_share_a_fold(first):
    result = run(sound(400).assign(who=first + np.arange(400) % 2), {"entity": "who"})
    simple = [each.metrics["roc_auc"].value for each in result.baselines if each.kind == "simple"]
    assert all(value > 0.6 for value in simple)
    assert (status(result, "baseline.simple") == "unchecked") == (not simple)
