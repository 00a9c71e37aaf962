"""Scheduled audits: comparison, moving windows, and nothing lost."""

import errno
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import audit
from audit.errors import OutputError
from audit.history.store import runs
from tests.helpers import COMMAND, command, dated, finding, listed, run, sound, spec_of, status, write_spec

WORSE = sound(seed=1).assign(p=lambda rows: rows.p.where(rows.index % 2 == 0, 0.2))


@pytest.fixture
def on_day(monkeypatch):
    def audited(day, table, **sections):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(1_750_000_000 + day * 86_400))
        return audit.run(spec_of(table, **sections), history="history")

    return audited


def test_findings_are_new_then_persist_then_resolve_and_a_rerun_clears_nothing(on_day):
    def rules(findings):
        return {found.rule for found in findings}

    first, second = on_day(0, sound()), on_day(30, WORSE)
    assert first.change is None and "stability.since-last" in rules(second.change.new)
    assert second.change.metrics["roc_auc"].change.p < 0.005 and second.change.score_drift > 0.25
    rerun = on_day(31, WORSE, rules={"baseline.trivial": {"min_auc": 0.6}})
    assert (status(rerun, "stability.since-last"), rerun.change.same_data) == ("warn", True)
    assert {found.since for found in rerun.change.persisting} == {second.provenance.time}
    assert rerun.change.settings == {"rules.baseline.trivial.min_auc": (None, 0.6)}
    assert status(on_day(60, WORSE), "data.stale") == "warn"
    mended = on_day(90, sound(seed=2))
    assert "stability.since-last" in rules(mended.change.resolved) and len(mended.past.trend) == 2
    assert "Since the last audit" in (runs(Path("history/audit"))[0] / "report.html").read_text()
    assert status(on_day(120, sound(seed=3)), "stability.since-last") == "pass"
    compared = command("compare", *runs(Path("history/audit"))[:-3:-1]).stdout
    assert "stability.since-last" in compared and "beyond chance" in compared


def test_a_finding_that_is_no_longer_checked_is_not_resolved():
    change = audit.compare(run(sound(), model={"claims": {"auc": 0.99}}), run(sound()))
    assert (change.resolved, [found.rule for found in change.unchecked]) == ([], ["metric.claim"])


def test_a_damaged_result_is_reported_and_skipped(on_day):
    first = on_day(0, sound())
    on_day(1, sound(seed=1))
    damaged = runs(Path("history/audit"))[0]
    (damaged / "result.json").write_text('{"format": 1}')
    result = on_day(2, WORSE)
    assert (finding(result, "data.history").evidence["runs"], result.change.since) == (
        [damaged.name],
        first.provenance.time,
    )


def test_a_long_history_is_read_only_in_part_and_still_finds_other_data(on_day, monkeypatch):
    on_day(0, sound())
    on_day(1, WORSE)
    latest = runs(Path("history/audit"))[0]
    for copy in range(2, 120):
        shutil.copytree(latest, f"{latest}-{copy}")
    opened, read = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.append(path.name) or read(path))
    assert status(on_day(2, WORSE), "stability.since-last") == "warn"
    assert opened.count("result.json") < 40


def test_two_specs_cannot_share_a_name_but_one_may_move():
    one, other = write_spec("one", extra="name: churn"), write_spec("other", extra="name: churn")
    audit.run(one, history="history")
    with pytest.raises(audit.InputError, match="both named 'churn'"):
        audit.run(other, history="history")
    assert audit.run(one.rename("moved.yaml"), history="history").change.same_data
    assert command("run", "moved.yaml", other, "--out", "out", "--format", "json").returncode == 2


