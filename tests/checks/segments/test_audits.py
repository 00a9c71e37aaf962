"""Whole audits: how groups are named, measured and compared."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import (
    VALUE,
    finding,
    quantity,
    run,
    sound,
    status,
)


def test_a_selection_rate_that_only_follows_the_base_rate_is_a_note():
    random, group = np.random.default_rng(0), np.arange(9000) % 3 == 0
    y = random.random(9000) < np.where(group, 0.5, 0.2)
    table = pd.DataFrame({"g": group, "y": y, "d": y ^ (random.random(9000) < 0.1)})
    found = finding(run(table, {"segments": "g"}, {"score": None, "predicted": "d"}), "segments.gap", "g=true")
    assert (found.status, list(found.evidence["gaps"])) == ("note", ["flagged"])
    assert f"is {y[group].mean():.1%} against {y[~group].mean():.1%}" in found.message


def test_a_small_group_that_the_model_fails_is_no_pass():
    table = quantity().assign(g=lambda t: t.index < 15, p=lambda t: t.p.where(t.index >= 15, 40 - t.p))
    assert status(run(table, {"segments": "g"}, VALUE), "segments.trivial") == "note"


def test_an_interval_that_says_nothing_is_left_out():
    table = quantity().assign(g=lambda t: t.index < 10, y=lambda t: t.y.where(t.index >= 9, 20 + t.a / 1000))
    result = run(table, {"segments": "g"}, VALUE)
    estimate = next(part.metrics["r2"] for part in result.segments[0].slices if part.name == "true")
    assert estimate.value is not None and (estimate.low, estimate.high) == (None, None)


def test_a_threshold_that_fails_the_whole_is_not_told_again_for_each_group():
    decision = {"costs": {"false_positive": 1, "false_negative": 20}}
    result = run(sound().assign(g=lambda t: t.index % 3), {"segments": "g"}, {"threshold": 0.3}, decision=decision)
    assert (status(result, "baseline.trivial"), status(result, "segments.trivial")) == ("fail", "pass")


def unevenly_sampled():
    """Three groups with their own base rates, of which the last counts for far more than its rows."""
    random, group = np.random.default_rng(0), np.arange(9000) % 3
    y = random.random(9000) < np.array([0.7, 0.3, 0.15])[group]
    weight = np.where(group == 2, 20.0, 1.0)
    return pd.DataFrame({"g": group, "y": y, "d": y ^ (random.random(9000) < 0.02), "w": weight})


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_base_rates_beside_a_selection_rate_are_weighted_as_it_is(prevalence):
    table = unevenly_sampled()
    result = run(
        table, {"segments": "g", "weight": "w"}, {"score": None, "predicted": "d"}, decision={"prevalence": prevalence}
    )
    if prevalence:
        sampled = np.average(table.y, weights=table.w)
        table["w"] *= np.where(table.y, prevalence / sampled, (1 - prevalence) / (1 - sampled))
    own, rest = (np.average(rows.y, weights=rows.w) for rows in (table.query("g == 0"), table.query("g != 0")))
    found = finding(result, "segments.gap", "g=0")
    assert f"is {own:.1%} against {rest:.1%}" in found.message
    assert found.status == "note"


def test_a_shift_gives_the_weighted_share_of_the_other_slices():
    table = unevenly_sampled()
    shift = run(table, {"segments": "g", "weight": "w"}, {"score": None, "predicted": "d"}).segments[0].shift
    others = table[table.g != int(shift.slice)].pipe(lambda rows: np.average(rows.y, weights=rows.w))
    assert shift.rest == pytest.approx(others)


@pytest.mark.parametrize(
    ("later", "name", "holds"),
    [
        (9, "of 9.00 or more", lambda y: y >= 9),
        (4, "from 4.00 to under 5.00", lambda y: y == 4),
        (0, "of 0", lambda y: y == 0),
    ],
)
def test_a_range_of_the_target_is_named_for_the_values_that_it_holds(later, name, holds):
    y = np.r_[np.arange(9000) % 10, np.full(100, later), np.arange(100) % 10]
    table = pd.DataFrame({"g": np.arange(9200) >= 9000, "y": y, "p": y + np.sin(np.arange(9200))})
    shift = run(table, {"segments": "g", "task": "regression"}, VALUE).segments[0].shift
    assert (shift.outcome, shift.share) == (name, pytest.approx(holds(table.y[table.g]).mean()))


def test_spellings_of_a_segment_are_one_group_named_by_the_commonest():
    spellings = ["São Paulo"] * 5 + ["SÃO PAULO", "são  paulo ", "Sa\u0303o Paulo", "Rio", "Rio"]
    table = sound().assign(g=np.resize(spellings, 4000))
    table.loc[:11, "g"] = ["Lima"] * 7 + ["LIMA"] * 5  # each too rare to name, but not together
    clean = table.assign(g=np.r_[["Lima"] * 12, np.resize(["São Paulo"] * 8 + ["Rio"] * 2, 4000)[12:]])
    assert run(table, {"segments": "g"}).segments == run(clean, {"segments": "g"}).segments


def test_values_with_a_handful_of_rows_make_one_slice_that_says_so():
    groups = ["large"] * 3900 + [f"small {letter}" for letter in "abcdefghijklmnopqrst"] * 5
    (segment,) = run(sound().assign(group=groups), {"segments": "group"}).segments
    assert [(part.rows, part.is_pool) for part in segment.slices] == [(3900, False), (100, True)]
