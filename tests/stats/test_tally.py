"""Tallies are sums by key, and adding those of partitions gives that of the whole."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pytest

from audit.stats.tally import Span, Tally, add
from tests.stats.samples import by_score, scored_rows


def tally_of(y, score, weight, grid=None):
    return Tally.of(score, {"negative": weight * (1 - y), "positive": weight * y}, grid)


def test_a_tally_sums_by_key():
    rows = scored_rows(weighted=True)
    keys, ranks = by_score(*rows)
    tally = tally_of(*rows)
    np.testing.assert_array_equal(tally.keys, keys)
    np.testing.assert_allclose(tally.ranks, ranks)
    np.testing.assert_allclose(tally.weight, ranks.sum(0))


@pytest.mark.parametrize("cuts", [[], [150], [0, 3, 4, 200], list(range(5, 300, 5))])
@pytest.mark.parametrize("grid", [None, np.arange(10) / 10])
def test_partitions_add_up_to_the_whole(cuts, grid):
    y, score, weight = scored_rows(weighted=True)
    parts = [tally_of(y[rows], score[rows], weight[rows], grid) for rows in np.split(np.arange(len(y)), cuts)]
    snapped = score if grid is None else np.array([max(point for point in grid if point <= value) for value in score])
    keys, ranks = by_score(y, snapped, weight)
    for whole in (reduce(add, parts), reduce(add, parts[::-1])):
        np.testing.assert_array_equal(whole.keys, keys)
        np.testing.assert_allclose(whole.ranks, ranks)


def test_only_a_tally_that_outgrows_its_grid_is_merged():
    grid = np.array([0.0, 1, 2])
    small = Tally.of(np.array([0.5, 1.5, 2]), {"weight": np.ones(3)}, grid)
    assert small.keys.tolist() == [0.5, 1.5, 2]
    large = small + Tally.of(np.array([0.7]), {"weight": np.ones(1)}, grid)
    assert (large.keys.tolist(), large.weight.tolist()) == ([0, 1, 2], [2, 1, 1])
    assert (large["moved"] > 0).tolist() == [True, True, False]


def test_a_column_that_one_side_lacks_counts_as_zero():
    both = Tally(np.array([1]), {"a": np.array([2.0])}) + Tally(np.array([0]), {"b": np.array([3.0])})
    assert (both["a"].tolist(), both["b"].tolist()) == ([0, 2], [3, 0])


def test_quantiles_agree_with_numpy():
    y, score, weight = scored_rows(weighted=True)
    shares = np.array([0, 0.1, 0.5, 0.99, 1])
    expected = np.quantile(score, shares, weights=weight, method="inverted_cdf")
    np.testing.assert_array_equal(tally_of(y, score, weight).quantiles(shares), expected)


def test_a_span_ignores_missing_values():
    empty = Span.of(np.array([np.nan]))
    assert not empty
    assert empty + Span.of(np.array([3, np.nan, -1])) + Span.of(np.array([7.0])) == Span(-1, 7)


@dataclass(frozen=True)
class Aggregate:
    rows: int
    span: Span
    by_group: dict[str, Counter[str]]
    examples: list[int]
    optional: float | None


def test_add_merges_nested_aggregates_and_changes_neither():
    def first():
        return Aggregate(1, Span(0, 1), {"a": Counter(x=1), "b": Counter(x=2)}, [1], None)

    def second():
        return Aggregate(2, Span(5, 6), {"b": Counter(x=3, y=0), "c": Counter(z=4)}, [2], 0.5)

    one, other = first(), second()
    merged = add(one, other)
    groups = {"a": Counter(x=1), "b": Counter(x=5, y=0), "c": Counter(z=4)}
    assert merged == Aggregate(3, Span(0, 6), groups, [1, 2], 0.5)
    assert type(merged.by_group["b"]) is Counter
    assert (one, other) == (first(), second())


def test_add_sums_arrays_and_takes_none_for_nothing():
    assert add(np.array([1, 2]), np.array([10, 20])).tolist() == [11, 22]
    assert (add(None, 0), add(0, None), add(None, None)) == (0, 0, None)
