import numpy as np
import pandas as pd

from tests.helpers import VALUE, finding, quantity, run, sound, status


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
    estimate = next(each.metrics["r2"] for each in result.segments[0].slices if each.name == "true")
    assert estimate.value is not None and (estimate.low, estimate.high) == (None, None)


def test_a_threshold_that_fails_the_whole_is_not_told_again_for_each_group():
    decision = {"costs": {"false_positive": 1, "false_negative": 20}}
    result = run(sound().assign(g=lambda t: t.index % 3), {"segments": "g"}, {"threshold": 0.3}, decision=decision)
    assert (status(result, "baseline.trivial"), status(result, "segments.trivial")) == ("fail", "pass")
