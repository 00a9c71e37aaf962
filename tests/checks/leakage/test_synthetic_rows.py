import numpy as np
import pytest

from tests.checks.leakage.tables import measured, oversampled
from tests.helpers import finding, run, saved, status

RULE, KEYS = "leakage.synthetic-rows", {"split": "split", "id": "id"}


def is_evaluated_and_synthetic(table):
    return (table.id < 0) & (table.split == "test")


@pytest.mark.parametrize("decimals", [15, 4])
def test_rows_interpolated_before_the_split(decimals):
    table = oversampled(measured())
    found = finding(run(saved(table.round(decimals)), KEYS, False), RULE)
    assert found.status == "fail"
    assert 0.9 < found.evidence["rows"] / is_evaluated_and_synthetic(table).sum() <= 1


def test_oversampling_the_training_rows_passes():
    table = oversampled(measured().query("split == 'train'"))
    table = table.assign(split="train").merge(measured().query("split == 'test'").assign(id=lambda t: t.index), "outer")
    assert status(run(table, KEYS, False), RULE) == "pass"


def test_a_quantity_that_was_interpolated_too():
    table = oversampled(measured()).assign(y=lambda t: 3 * t.a + t.e).drop(columns="e")
    assert status(run(table, KEYS | {"task": "regression"}, False), RULE) == "fail"


def test_features_that_are_functions_of_one_column_pass():
    table = measured().assign(id=lambda t: t.index)
    assert (
        status(run(table.assign(b=2 * table.a, c=table.a / 7 + 1, d=-table.a, e=table.a / 3), KEYS, False), RULE)
        == "pass"
    )


def test_rows_on_a_grid_pass():
    table = measured(6000).assign(id=lambda t: t.index)
    table[list("abcde")] = np.random.default_rng(0).choice([0.137, 1.291, 2.718, 3.905], (6000, 5))
    assert status(run(table, KEYS, False), RULE) == "pass"


def test_with_too_few_features_nothing_is_claimed():
    assert status(run(oversampled(measured()).drop(columns=["d", "e"]), KEYS, False), RULE) == "unchecked"


def test_counts_that_were_cut_to_whole_numbers_and_then_scaled():
    table = oversampled(measured())
    table[["d", "e"]] = np.floor(table[["d", "e"]]) / 7.3
    assert status(run(table, KEYS, False), RULE) == "fail"
