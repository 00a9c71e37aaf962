"""The shapes in the data that make a feature a suspect."""

import numpy as np
import pandas as pd
import pytest

import audit
from benchmarks.leakage import screen_public_sets, totals
from tests.helpers import (
    dated,
    finding,
    problems,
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
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_suspected_with_no_model(shape):
    result = run(BASE.drop(columns="p").assign(**SHAPES[shape]), TIMED, model=False)
    assert problems(result) == {("leakage.suspect", "leak"): "warn"}
    assert finding(result, "leakage.suspect", "leak").evidence["shape"] == shape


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
