"""What each released format stored still opens whole, renders, verifies and continues its history."""

import json
import os
import shutil
from pathlib import Path

import pytest

import audit
from audit.history.store import runs
from tests.helpers import command, values


@pytest.fixture(autouse=True, params=["format-1"])
def released(request, in_a_scratch_folder):
    if "AUDIT_TEST_RELEASED" not in os.environ:
        pytest.skip("AUDIT_TEST_RELEASED does not name the folder of what released versions stored")
    shutil.copytree(Path(os.environ["AUDIT_TEST_RELEASED"], request.param), ".", dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["binary", "multiclass", "regression"])
def test_a_history_opens_renders_and_continues(name):
    stored = {run / "result.json": (run / "result.json").read_bytes() for run in runs(Path("history", name))}
    for path, content in stored.items():
        assert audit.load(path).model_dump(mode="json", exclude_unset=True) == json.loads(content)
    latest = next(iter(stored))
    assert command("render", latest, "--format", "html,md,junit").returncode == 0
    assert audit.load(latest).title in latest.with_name("report.html").read_text()

    result, before = audit.run(f"{name}.yaml", history="history"), audit.load(latest)
    assert (result.change.since, result.past.damaged, result.change.same_data) == (before.provenance.time, [], True)
    assert {name: values(result)[name] for name in before.metrics} == pytest.approx(values(before))
    assert audit.verify(latest, f"{name}.yaml") == []
    assert runs(Path("history", name))[0].name in Path("history/index.html").read_text()
    assert {path: path.read_bytes() for path in stored} == stored


def test_a_filed_pdf_opens_renders_and_verifies():
    filed = Path("filed/report.pdf").read_bytes()
    assert command("render", "filed/report.pdf").returncode == 0
    assert audit.load("filed/report.pdf").title in Path("filed/report.html").read_text()
    assert audit.verify("filed/report.pdf", "binary.yaml") == []
    assert Path("filed/report.pdf").read_bytes() == filed


def test_a_scheduled_run_goes_on_in_the_same_folder_and_keeps_what_was_there():
    filed = Path("filed/report.pdf").read_bytes()
    assert command("run", "binary.yaml", "--out", "filed", "--format", "json").returncode == 0
    assert Path("filed/report.earlier-1.pdf").read_bytes() == filed
