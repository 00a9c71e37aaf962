from typing import get_args

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.stats.windows import Statistic, Windows


def by_pandas(values, statistic):
    values = pd.Series(values, dtype=float).dropna()
    if statistic in ("first", "last"):
        return values.iloc[0 if statistic == "first" else -1] if len(values) else np.nan
    if statistic == "range":
        return values.max() - values.min()
    return values.quantile(int(statistic[1:]) / 100) if statistic[0] == "p" else values.agg(statistic)


@pytest.mark.parametrize("statistic", get_args(Statistic))
@given(values=st.lists(st.integers(-50, 50) | st.just(np.nan), max_size=70), seed=st.integers(0, 99))
def test_any_window_agrees_with_pandas(statistic, values, seed):
    start, stop = np.sort(np.random.default_rng(seed).integers(len(values) + 1, size=(2, 8)), 0)
    expected = [by_pandas(values[first:last], statistic) for first, last in zip(start, stop, strict=True)]
    assert Windows(np.array(values, float)).statistic(start, stop, statistic) == pytest.approx(expected, nan_ok=True)


def test_a_small_window_stays_precise_after_large_values():
    windows = Windows(np.array([1e18, 0.1, 0.2]))
    assert windows.statistic(np.array([1]), np.array([3]), "sum") == pytest.approx([0.3], rel=1e-15)
