"""Whole audits: labels against their horizon, histories that cannot decide, and copies."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import dated, finding, run, sound, status

TIME = {"time": "t"}
RANDOM = np.random.default_rng(5)


def extracted_on_the_last_day():
    table = dated(8000)
    arrives = table.t + pd.to_timedelta(RANDOM.integers(1, 60, len(table)), "D")
    return table.assign(y=table.y * (arrives < table.t.max()))


@pytest.mark.parametrize("timing", [{}, {"horizon": "60d"}, {"horizon": "5d", "as_of": "2025-12-28"}])
def test_labels_that_thin_out_warn(timing):
    found = finding(run(extracted_on_the_last_day(), TIME, timing=timing), "leakage.immature-labels")
    assert (found.status, "thin out" in found.message) == ("warn", True)


def test_the_true_date_of_the_extract_mends_it():
    result = run(extracted_on_the_last_day(), TIME, timing={"horizon": "60d", "as_of": "2025-12-26"})
    assert "thin out" not in finding(result, "leakage.immature-labels").message


def test_a_fall_that_the_model_predicts_is_no_thinning():
    table = dated(8000).assign(p=lambda t: t.p.where(t.index < 7000, t.p / 5))
    table["y"] = (RANDOM.random(8000) < table.p) * 1
    assert (
        status(run(table, TIME, timing={"horizon": "60d", "as_of": "2026-06-01"}), "leakage.immature-labels") == "pass"
    )


def test_events_after_the_horizon_are_counted_and_its_last_day_is_within_it():
    table = dated().assign(t=lambda t: t.t.dt.normalize(), days=RANDOM.integers(1, 60, 4000))
    table["at"] = (table.t + pd.to_timedelta(table.pop("days") * 24 + 15, "h")).where(table.y == 1)
    as_dates = table.assign(t=table.t.dt.date)
    found = finding(run(as_dates, TIME, timing={"horizon": "30d", "outcome_at": "at"}), "leakage.beyond-horizon")
    assert (found.status, found.evidence["rows"]) == ("warn", ((table["at"] - table.t).dt.days > 30).sum())
    assert (
        status(run(as_dates, TIME, timing={"horizon": "59d", "outcome_at": "at"}), "leakage.beyond-horizon") == "pass"
    )


def test_no_pass_where_no_event_has_a_time():
    table = dated().assign(at=lambda t: (t.t + pd.Timedelta(days=1)).where(t.y == 0))
    result = run(table, TIME, timing={"horizon": "30d", "outcome_at": "at"})
    assert status(result, "leakage.beyond-horizon") == status(result, "leakage.outcome-first") == "unchecked"


@pytest.mark.parametrize(
    ("change", "recorded", "expected"), [(1, None, "warn"), (0, None, "pass"), (1, "loaded", "pass")]
)
def test_two_values_from_one_instant(change, recorded, expected):
    table = sound(600).assign(who=range(600), t="2025-06-01")
    history = pd.concat([table.assign(a=table.a + change, loaded="2025-05-02"), table.assign(loaded="2025-05-03")])
    source = history.assign(valid="2025-05-01")[["who", "valid", "loaded", "a"]]
    timing = {"history": [{"source": source, "features": ["a"], "time": "valid", "recorded": recorded}]}
    result = run(table, {"entity": "who", **TIME}, timing=timing)
    assert status(result, "leakage.history", "a") == expected
    assert (result.features[0].timing == "verified") == (expected == "pass")


def tickets(seed):
    orders = np.random.default_rng(seed).integers(10**9, size=1500)
    texts = [f"Where is the parcel of my order {order}?" if order % 4 else "Thanks!" for order in orders]
    return sound(1500, seed).drop(columns=["a", "b"]).assign(text=texts)


@pytest.mark.parametrize("others", [{}, {"language": "en"}])
def test_copied_texts_warn_and_short_ones_recur_by_chance(others):
    train, test = tickets(1).assign(**others), tickets(2).assign(**others)
    assert status(run({"train": train, "test": test}), "leakage.overlap") == "pass"
    copied = pd.concat([train[train.text != "Thanks!"][:150], test])
    assert status(run({"train": train, "test": copied}), "leakage.overlap", "rows") == "warn"


def test_equal_rows_on_other_dates_and_recurring_entities_are_normal_under_a_split_by_time():
    table = dated().assign(who=np.arange(4000) % 500)
    table[["a", "b", "y", "p"]] = np.tile(table[["a", "b", "y", "p"]][:2000], (2, 1))
    assert status(run(table, {"split": "split", "entity": "who", **TIME}), "leakage.overlap") == "pass"
    undated = run(table.drop(columns="t"), {"split": "split", "entity": "who"})
    assert [status(undated, "leakage.overlap", subject) for subject in ("rows", "entities")] == ["warn", "warn"]
