"""Whole audits: from training to test."""

import numpy as np

from tests.helpers import (
    VALUE,
    dated,
    quantity,
    run,
    status,
)


def test_a_close_fit_whose_small_error_doubles_has_no_gap_from_training():
    table = quantity(4000).assign(split=dated().split)
    table["p"] = table.y + (table.p - table.y) * np.where(table.split == "train", 0.1, 0.2)
    assert status(run(table, {"split": "split"}, VALUE), "stability.train-gap") == "pass"
