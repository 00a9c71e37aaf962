import csv

import numpy as np
import pandas as pd
import pytest

import audit
from benchmarks.leakage import screen_public_sets, totals
from tests.helpers import dated, finding, problems, refusal, run, sound, status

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


def test_a_random_split_fails_only_where_the_outcome_shifts_over_time():
    table = dated().assign(split=np.where(RANDOM < 0.7, "train", "test"))
    found = finding(run(table, TIMED), "leakage.split-order")
    assert (found.status, found.evidence["rows"]) == (
        "warn",
        ((table.split == "test") & (table.t < table.t[table.split == "train"].max())).sum(),
    )
    assert status(run(table.query("y == 1 or index < 2000 or a > 1"), TIMED), "leakage.split-order") == "fail"
    assert (
        "settled only after" in finding(run(dated(), TIMED, timing={"horizon": "30d"}), "leakage.split-order").message
    )
    for until, expected in (("2024-12-31", "pass"), ("2025-01-01", "warn")):
        assert (
            status(run(dated().drop(columns="split"), {"time": "t"}, {"trained_until": until}), "leakage.split-order")
            == expected
        )


def test_unsettled_rows_are_left_out_whatever_their_label():
    table = dated()
    result = run(table, TIMED, timing={"horizon": "2mo", "as_of": "2025-12-31"})
    assert result.rows.left_out["immature_label"] == (table.t + pd.DateOffset(months=2) > "2025-12-31").sum()
    result = run(
        table.assign(due=table.t.dt.normalize()), TIMED, timing={"horizon": {"column": "due"}, "as_of": "2025-12-01"}
    )
    assert result.rows.left_out["immature_label"] == (table.t >= "2025-12-02").sum()


def test_copies_fail_and_ids_that_restart_or_chance_twins_do_not():
    train, test = sound(seed=1).assign(id=range(4000)), sound(seed=2).assign(id=range(4000))
    copied = pd.concat([train[:3], test[3:]])
    found = finding(run({"train": train, "test": copied}, {"id": "id"}), "leakage.overlap")
    assert (found.status, found.evidence["rows"]) == ("fail", 3)
    assert status(run({"train": train, "test": test}, {"id": "id"}), "leakage.overlap") == "pass"
    assert (
        status(
            run({"train": train.round({"a": 0, "b": 0}), "test": test.round({"a": 0, "b": 0})}, {"id": "id"}),
            "leakage.overlap",
        )
        == "pass"
    )
    twins = run({"train": train, "test": pd.concat([train[:400], test[400:]])}, {"ignore": "id"})
    assert [each.rows for each in twins.leakage.overlap["rows"].slices] == [3600, 400]
    assert problems(twins) == {("leakage.overlap", "rows"): "warn"}


