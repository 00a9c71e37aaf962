"""Every spec in configs/, and the founding case."""

import io
import json
import zipfile
from pathlib import Path

import jsonschema
import pytest
from pypdf import PdfReader
from ruamel.yaml import YAML

import audit
from audit.history.store import runs
from examples.bank_marketing.prepare import download
from examples.bank_marketing.replay import replay
from tests.helpers import ROOT, command, finding, problems, status

VERDICTS = {
    "bank-after-call": "pass", "bank-always-no": "fail", "bank-by-time": "fail", "bank-class-weights": "warn",
    "bank-dataset-only": "warn", "bank-marketing": "fail", "bank-scheduled": "fail", "call-list": "pass",
    "credit-score": "pass", "demand-forecast": "warn", "fraud": "pass", "screening": "pass", "ticket-routing": "warn",
    "scorecard": "warn", "claims": "pass", "daily-forecast": "pass", "store-panel": "pass",
}  # fmt: skip


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "configs").iterdir()))
def test_the_spec_runs_renders_and_fits_the_schema(name, request):
    path = request.getfixturevalue("bank_configs" if name.startswith("bank") else "configs") / f"{name}.yaml"
    result = audit.run(path)
    assert result.verdict == VERDICTS[name]
    assert result.title in result.save("out", "html")[0].read_text()
    keys = json.loads(json.dumps(YAML(typ="safe", pure=True).load(path), default=str))
    jsonschema.validate(keys, json.loads((ROOT / "docs/spec.schema.json").read_text()))


def test_no_for_everyone_is_accurate_and_fails(bank_configs):
    assert command("run", bank_configs / "bank-always-no.yaml", "--out", "out", "--format", "json").returncode == 1
    result = audit.load("out")
    assert dict(result.confusion) == {"tp": 0, "fp": 0, "fn": 5289, "tn": 39922}
    assert [result.metrics[name].value for name in ("accuracy", "recall", "precision")] == [
        pytest.approx(0.883, abs=5e-4),
        0,
        None,
    ]


def test_with_no_model_the_trap_and_the_leak_still_show(bank_configs):
    result = audit.run(bank_configs / "bank-dataset-only.yaml")
    assert "88.3% accuracy" in finding(result, "imbalance.prevalence").message
    assert problems(result) == {("leakage.suspect", "duration"): "warn", ("leakage.undeclared", None): "warn"}
    assert finding(result, "leakage.undeclared").evidence["features"][0] == {
        "name": "duration",
        "strength": pytest.approx(0.8076, abs=0.002),
    }
    assert result.data.period == ("2008-05-05", "2010-11-17")


def test_duration_is_a_leak_before_the_call_and_not_after(bank_configs):
    before, after = (audit.run(bank_configs / f"bank-{name}.yaml") for name in ("marketing", "after-call"))
    assert (status(before, "leakage.known-after", "duration"), status(after, "leakage.known-after")) == ("fail", "pass")
    assert before.leakage.worth.drop.low > 0.1
    pages = PdfReader(before.save("out", "pdf")[0]).pages
    assert len(pages) <= 16 and "Contents" in pages[1].extract_text()


def test_the_replay_tells_of_the_rising_share(bank_configs, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")  # so that the replay's own setting is undone
    replay(bank_configs / "bank-scheduled.yaml", Path("history"))
    shares = [each.outcome for each in audit.load(runs(Path("history/bank-scheduled"))[0]).past.trend]
    assert len(shares) == 8 and shares[0] < 0.08 and shares[-1] > 0.5


def test_the_download_unpacks_an_archive_within_an_archive():
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w") as archive:
        archive.writestr("bank-full.csv", "age;y")
    with zipfile.ZipFile("outer.zip", "w") as archive:
        archive.writestr("bank.zip", inner.getvalue())
    assert download(Path("outer.zip").absolute().as_uri()).read() == b"age;y"
