"""Fair verdicts: thresholds, yardsticks, costs, capacity, claims, requirements and waivers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import audit
from tests.helpers import (
    CLASS_SCORES,
    VALUE,
    dated,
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


def test_92_of_100_patients_found_does_not_fail_for_being_judged_on_recall():
    table = pd.DataFrame({"y": [1] * 100 + [0] * 900, "d": [1] * 92 + [0] * 8 + [1] * 90 + [0] * 810})
    result = run(table, model={"score": None, "predicted": "d"}, decision={"metric": "sensitivity"})
    recall = result.metrics["recall"]
    assert (recall.value, recall.low, recall.high) == pytest.approx(
        (0.92, *stats.binomtest(92, 100).proportion_ci(method="wilson"))
    )
    assert (result.yardstick, status(result, "baseline.trivial")) == ("balanced_accuracy", "pass")
    assert problems(result) == {("metric.misleading", "recall"): "warn"}


def test_nothing_fails_on_an_assumed_threshold():
    table = sound(40_000, level=-6).assign(p=lambda rows: rows.p.clip(upper=0.4))
    result = run(
        table,
        model={"claims": {"recall": 0.8}},
        decision={"metric": "accuracy", "requirements": {"precision": {"min": 0.1}}},
    )
    assert (result.threshold.source, result.yardstick, result.verdict) == ("default", "roc_auc", "warn")
    assert result.metrics["precision"].model_dump(include={"value", "why"}) == {
        "value": None,
        "why": "the model predicts no positives",
    }
    assert status(run(table, model={"threshold": 0.5}, decision={"metric": "accuracy"}), "baseline.trivial") == "fail"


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


def test_the_cheapest_threshold_is_chosen_on_validation_rows_and_judged_on_others():
    table = sound(6000).assign(split=["validation", "test"] * 3000, p=lambda rows: rows.a + rows.b)
    cheapest = run(table, {"split": "split"}, {"threshold": 2}, decision=COSTS).operating.cheapest

    def cost(split, threshold):
        rows = table[table.split == split]
        return np.where(rows.p >= threshold, 1 - rows.y, 19 * rows.y).mean()

    assert cheapest.chosen_on == "validation"
    assert cost("validation", cheapest.threshold) == pytest.approx(
        min(cost("validation", at) for at in table.p[table.y == 1])
    )
    assert cheapest.saving.value == pytest.approx(cost("test", 2) - cost("test", cheapest.threshold))


def test_a_threshold_fitted_to_noise_earns_no_pass():
    for seed in range(8):
        table = sound(1000, seed).assign(p=np.random.default_rng(seed + 50).normal(size=1000))
        result = run(table, decision={"costs": {"false_positive": 1, "false_negative": 4.5}})
        assert result.threshold.fitted and status(result, "baseline.trivial") != "pass"


def test_costs_by_row_and_the_share_of_value_caught():
    table = sound().assign(amount=lambda rows: np.exp(rows.a).where(rows.y == 1))
    costs = {"false_positive": 0.5, "true_positive": 0.5, "false_negative": {"column": "amount"}}
    result, flagged = run(table, model={"threshold": 0.3}, decision={"costs": costs}), table.p >= 0.3
    assert result.metrics["cost"].value == pytest.approx(np.where(flagged, 0.5, table.amount.fillna(0)).mean())
    assert result.operating.value_caught.value == pytest.approx(table.amount[flagged].sum() / table.amount.sum())
    counts = result.confusion
    assert result.operating.cost_ratios == pytest.approx((counts.fp / counts.tp, counts.tn / counts.fn))


def test_a_capacity_through_tied_scores_takes_their_expected_share_in_any_order():
    table = pd.DataFrame({"p": [0.9] * 50 + [0.5] * 200 + [0.1] * 750, "y": [1] * 40 + [0] * 10 + [1] * 50 + [0] * 900})
    for rows in (table, table[::-1]):
        result = run(rows, decision={"capacity": "10%"})
        assert (result.confusion.tp, result.metrics["flagged"].value) == pytest.approx((52.5, 0.1))
        assert result.operating.capacity.metrics["lift"].value == pytest.approx(0.525 / 0.09)
    assert result.best_trivial("recall").metrics["recall"].value == pytest.approx(0.1)


def test_a_daily_capacity_is_checked_day_by_day():
    table = dated()
    use = run(
        table, {"time": "t", "ignore": "split"}, {"threshold": 0.3}, decision={"capacity": {"count": 3, "per": "day"}}
    ).operating.capacity
    by_day = (table.p >= 0.3).groupby(table.t.dt.date).sum()
    assert (use.days, use.days_over, use.busiest_day) == (len(by_day), (by_day > 3).sum(), by_day.max())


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


def test_class_weights_show_their_shift_and_equivalent_threshold():
    table = sound(20_000).assign(p=lambda rows: expit(logit(rows.p) + np.log(4)))
    result = run(table, model={"class_weight": {1: 4}, "threshold": 0.5})
    losses = -np.log(table.p.where(table.y == 1, 1 - table.p))
    assert result.model.class_weighting.weighted_log_loss == pytest.approx(np.average(losses, weights=1 + 3 * table.y))
    assert result.model.class_weighting.equivalent_threshold == pytest.approx(0.2)
    assert result.calibration.odds_factor.low < 4 < result.calibration.odds_factor.high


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


def test_mcnemars_test_and_a_winner_that_changes_with_the_metric():
    table = sound()
    result = run(table, model={"threshold": 0.5}, challengers=[{"name": "eager", "score": "p", "threshold": 0.3}])
    ours, theirs = ((table.p >= at) == table.y for at in (0.5, 0.3))
    expected = stats.binomtest((ours & ~theirs).sum(), (ours != theirs).sum()).pvalue
    assert result.challengers[0].differences["accuracy"].p == pytest.approx(expected)
    assert "winner changes" in finding(result, "baseline.challenger", "eager").message


def test_the_entitys_last_outcome_uses_only_what_had_settled():
    table = quantity(1200).assign(
        who=np.arange(1200) % 100, t=pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(1200) // 100 * 7, "D")
    )
    result = run(table, {"entity": "who", "time": "t"}, VALUE, timing={"horizon": "10d"})
    (last,) = [each for each in result.baselines if "last known" in each.name]
    known = table.groupby("who").y.shift(2).fillna(table.y.mean())
    assert last.metrics["rmse"].value == pytest.approx(np.sqrt(((known - table.y) ** 2).mean()))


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


@pytest.mark.parametrize(
    ("missing", "expected"), [(0, "pass"), (40, "note"), (41, "warn"), (800, "warn"), (801, "fail")]
)
def test_rows_left_out_warn_above_one_percent_and_fail_above_twenty(missing, expected):
    result = run(sound().assign(p=lambda rows: rows.p.where(rows.index >= missing)))
    assert (status(result, "data.left-out"), result.rows.evaluated) == (expected, 4000 - missing)


def test_a_waiver_covers_one_subject_until_its_date_by_the_real_clock(monkeypatch):
    def waived(late, **changes):
        waiver = {
            "rule": "leakage.known-after",
            "subject": "a",
            "reason": "Accepted.",
            "by": "Risk",
            "until": "2199-01-01",
        }
        return run(sound(), timing={"known_after": late}, waivers=[waiver | changes])

    result = waived(["a"])
    found = finding(result, "leakage.known-after", "a")
    assert (result.verdict, found.status, found.waiver.by) == ("pass", "fail", "Risk")
    result.check("warn")
    assert waived(["a", "b"]).verdict == "fail"
    assert waived(["a", "b"], subject=None).verdict == "pass"
    assert waived(["b"]).waivers[0].state == "unused"
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    with pytest.raises(audit.AuditFailed, match=r"FAIL leakage\.known-after: The model uses “a”"):
        waived(["a"], until="2020-01-01").check()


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


def test_a_daily_capacity_that_uneven_days_cannot_use_warns():
    table = sound().assign(
        t=pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(4000) % 50 * (np.arange(4000) % 3 == 0), "D")
    )
    assert (
        status(run(table, {"time": "t"}, decision={"capacity": {"count": 10, "per": "day"}}), "threshold.capacity")
        == "warn"
    )


def test_a_round_claim_gets_no_wide_allowance():
    table = quantity().assign(p=lambda rows: rows.y + 2.4 * (rows.p - rows.y))
    assert status(run(table, model={**VALUE, "claims": {"rmse": 2.0}}), "metric.claim", "rmse") == "fail"


def test_a_small_table_does_not_let_a_feature_beat_itself():
    table = sound(500, level=-1).assign(p=lambda t: expit(t.a)).drop(columns="b")
    (single, *_) = [each for each in run(table).baselines if each.kind == "simple"]
    assert single.metrics["roc_auc"].value == pytest.approx(roc_auc_score(table.y, table.a), abs=0.015)


def test_the_advice_on_a_threshold_agrees_with_its_band_and_with_given_decisions():
    table = sound(20_000).assign(d=lambda t: t.p > 0.5)
    for end in run(table.drop(columns="d"), decision=COSTS).operating.cheapest.band:
        assert (
            status(run(table.drop(columns="d"), model={"threshold": end}, decision=COSTS), "threshold.cost") == "pass"
        )
    assert (
        "Remove model.predicted"
        in finding(run(table, model={"predicted": "d"}, decision=COSTS), "threshold.cost").remedy
    )


def test_a_cost_that_one_class_avoids_altogether_is_no_yardstick():
    result = run(three_classes(), model=CLASS_SCORES, decision={"costs": {"x": {"y": 5}}})
    assert (result.yardstick, problems(result)) == ("roc_auc_macro", {("metric.misleading", "cost"): "warn"})


def test_a_class_that_is_all_but_never_found_warns_under_any_metric():
    result = run(
        three_classes().assign(pz=lambda t: t.pz.where(t.index < 90, 0)),
        model=CLASS_SCORES,
        decision={"metric": "log_loss"},
    )
    assert "all but never found" in finding(result, "imbalance.never-predicted", "z").message


def test_a_close_fit_whose_small_error_doubles_has_no_gap_from_training():
    table = quantity(4000).assign(split=dated().split)
    table["p"] = table.y + (table.p - table.y) * np.where(table.split == "train", 0.1, 0.2)
    assert status(run(table, {"split": "split"}, VALUE), "stability.train-gap") == "pass"


def test_a_requirement_that_another_threshold_meets_does_not_fail_at_a_derived_one():
    decision = {"capacity": "50%", "requirements": {"precision": {"min": 0.5}}}
    assert status(run(sound(), decision=decision), "metric.requirement", "precision") == "warn"
    assert (
        status(run(sound(), model={"threshold": 0.12}, decision=decision), "metric.requirement", "precision") == "fail"
    )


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
        each for each in run(table, timing={"known_before": ["a", "rare"]}).baselines if each.kind == "simple"
    ]
    assert "“a”" in single.name