def test_the_window_ends_at_as_of_less_the_horizon_and_an_empty_one_fails():
    table = dated().drop(columns="split")
    result = run(table, {"time": "t", "window": "last month"}, timing={"as_of": "2025-07-11", "horizon": "10d"})
    assert (result.data.window, result.rows.evaluated) == (("2025-06-01", "2025-06-30"), (table.t.dt.month == 6).sum())
    assert status(result, "data.stale") == "pass"
    stale = run(table, {"time": "t", "window": "last 30d"}, timing={"as_of": "2026-06-01"})
    assert (stale.verdict, stale.rows.evaluated, status(stale, "baseline.trivial")) == ("fail", 0, "unchecked")
    assert "No row falls in the window" in stale.save("out", "html,md,junit")[0].read_text()


def test_out_leaves_no_old_report_beside_a_new_result_and_nothing_else_is_touched():
    run(sound(300)).save("out", "pdf,json,junit")
    for name in ("notes.txt", "summary.md", "rows.csv"):
        Path("out", name).write_text("mine")
    run(sound(400)).save("out", "json")
    assert listed("out") == ["notes.txt", "result.json", "rows.csv", "summary.md"]


KILLED = """
import os, signal, sys
from audit import cli
calls = 0
def counted(function):
    def call(*arguments, **options):
        global calls
        calls += 1
        if calls == int(os.environ["KILL_AT"]):
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*arguments, **options)
    return call
for name in ("fsync", "rename", "replace", "unlink"):
    setattr(os, name, counted(getattr(os, name)))
cli.main()
"""


def test_a_kill_at_any_step_of_writing_leaves_whole_runs_and_no_mixed_reports():
    spec = write_spec(table=sound(100))
    arguments = ["run", str(spec), "--format", "md,json", "--out", "out", "--history", "history"]
    command(*arguments, "--set", "title=run0")
    for step in range(1, 40):
        done = subprocess.run(
            [sys.executable, "-c", KILLED, *arguments, "--set", f"title=run{step}"],
            env=os.environ | {"KILL_AT": str(step)},
            capture_output=True,
        )
        for folder in [*runs(Path("history/model")), *[Path("out")] * Path("out/result.json").exists()]:
            assert f"{audit.load(folder).title}\n" in (folder / "summary.md").read_text()
        assert done.returncode in (0, -signal.SIGKILL), done.stderr  # no kill leaves files that the next run refuses
        if done.returncode != -signal.SIGKILL:
            break
    assert (done.returncode, step > 8) == (0, True)


def test_a_full_disk_harms_nothing():
    spec = write_spec()
    audit.run(spec, history="history").save("out", "json")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for where in (["--out", "out"], ["--history", "history"]):
        done = command(
            "run",
            spec,
            "--format",
            "json",
            *where,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        )
        assert (done.returncode, "Cannot write" in done.stderr) == (3, True)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_a_read_only_folder_gives_a_clear_error(monkeypatch):
    def refuse(*arguments):  # permissions would not stop root, as which CI runs
        raise OSError(errno.EROFS, "Read-only file system")

    result = run(sound(300))
    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(OutputError, match="Cannot write to 'out': Read-only file system"):
        result.save("out", "json")


def test_an_input_replaced_in_mid_run_does_not_mix_with_its_hash(monkeypatch):
    spec = write_spec()
    expected, aggregate = audit.run(spec), audit.pipeline.aggregate
    monkeypatch.setattr(
        "audit.pipeline.aggregate", lambda *arguments: WORSE.to_csv("model.csv") or aggregate(*arguments)
    )
    result = audit.run(spec)
    assert (result.metrics, result.provenance.inputs) == (expected.metrics, expected.provenance.inputs)


def test_eight_runs_at_once_in_the_same_second():
    arguments = [*COMMAND, "run", str(write_spec(table=sound(300))), "--format", "json", "--quiet"]
    started = [subprocess.Popen(arguments, env=os.environ | {"SOURCE_DATE_EPOCH": "1750000000"}) for _ in range(8)]
    assert [process.wait(120) for process in started] == [0] * 8
    assert np.array_equal([audit.load(folder).rows.read for folder in runs(Path("reports/model"))], [300] * 8)
