"""Whole audits: rows that are left out, and waivers."""

import pytest

import audit
from tests.helpers import (
    finding,
    run,
    sound,
    status,
)


@pytest.mark.parametrize(
    ("missing", "expected"), [(0, "pass"), (40, "note"), (41, "warn"), (800, "warn"), (801, "fail")]
)
def test_rows_left_out_warn_above_one_percent_and_fail_above_twenty(missing, expected):
    result = run(sound().assign(p=lambda rows: rows.p.where(rows.index >= missing)))
    assert (status(result, "data.left-out"), result.rows.evaluated) == (expected, 4000 - missing)


def test_a_waiver_covers_one_subject_until_its_date_by_the_real_clock(monkeypatch):
    def waived(late, **changes):
        waiver = {
            "rule": "leakage.known-after",
            "subject": "a",
            "reason": "Accepted.",
            "by": "Risk",
            "until": "2199-01-01",
        }
        return run(sound(), timing={"known_after": late}, waivers=[waiver | changes])

    result = waived(["a"])
    found = finding(result, "leakage.known-after", "a")
    assert (result.verdict, found.status, found.waiver.by) == ("pass", "fail", "Risk")
    result.check("warn")
    assert waived(["a", "b"]).verdict == "fail"
    assert waived(["a", "b"], subject=None).verdict == "pass"
    assert waived(["b"]).waivers[0].state == "unused"
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    with pytest.raises(audit.AuditFailed, match=r"FAIL leakage\.known-after: The model uses “a”"):
        waived(["a"], until="2020-01-01").check()
