"""Whole audits: what class weights do to the scores."""

import numpy as np
import pytest
from scipy.special import expit, logit

from tests.helpers import (
    run,
    sound,
)


def test_class_weights_show_their_shift_and_equivalent_threshold():
    table = sound(20_000).assign(p=lambda rows: expit(logit(rows.p) + np.log(4)))
    result = run(table, model={"class_weight": {1: 4}, "threshold": 0.5})
    losses = -np.log(table.p.where(table.y == 1, 1 - table.p))
    assert result.model.class_weighting.weighted_log_loss == pytest.approx(np.average(losses, weights=1 + 3 * table.y))
    assert result.model.class_weighting.equivalent_threshold == pytest.approx(0.2)
    assert result.calibration.odds_factor.low < 4 < result.calibration.odds_factor.high