def test_entities_shared_between_folds():
    table = sound().assign(who=np.arange(4000) // 4)
    assert status(run(table.assign(f=table.who % 5), {"fold": "f", "entity": "who"}), "leakage.overlap") == "pass"
    assert (
        finding(
            run(table.assign(f=table.index % 5), {"fold": "f", "entity": "who"}), "leakage.overlap", "entities"
        ).evidence["rows"]
        == 4000
    )


def days(values):
    return pd.to_timedelta(np.round(values), "D")


BASE = dated()
OPENED = pd.Timestamp("2015-01-01") + days(RANDOM * 3000)
SHAPES = {
    "decides": {"leak": BASE.y + RANDOM / 2},
    "far-ahead": {"leak": 3 * BASE.y + np.random.default_rng(4).standard_t(3, 4000)},
    "pocket": {"leak": np.where((BASE.y == 1) & (RANDOM < 0.3), "refunded", "open")},
    "presence": {"leak": np.where((BASE.y == 1) & (RANDOM < 0.3), RANDOM, np.nan)},
    "future-date": {"leak": (BASE.t + days(RANDOM * 60 - 30)).dt.strftime("%d %b %Y")},
    "date-gap": {"opened": OPENED, "leak": OPENED + days(10 + 30 * BASE.y + 10 * RANDOM[::-1])},
    "jump": {"leak": (BASE.split == "train") * 2 * BASE.y + np.random.default_rng(4).standard_t(3, 4000)},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_suspected_with_no_model(shape):
    result = run(BASE.drop(columns="p").assign(**SHAPES[shape]), TIMED, model=False)
    assert problems(result) == {("leakage.suspect", "leak"): "warn"}
    assert finding(result, "leakage.suspect", "leak").evidence["shape"] == shape


def test_a_name_earns_a_note_a_glob_does_not_and_a_decisive_feature_still_warns():
    def judged(shape, **sections):
        return status(run(BASE.assign(**SHAPES[shape]), TIMED, **sections), "leakage.suspect", "leak")

    assert judged("far-ahead", timing={"known_before": ["*", "leak"]}) == "note"
    assert judged("far-ahead", timing={"known_before": ["*", "lea*"]}) == "warn"
    assert judged("decides", timing={"known_before": ["*", "leak"]}) == "warn"
    assert judged("decides", model={"excludes": ["leak"]}) == "note"


@pytest.mark.parametrize(("rows", "columns"), [(100, 4000), (1000, 5000)])
def test_noise_raises_no_suspect(rows, columns):
    random = np.random.default_rng(0)
    result = audit.evaluate(random.random(rows) < 0.3, features=random.normal(size=(rows, columns)))
    assert (len(result.features), status(result, "leakage.suspect")) == (columns, "pass")


def test_the_public_sets(public_data):
    screened = screen_public_sets(public_data / "leakage")
    found, by_name = totals(screened), {each.name: each for each in screened}
    assert found["leaky sets with a leak named"][0] >= 11 and by_name["bank_full"].hits == ["duration"]
    assert found["leaking columns named"] >= (39, 78)
    assert found["clean sets with a warning"][0] <= 2
    assert found["legitimate columns with a warning"][0] <= 0.01 * found["legitimate columns with a warning"][1]
    assert "registered" in by_name["bikeshare"].hits
    assert sum(bool(each.false_alarms) for each in screened if each.task != "binary" and not each.leaks) <= 1


def test_what_cannot_be_told_earns_no_pass():
    assert status(run(dated().assign(t="2025-01-01"), TIMED), "leakage.split-order") == "warn"
    undated = dated().assign(t=lambda rows: rows.t.where(rows.index < 2010))
    assert finding(run(undated, TIMED), "leakage.split-order").evidence["undecided"] == 1990
    late = run(dated().drop(columns="split"), {"time": "t", "held_out": False}, {"trained_until": "2026-06-01"})
    assert status(late, "leakage.held-out") == "warn"
    assert "one value" in refusal(sound().assign(f=1), {"fold": "f"})
    assert "both the target and the prediction" in refusal(sound(), model={"score": "y"})


def test_a_labelled_row_with_no_time_of_settling_is_a_gap_and_not_immature():
    result = run(
        dated().assign(due=lambda rows: rows.t.where(rows.y == 1)), TIMED, timing={"horizon": {"column": "due"}}
    )
    assert (status(result, "data.left-out"), "immature_label" in result.rows.left_out) == ("fail", False)


def test_ignoring_a_column_hides_no_leak_that_the_spec_points_at():
    table, dataset = sound().assign(call_minutes=RANDOM), {"ignore": "call_*"}
    late = {"known_after": ["call_minutes"]}
    assert (
        status(run(table, dataset, {"features": ["a", "call_*"]}, late), "leakage.known-after", "call_minutes")
        == "fail"
    )
    assert status(run(table, dataset, {}, late), "leakage.known-after", "call_minutes") == "note"
    assert finding(run(table, dataset, {"features": "*"}), "leakage.ignored").evidence == {"columns": ["call_minutes"]}
