"""A report names no identifier, and gives no figure from a handful of rows."""

import re

import numpy as np
import pytest

from tests.helpers import VALUE, dated, finding, quantity, run, sound, status

WHO = np.random.default_rng(0).integers(0, 100, 3000)
IDENTIFIERS = {
    "contact": lambda who: f"person{who}@example.com",
    "token": lambda who: f"{(who + 1) * 2654435761**2:032x}",
    "reached_on": lambda who: f"+351 912 345 {who:03}",
    "ref": lambda who: f"CX-{who + 7000}",
    "customerName": lambda who: f"Zed {chr(97 + who // 10)}{chr(97 + who % 10)}ott",
    "visitor_id": lambda who: f"v{who}x",
    "sender": lambda who: f"person{who}@example.com" if who == 0 else f"desk {who}",
    "account_no": lambda who: 770_000 + 13 * who,
    "serial": lambda who: 4_400_770_000 + 13 * who,
}


def written(result):
    return " ".join(path.read_text() for path in result.save("out", "html,json,md,junit"))


def names_any(text, values):
    spellings = [*map(str, values), *(f"{value:,}" for value in values if isinstance(value, int))]
    return re.search(rf"(?<![\w.])({'|'.join(map(re.escape, spellings))})(?!\d)", text)


@pytest.mark.parametrize("column", IDENTIFIERS)
@pytest.mark.parametrize("role", [None, "segments", "fold"])
def test_a_column_like_an_identifier_has_no_value_named(column, role):
    values = list(map(IDENTIFIERS[column], range(100)))
    table = sound(3000).assign(**{column: np.array(values)[WHO]}, y=(WHO < 20).astype(int))
    result = run(table, {role: column} if role else {})
    assert role == "fold" or result.features[-1].suspicion.rows  # it is pictured
    assert not names_any(written(result), values)


def test_nor_has_an_entity_or_a_feature_with_many_small_values():
    values = [f"Zed {chr(97 + who // 10)}{chr(97 + who % 10)}ott" for who in range(100)]
    table = sound(3000).assign(g=np.array(values)[WHO], y=(WHO < 20).astype(int))
    assert not names_any(written(run(table)), values)
    result = run(table, {"entity": "g", "segments": "g"})
    assert not names_any(written(result), values)
    assert result.segments[0].slices[0].rows == table.g.value_counts().max()


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("store", str),
        ("device", lambda who: ["iPhone", "Android", "iPad", "Mac", "Windows", "Linux"][who % 6]),
        ("product_name", lambda who: f"Cover {who % 30}"),
        ("period", lambda who: f"FY{2000 + who // 4}-{who % 4}"),
        ("customer_type", lambda who: f"type {who % 8}"),
        ("email", lambda who: ["no", "yes"][who % 2]),
        ("vintage", lambda who: f"{1950 + who // 2}-01-31"),
        ("month", lambda who: f"{2000 + who // 2}01"),
        ("band", lambda who: f"{who % 9}0000-{who % 9}9999"),
    ],
)
def test_ordinary_groups_keep_their_names(column, value):
    table = sound(3000).assign(**{column: list(map(value, WHO))})
    assert {group.name for group in run(table, {"segments": column}).segments[0].slices} == set(table[column])


def test_the_spec_can_say_that_an_identifier_may_be_named():
    table = sound(3000).assign(store_id=WHO.astype(str))
    result = run(table, {"segments": "store_id", "public": "store_id"})
    assert {group.name for group in result.segments[0].slices} == set(table.store_id)


def test_no_slice_of_under_ten_rows_has_a_figure():
    table = quantity().assign(t=dated(3000).t, g=["a"] * 2999 + ["lone"], split=["train"] + ["test"] * 2999)
    table = table.assign(known=table.t)
    table.loc[2999, ["t", "known"]] = np.datetime64("2026-01-05"), np.datetime64("2026-01-06")
    table.loc[[0, 2999], ["y", "p"]] = 77.125, 11.0
    dataset = {"segments": "g", "time": "t", "split": "split"}
    result = run(table, dataset, VALUE, {"known_at": {"a": "known"}})
    small = [
        result.segments[0].slices[-1], result.periods.slices[-1], result.timeline.slices[-1],
        result.splits.slices[0], result.training, result.features[0].timestamps.slices[1],
    ]  # fmt: skip
    assert [(part.rows, part.outcome.value, part.gain) for part in small] == [(1, None, None)] * 6
    assert result.segments[0].slices[0].gaps == {}  # a gap from the rest would give the lone row away
    assert not names_any(written(result), ["77.125", "66.125"])
    assert (status(result, "leakage.timestamp", "a"), status(result, "segments.gap")) == ("fail", "unchecked")


def test_a_gap_between_two_groups_is_told_once_beside_a_small_third():
    table = sound().assign(g=["lone"] + ["few"] * 999 + ["most"] * 3000)
    result = run(table.assign(p=table.p.where(table.g != "few", table.p / 4)), {"segments": "g"}, {"threshold": 0.3})
    assert finding(result, "segments.gap", "g=few").status == "warn"
    assert sum(found.rule == "segments.gap" for found in result.findings) == 1
