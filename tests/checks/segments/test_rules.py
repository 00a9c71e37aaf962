import numpy as np
import pandas as pd
import pytest

from audit.core.estimate import Estimate
from audit.result.slices import Slicing
from tests.checks.parts import CHANCE, CLEAR, difference, estimate, group, own_metric
from tests.helpers import VALUE, run, status


def with_groups(audited, *groups):
    return audited.but({"segments": [Slicing(name="region", slices=list(groups))]})


def differing(name, metric, own, gap, rows=100, **others):
    return group(name, rows, metrics={metric: estimate(own), **others}, gaps={metric: gap})


@pytest.mark.parametrize(
    ("gap", "expected"),
    [(difference(-0.11, p=CLEAR), "warn"), (difference(-0.09), "pass"), (difference(-0.3, p=CHANCE), "pass")],
)
def test_a_gap_in_recall(binary, gap, expected):
    assert with_groups(binary, differing("north", "recall", 0.5, gap)).status("segments.gap") == expected


def test_two_groups_have_one_gap_and_a_users_metric_adds_none(binary):
    groups = [
        differing("south", "recall", 0.7, difference(0.2), rows=900),
        differing("north", "recall", 0.5, difference(-0.2)),
        differing("west", "profit", 1, difference(-50)),
    ]
    found = with_groups(binary.but({"extra_metrics": [own_metric("profit")]}), *groups).finding("segments.gap")
    assert found.message == "region “north” (100 rows) differs from the rest: recall 50.0% against 70.0%."


@pytest.mark.parametrize(
    ("mae", "r2", "expected"), [(1.51, 0.69, "warn"), (1.49, 0.69, "pass"), (1.51, 0.71, "pass"), (1.49, None, "pass")]
)
def test_a_gap_in_error_must_come_with_one_in_unexplained_variance(regression, mae, r2, expected):
    north = differing("north", "mae", mae, difference(mae - 1), r2=Estimate(value=r2))
    assert with_groups(regression.but({"metrics.r2.value": 0.8}), north).status("segments.gap") == expected


def test_a_large_error_in_a_group_whose_target_never_varies_is_no_pass():
    random, capped = np.random.default_rng(0), np.arange(2000) < 200
    y = np.where(capped, 20, 20 + random.normal(size=2000))
    table = pd.DataFrame({"g": capped, "y": y, "p": y + random.normal(size=2000) * np.where(capped, 5, 0.5)})
    assert status(run(table, {"segments": "g"}, VALUE), "segments.gap", "g=true") == "warn"


@pytest.mark.parametrize(
    ("metric", "trivial", "gain", "expected"),
    [
        ("roc_auc", 0.5, difference(0.051, 0.0001), "pass"),
        ("roc_auc", 0.5, difference(0.049, 0.0001), "warn"),
        ("roc_auc", 0.5, difference(-0.01, 0.2), "note"),
        ("roc_auc", 0.5, difference(-0.2, reliable=False), "note"),
        ("roc_auc", 0.5, difference(0, 0, reliable=False), "warn"),
        ("balanced_accuracy", 0.5, difference(0.021, 0.0001), "pass"),
        ("balanced_accuracy", 0.5, difference(0.019, 0.0001), "warn"),
        ("regret(rate=2)", 100, difference(-1.9), "note"),
        ("regret(rate=2)", 100, difference(-2.1), "warn"),
    ],
)
def test_the_gain_over_a_groups_own_trivial_rule(binary, metric, trivial, gain, expected):
    north = group("north", classes=[50, 50], gain=gain, gain_metric=metric, trivial=trivial)
    audited = with_groups(binary.but({"extra_metrics": [own_metric("regret(rate=2)", better=-1)]}), north)
    assert audited.status("segments.trivial") == expected
