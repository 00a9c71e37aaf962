"""Array helpers, against values worked out directly."""

import numpy as np
import pytest

from audit.stats.arrays import bin_of, from_top, quantile_edges, ratio, roundest, splitmix64, sum_by, total, weigh


def test_anything_over_zero_is_undefined():
    np.testing.assert_array_equal(ratio([[1, 0, -3]], [[2], [0]]), [[0.5, 0, -1.5], [np.nan] * 3])


def test_sums_run_along_the_last_axis():
    values = np.array([[1, 2, 3], [0, 0, 5]])
    assert total(values).tolist() == [6, 5]
    assert from_top(values).tolist() == [[6, 5, 3, 0], [5, 5, 5, 0]]


def test_sum_by_fills_the_whole_shape():
    codes = np.array([0, 2, 2])
    assert sum_by(codes, (2, 2)).tolist() == [[1, 0], [2, 0]]
    assert sum_by(codes, (2, 2), np.array([0.5, 1, 2])).tolist() == [[0.5, 0], [3, 0]]


def test_quantile_bins_hold_equal_shares():
    values = np.random.default_rng(0).lognormal(size=100)
    edges = quantile_edges(np.r_[values, np.nan], 4)
    assert np.bincount(bin_of(edges, values)).tolist() == [25] * 4


def test_tied_edges_merge_and_no_values_give_none():
    assert quantile_edges(np.array([0.0] * 9 + [1]), 4).tolist() == [0]
    assert quantile_edges(np.array([np.nan]), 4).tolist() == []


def test_a_value_on_an_edge_falls_in_the_bin_above():
    assert bin_of(np.array([1, 2]), np.array([0.5, 1, 1.5, 2])).tolist() == [0, 1, 1, 2]


def test_splitmix64_gives_the_generators_first_outputs_for_seed_zero():
    states = np.array([step * 0x9E3779B97F4A7C15 % 2**64 for step in range(3)], np.uint64)
    assert splitmix64(states).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]


@pytest.mark.parametrize(
    ("above", "upto", "expected"),
    [
        (0.4371, 0.5219, 0.5),
        (0.5, 0.5219, 0.52),
        (0.49, 0.5, 0.5),
        (612, 745, 700),
        (-0.3, 0.2, 0),
        (-0.27, -0.11, -0.2),
    ],
)
def test_roundest_has_the_fewest_digits_within_its_range(above, upto, expected):
    (found,) = roundest(np.array([above]), np.array([upto]))
    assert repr(float(found)) == repr(float(expected))  # and so no negative zero


def test_no_weights_leave_values_as_they_are():
    values = np.array([1, 2])
    assert (weigh(values, None).tolist(), weigh(values, np.array([3, 0])).tolist()) == ([1, 2], [3, 0])
