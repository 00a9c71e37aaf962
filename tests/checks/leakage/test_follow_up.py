"""Follow-up times of moderate strength, and the honest columns that resemble them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tests.helpers import finding, run

ROWS = 3000


def shapes(columns, y, **cutoffs):
    """Screen columns beside an honest feature that is about as strong, so that none is far ahead."""
    rival = 1.3 * y + np.random.default_rng(9).normal(size=len(y))
    table = pd.DataFrame({**columns, "rival": rival, "y": y.astype(int)})
    result = run(table, model=False, rules={"leakage.suspect": cutoffs})
    return {feature.name: feature.suspicion.shape for feature in result.features if feature.suspicion}


def study(mean_life=8, observed=(2, 6), dropout=0.02, rows=ROWS):
    """Return the days of follow-up, and whether the event ended them. Those who drop out leave at a random time."""
    random = np.random.default_rng(0)
    life, end = random.exponential(mean_life, rows), random.uniform(*observed, rows)
    end = np.where(random.random(rows) < dropout, end * random.random(rows), end)
    return np.ceil(365 * np.minimum(life, end)), life < end


def early_relapse(rows=ROWS):
    """Most events come soon, and people joined up to the last day, so the non-events have no floor."""
    random = np.random.default_rng(0)
    life = np.where(random.random(rows) < 0.45, random.exponential(150, rows), np.inf)
    end = random.uniform(0, 2500, rows)
    return np.ceil(np.minimum(life, end)), life < end


@pytest.mark.parametrize("mean_life", [40, 8, 3], ids=["rare event", "balanced", "common event"])
@pytest.mark.parametrize("unit", [1, 365])
def test_a_censored_time_needs_no_name(mean_life, unit):
    days, event = study(mean_life, dropout=0.04)
    assert shapes({"x": days / unit}, event) == shapes({"x": days / unit}, ~event) == {"x": "censored"}


def test_the_finding_says_which_class_ends_early():
    days, event = study(dropout=0.04)
    table = pd.DataFrame({"x": days, "rival": event + np.random.default_rng(9).normal(size=ROWS)})
    result = run(table.assign(y=np.where(event, "died", "alive")), {"positive": "alive"}, model=False)
    assert "of the “died” rows" in finding(result, "leakage.suspect", "x").message


@pytest.mark.parametrize("rows", [150, ROWS])
def test_two_follow_up_times_do_not_hide_each_other(rows):
    days, event = early_relapse(rows)
    other = days * np.random.default_rng(1).uniform(0.5, 1, rows)
    found = shapes({"a": days, "b": other}, event, near_copy_correlation=1)
    assert found == {"a": "censored", "b": "censored"}


def test_a_name_lets_a_weaker_floor_count_and_never_flags_alone():
    days, event = study(mean_life=4, observed=(1, 6), dropout=0.1)
    assert shapes({"survtime": days}, event) == {"survtime": "censored"}
    assert shapes({"x": days}, event) == {}
    assert shapes({"survtime": np.random.default_rng(1).permutation(days)}, event) == {}


@pytest.mark.parametrize("name", ["tenure", "months_as_customer"])
@pytest.mark.parametrize(
    "risk",
    [
        lambda months: expit(0.5 - 0.05 * months),
        lambda months: expit(2 - np.log(months + 1)),
        lambda months: np.where(months <= 12, 0.5, 0.12),
        lambda months: expit(0.06 * months - 3.5),
    ],
    ids=["falling", "falling fast at first", "first year", "rising"],
)
def test_tenure_is_not_suspected(name, risk):
    random = np.random.default_rng(0)
    months = random.integers(1, 73, ROWS)
    assert shapes({name: months}, random.random(ROWS) < risk(months)) == {}


@pytest.mark.parametrize("name", ["service", "years_of_service"])
def test_seniority_is_not_suspected_though_promotion_has_a_floor(name):
    random = np.random.default_rng(0)
    years = random.integers(0, 40, ROWS)
    assert shapes({name: years}, random.random(ROWS) < np.where(years < 10, 0.03, 0.7)) == {}


def test_totals_that_rise_together_are_not_suspected():
    games, is_junior = study(dropout=0.04)
    rates = np.random.default_rng(1).uniform(0.7, 1.3, (4, ROWS))
    assert shapes(dict(zip(["hits", "runs", "walks", "catches"], games * rates, strict=True)), is_junior) == {}


@pytest.mark.parametrize(
    "reshape",
    [lambda days: days + 2000, lambda days: days - 500, lambda days: days / 2500, lambda days: np.exp(days / 300)],
    ids=["clear of zero", "negative", "a share", "a long tail"],
)
def test_what_cannot_be_a_duration_is_not_suspected(reshape):
    days, event = study(dropout=0.04)
    assert shapes({"x": reshape(days)}, event) == {}


@pytest.mark.parametrize(
    "cutoffs",
    [
        {"censored_start": 0.01},
        {"censored_end": 1.1},
        {"censored_floor": 0},
        {"censored_coverage": 0.9},
        {"censored_surplus": 0.9},
    ],
    ids=str,
)
def test_a_stricter_cutoff_clears_a_censored_time(cutoffs):
    days, event = study(dropout=0.04)
    assert shapes({"x": days}, event, **cutoffs) == {}
