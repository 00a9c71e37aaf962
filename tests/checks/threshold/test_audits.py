"""Whole audits: assumed and cheapest thresholds, costs and the capacity."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import (
    dated,
    finding,
    run,
    sound,
    status,
)

COSTS = {"costs": {"false_positive": 1, "false_negative": 19}}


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


def test_a_daily_capacity_that_uneven_days_cannot_use_warns():
    table = sound().assign(
        t=pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(4000) % 50 * (np.arange(4000) % 3 == 0), "D")
    )
    assert (
        status(run(table, {"time": "t"}, decision={"capacity": {"count": 10, "per": "day"}}), "threshold.capacity")
        == "warn"
    )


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
