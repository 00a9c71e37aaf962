"""The shapes in the data that make a feature a suspect."""

import re
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import audit
from audit.checks.leakage.cutoffs import ScreenCutoffs
from benchmarks.leakage import screen_public_sets, totals
from tests.helpers import (
    ROOT,
    dated,
    finding,
    problems,
    refusal,
    run,
    status,
)

TIMED = {"time": "t", "split": "split"}
RANDOM = np.random.default_rng(3).random(4000)


def days(values):
    return pd.to_timedelta(np.round(values), "D")


BASE = dated()
OPENED = pd.Timestamp("2015-01-01") + days(RANDOM * 3000)
SHAPES = {
    "decides": {"leak": BASE.y + RANDOM / 2},
    "far-ahead": {"leak": 3 * BASE.y + np.random.default_rng(4).standard_t(3, 4000)},
    "pocket": {"leak": np.where((BASE.y == 1) & (RANDOM < 0.3), "refunded", "open")},
    "presence": {"leak": np.where((BASE.y == 1) & (RANDOM < 0.3), RANDOM, np.nan)},
    "future-date": {"leak": (BASE.t + days(RANDOM * 60 - 30)).dt.strftime("%d %b %Y")},
    "date-gap": {"opened": OPENED, "leak": OPENED + days(10 + 30 * BASE.y + 10 * RANDOM[::-1])},
    "jump": {"leak": (BASE.split == "train") * 2 * BASE.y + np.random.default_rng(4).standard_t(3, 4000)},
    "follow-up": {"days_observed": np.where(BASE.y == 1, 100 * RANDOM**4, 10 + 200 * RANDOM)},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_suspected_with_no_model(shape):
    result = run(BASE.drop(columns="p").assign(**SHAPES[shape]), TIMED, model=False)
    *_, leak = SHAPES[shape]
    assert problems(result) == {("leakage.suspect", leak): "warn"}
    assert finding(result, "leakage.suspect", leak).evidence["shape"] == shape


def shapes(columns, **cutoffs):
    result = run(BASE.drop(columns="p").assign(**columns), TIMED, model=False, rules={"leakage.suspect": cutoffs})
    return {feature.name: feature.suspicion.shape for feature in result.features if feature.suspicion}


def noisy(lead, seed):
    return lead * BASE.y + np.random.default_rng(seed).standard_t(8, 4000)


def test_a_follow_up_time_needs_both_its_name_and_its_shape():
    (observed,) = SHAPES["follow-up"].values()
    assert shapes({"score": observed}).get("score") != "follow-up"
    assert shapes({"days_observed": -observed}).get("days_observed") != "follow-up"


def test_kin_is_strong_and_named_like_a_suspect():
    suspect, strong, weak = SHAPES["decides"]["leak"], noisy(1.4, 5), noisy(0.3, 5)
    assert shapes({"refund_flag": suspect, "refund_amount": strong}) == {
        "refund_flag": "decides",
        "refund_amount": "kin",
    }
    assert shapes({"refund_flag": suspect, "order_amount": strong}) == {"refund_flag": "decides"}
    assert shapes({"refund_flag": suspect, "refund_amount": weak}) == {"refund_flag": "decides"}
    assert shapes({"x_1": suspect, "x_2": strong}) == {"x_1": "decides"}


def test_kin_is_a_near_copy_of_a_suspect():
    amount = noisy(1.0, 6)
    columns = {"amount": amount.mask((BASE.y == 1) & (RANDOM < 0.06)), "total": 100 * amount}
    assert shapes(columns, near_copy_correlation=0.9) == {"amount": "presence", "total": "kin"}
    assert shapes(columns | {"total": noisy(1.0, 7)}, near_copy_correlation=0.9) == {"amount": "presence"}


@pytest.mark.parametrize(
    ("shape", "cutoffs"),
    [
        ("far-ahead", {"strong": 0.98}),
        ("far-ahead", {"lead": 5}),
        ("far-ahead", {"max_leaders": 0}),
        ("pocket", {"rare_coverage": 0.5}),
        ("presence", {"rare_coverage": 0.5}),
        ("future-date", {"future_date_share": 0.6}),
        ("date-gap", {"lead": 500}),
        ("jump", {"jump": 0.5}),
        ("follow-up", {"follow_up_early": 0.4}),
        ("follow-up", {"follow_up_late_rate": 0, "follow_up_late": 0.15}),
    ],
)
def test_a_stricter_cutoff_clears_its_shape(shape, cutoffs):
    assert shape in shapes(SHAPES[shape]).values()
    assert shape not in shapes(SHAPES[shape], **cutoffs).values()


def test_a_changed_cutoff_is_recorded_and_shown_and_an_unknown_one_refused():
    result = run(BASE, TIMED, rules={"leakage.suspect": {"strong": 0.9, "jump": 0.2}})
    (record,) = [rule for rule in result.rules if rule.id == "leakage.suspect"]
    assert (record.limits, record.defaults) == ({"strong": 0.9}, {"strong": 0.78})
    assert "(changed from 0.78)" in result.save("out", "html")[0].read_text()
    assert "Did you mean 'strong'?" in refusal(BASE, rules={"leakage.suspect": {"strnog": 0.9}})


def test_a_looser_cutoff_makes_a_shape_decisive():
    assert shapes(SHAPES["far-ahead"], decisive_auc=0.9) == {"leak": "decides"}


@pytest.mark.parametrize(
    ("cutoffs", "cause"),
    [
        ({"strong": 85}, "between 0 and 1"),
        ({"jump": -1}, "0 or more"),
        ({"max_leaders": 2.5}, "whole number"),
        ({"follow_up_early": 0.8}, "above follow_up_late"),
    ],
)
def test_an_impossible_cutoff_is_refused_before_any_data_is_read(cutoffs, cause):
    assert cause in refusal("absent.csv", rules={"leakage.suspect": cutoffs})


def test_the_manual_gives_every_cutoff_with_its_default():
    rows = re.findall(r"^\| `(\w+)` \| ([\d.]+) \|", (ROOT / "docs/leakage.md").read_text(), re.MULTILINE)
    assert {name: float(value) for name, value in rows} == asdict(ScreenCutoffs())


def test_a_name_earns_a_note_a_glob_does_not_and_a_decisive_feature_still_warns():
    def judged(shape, **sections):
        return status(run(BASE.assign(**SHAPES[shape]), TIMED, **sections), "leakage.suspect", "leak")

    assert judged("far-ahead", timing={"known_before": ["*", "leak"]}) == "note"
    assert judged("far-ahead", timing={"known_before": ["*", "lea*"]}) == "warn"
    assert judged("decides", timing={"known_before": ["*", "leak"]}) == "warn"
    assert judged("decides", model={"excludes": ["leak"]}) == "note"


@pytest.mark.parametrize(("rows", "columns"), [(100, 4000), (1000, 5000)])
def test_noise_raises_no_suspect(rows, columns):
    random = np.random.default_rng(0)
    result = audit.evaluate(random.random(rows) < 0.3, features=random.normal(size=(rows, columns)))
    assert (len(result.features), status(result, "leakage.suspect")) == (columns, "pass")


def test_the_public_sets(public_data):
    screened = screen_public_sets(public_data / "leakage")
    found, by_name = totals(screened), {dataset.name: dataset for dataset in screened}
    assert found["leaky sets with a leak named"][0] >= 11 and by_name["bank_full"].hits == ["duration"]
    assert found["leaking columns named"] >= (39, 78)
    assert found["clean sets with a warning"][0] <= 2
    assert found["legitimate columns with a warning"][0] <= 0.01 * found["legitimate columns with a warning"][1]
    assert "registered" in by_name["bikeshare"].hits
    assert (
        sum(bool(dataset.false_alarms) for dataset in screened if dataset.task != "binary" and not dataset.leaks) <= 1
    )
