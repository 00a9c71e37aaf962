"""Whole audits: what declarations, timestamps and histories say of each feature."""

import csv

import numpy as np
import pandas as pd
import pytest

from tests.helpers import (
    dated,
    finding,
    refusal,
    run,
    sound,
    status,
)

TIMED = {"time": "t", "split": "split"}
RANDOM = np.random.default_rng(3).random(4000)


def stamped(decided, known, **read):
    table = sound(len(decided)).assign(t=decided, at=known, y=[1] * len(decided))
    return finding(run(table, {"time": "t", "read": read}, timing={"known_at": {"a": "at"}}), "leakage.timestamp", "a")


@pytest.mark.parametrize(
    ("decided", "known", "read", "expected"),
    [
        ("2025-03-01 10:00", "2025-03-01 10:00", {}, "pass"),
        ("2025-03-01 10:00", "2025-03-01 10:00:00.001", {}, "fail"),
        ("2025-03-01T10:00Z", "2025-03-01T11:00+01:00", {}, "pass"),
        ("2025-03-01T10:00Z", "2025-03-01T09:00-02:00", {}, "fail"),
        ("2025-07-01T10:00Z", "2025-07-01 10:30", {"timezone": "Europe/Lisbon"}, "pass"),
        ("2025-03-01T10:00Z", "2025-03-01 10:30", {"timezone": "Europe/Lisbon"}, "fail"),
        ("2025-03-01", "2025-03-01 00:01", {}, "warn"),
        ("2025-03-01 23:00", "2025-03-01", {}, "warn"),
        ("2025-03-01", "2025-02-28", {}, "pass"),
        ("2025-03-01", "2025-03-02", {}, "fail"),
        ("2025-03-01 10:00", None, {}, "warn"),
    ],
)
def test_timestamps(decided, known, read, expected):
    assert stamped([decided], [known], **read).status == expected


def test_zoned_beside_naive_times_are_refused():
    table = dated().assign(at=lambda rows: rows.t.dt.tz_localize("UTC"))
    assert "read.timezone" in refusal(table, TIMED, timing={"known_at": {"a": "at"}})


def test_one_late_row_among_two_million_is_found_and_listed_whatever_the_owner_says():
    table = dated(2_000_000).assign(at=lambda rows: rows.t, id=lambda rows: rows.index * 3)
    table.loc[1_765_432, "at"] += pd.Timedelta("90min")
    result = run(table, {**TIMED, "id": "id"}, timing={"known_at": {"a": "at"}, "known_before": ["a", "b"]})
    found = finding(result, "leakage.timestamp", "a")
    assert (found.status, found.evidence["rows"], found.evidence["longest_seconds"]) == ("fail", 1, 5400)
    (listed,) = result.save("out", "rows")
    assert list(csv.reader(listed.open())) == [
        ["rule", "subject", "row", "id"],
        ["leakage.timestamp", "a", "1765433", "5296296"],
    ]


def test_history_agrees_with_a_lookup_of_each_row():
    random, start = np.random.default_rng(0), pd.Timestamp("2025-01-01 00:30")
    records = pd.DataFrame({"who": np.repeat(np.arange(60), 6), "a": np.arange(360.0)})
    records["valid"] = start + pd.to_timedelta(random.permutation(360) * 3, "h")
    records["loaded"] = records.valid + pd.to_timedelta(random.choice([0, 0, 300], 360), "h")
    held = records.sample(600, replace=True, random_state=0).reset_index(drop=True)
    table = sound(600).assign(who=held.who, a=held.a, t=start + pd.to_timedelta(random.integers(1100, size=600), "h"))
    history = [
        {"source": records.sample(frac=1, random_state=1), "features": ["a"], "time": "valid", "recorded": "loaded"}
    ]
    evidence = finding(
        run(table, {"time": "t", "entity": "who"}, timing={"history": history}), "leakage.history", "a"
    ).evidence
    assert evidence["rows"] == (held.loaded > table.t).sum()
    assert evidence["backfilled"] == ((held.loaded > table.t) & (held.valid <= table.t)).sum() > 0
    assert evidence["unknown"] == 0


def test_timing_statements():
    result = run(sound().assign(post_call=1.0), timing={"known_after": ["post_*"]})
    assert "assumed to use it" in finding(result, "leakage.known-after", "post_call").message
    assert run(sound(), model={"excludes": ["a"]}, timing={"known_after": ["a"]}).verdict == "pass"
    assert run(sound(), timing={"known_before": ["a", "b"], "known_after": ["*"]}).verdict == "pass"
    assert "no column matches 'c*'" in refusal(sound(), timing={"known_after": ["c*"]})
    assert "both" in refusal(sound(), timing={"known_before": ["a"], "known_after": ["a"]})
    assert status(run(sound()[["y", "p"]], timing={"known_before": []}), "leakage.undeclared") == "warn"
    assert status(run(sound()[["y", "p"]]), "leakage.undeclared") == "pass"


def test_ignoring_a_column_hides_no_leak_that_the_spec_points_at():
    table, dataset = sound().assign(call_minutes=RANDOM), {"ignore": "call_*"}
    late = {"known_after": ["call_minutes"]}
    assert (
        status(run(table, dataset, {"features": ["a", "call_*"]}, late), "leakage.known-after", "call_minutes")
        == "fail"
    )
    assert status(run(table, dataset, {}, late), "leakage.known-after", "call_minutes") == "note"
    assert finding(run(table, dataset, {"features": "*"}), "leakage.ignored").evidence == {"columns": ["call_minutes"]}
