from datetime import timedelta

import pytest

from audit.core.finding import WaiverRecord
from audit.history.changes import snapshot
from audit.result.change import Past
from audit.result.provenance import Input
from audit.spec.dataset import Labels
from tests.checks.parts import feature


@pytest.mark.parametrize(
    ("reason", "rows", "expected"),
    [
        ("not_test", 500, "pass"),
        ("missing_label", 10, "note"),
        ("missing_label", 11, "warn"),
        ("missing_score", 200, "warn"),
        ("missing_score", 201, "fail"),
        ("label_absent", 500, "warn"),
        ("other_label", 500, "note"),
    ],
)
def test_rows_left_out_of_a_thousand(binary, reason, rows, expected):
    audited = binary.but({"rows.evaluated": 1000 - rows, "rows.left_out": {reason: rows}})
    assert audited.status("data.left-out") == expected


def test_a_repeated_file_is_reported_once_however_often_it_is_read(binary):
    assert binary.status("data.repeated-file") == "pass"
    inputs = [Input(role=role, name="b.csv", sha256="", rows=0, copy_of="a.csv") for role in ("dataset", "labels")]
    found = binary.but({"provenance.inputs": inputs}).finding("data.repeated-file")
    assert (found.status, found.subject) == ("warn", "b.csv")


def labels(absent):
    return Labels(source="labels.csv", absent=absent)


@pytest.mark.parametrize(
    ("unmatched", "absent", "expected"),
    [(0, "negative", "pass"), (5, "negative", "note"), (6, "negative", "warn"), (400, "unknown", "note")],
)
def test_label_records_that_find_no_row(binary, unmatched, absent, expected):
    inputs = [Input(role="labels", name="labels.csv", sha256="", rows=500)]
    changes = {"provenance.inputs": inputs, "data.unmatched_labels": unmatched, "spec.dataset.labels": labels(absent)}
    assert binary.but(changes).status("data.unmatched-labels") == expected


@pytest.mark.parametrize(
    ("flagged", "not_flagged", "absent", "expected"),
    [
        ((1000, 310), (1000, 100), "unknown", "warn"),
        ((1000, 290), (1000, 100), "unknown", "pass"),
        ((949, 51), (1000, 0), "unknown", "warn"),
        ((951, 49), (1000, 0), "unknown", "pass"),
        ((3, 1), (20, 0), "unknown", "pass"),
        ((500, 500), (0, 1000), "negative", "warn"),
        ((500, 500), (1, 999), "negative", "pass"),
    ],
)
def test_labels_missing_on_one_side(binary, flagged, not_flagged, absent, expected):
    sides = {"flagged": flagged, "not flagged": not_flagged}
    audited = binary.but({"data.labelled_by_side": sides, "spec.dataset.labels": labels(absent)})
    found = audited.finding("data.one-sided-labels")
    assert (found.status, found.evidence["flagged"]) == (expected, pytest.approx(flagged[1] / sum(flagged)))


@pytest.mark.parametrize(("rows", "expected"), [(None, "unchecked"), (0, "pass"), (1, "note"), (2, "warn")])
def test_decisions_that_do_not_follow_the_scores(binary, rows, expected):
    assert binary.but({"model.disagreements": rows}).status("data.decisions") == expected


@pytest.mark.parametrize(
    ("rule", "features", "expected"),
    [
        ("data.stray-text", [feature()], "pass"),
        ("data.stray-text", [feature(stray=1)], "note"),
        ("data.stray-text", [], "unchecked"),
        ("data.empty-feature", [feature(empty="evaluated")], "warn"),
        ("data.empty-feature", [feature(empty="all")], "note"),
        ("data.empty-feature", [feature(empty="evaluated", used=False)], "pass"),
        ("data.empty-feature", [], "unchecked"),
    ],
)
def test_features_that_hold_text_or_nothing(binary, rule, features, expected):
    assert binary.but({"features": features}).status(rule) == expected


JUNE = {"data.window": ("2025-06-01", "2025-06-30"), "data.period": ("2025-06-01", "2025-06-30")}


@pytest.mark.parametrize(
    ("last_day", "quiet_share", "rows", "expected"),
    [(26, 0.21, 1000, "warn"), (27, 0.21, 1000, "pass"), (26, 0.2, 1000, "pass"), (30, 1, 0, "fail")],
)
def test_rows_that_stop_before_the_window_does(binary, last_day, quiet_share, rows, expected):
    changes = {"data.period": ("2025-06-01", f"2025-06-{last_day}"), "data.quiet_share": quiet_share}
    assert binary.but(JUNE | changes | {"rows.evaluated": rows}).status("data.stale") == expected


@pytest.mark.parametrize(
    ("days", "changes", "expected"),
    [
        (25, {}, "warn"),
        (24, {}, "unchecked"),
        (25, JUNE, "warn"),
        (24, JUNE, "pass"),
        (25, {"provenance.fingerprint": "other"}, "pass"),
    ],
)
def test_the_same_rows_audited_again(binary, days, changes, expected):
    later = {"past": Past(previous=snapshot(binary.result))}
    later["provenance.time"] = binary.result.provenance.time + timedelta(days)
    assert binary.but(later | changes).status("data.stale") == expected


@pytest.mark.parametrize(
    ("past", "expected"), [(None, "unchecked"), (Past(), "pass"), (Past(damaged=["a run"]), "note")]
)
def test_a_damaged_history(binary, past, expected):
    assert binary.but({"past": past}).status("data.history") == expected


@pytest.mark.parametrize(
    ("state", "expected", "words"),
    [("used", "pass", "in use"), ("unused", "note", "covers no finding"), ("expired", "note", "expired on 2020-01-01")],
)
def test_waivers_that_are_idle(binary, state, expected, words):
    waiver = WaiverRecord(
        rule="segments.gap", subject="g=1", reason="Known.", by="Risk", until="2020-01-01", state=state
    )
    found = binary.but({"waivers": [waiver]}).finding("data.waivers")
    assert found.status == expected and words in found.message
