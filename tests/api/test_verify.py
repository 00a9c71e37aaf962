import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import audit
from audit.report.pdf import report_pdf
from audit.result.provenance import MetricRecord
from tests.helpers import command, finding, sound, write_spec


def test_verify_names_what_differs():
    spec = write_spec(table=sound(300))
    audit.run(spec, history="history")
    sound(300, seed=1).to_csv("april.csv", index=False)
    audit.run(spec, overrides={"dataset.source": "april.csv"}, history="history").save("out", "json")
    shutil.rmtree("history")
    assert command("verify", "out/result.json", "--spec", spec).returncode == 0
    stored = json.loads(Path("out/result.json").read_text())
    stored["metrics"]["recall"]["value"] = 0.99
    Path("edited.json").write_text(json.dumps(stored))
    edited = command("verify", "edited.json", "--spec", spec)
    assert (edited.returncode, "metrics.recall.value: the report has 0.99" in edited.stdout) == (1, True)
    Path("april.csv").write_text(Path("april.csv").read_text() + "\n")
    assert audit.verify("out/result.json", spec) == [
        "The dataset 'april.csv' is missing or changed: no input has its SHA-256."
    ]
    spec.write_text(spec.read_text() + "# edited")
    assert "spec is not the one" in audit.verify("out", spec)[0]


def test_of_an_earlier_version_the_figures_and_the_problems_are_compared():
    spec = write_spec(table=sound(300))
    stored = json.loads(audit.run(spec).to_json())
    stored["provenance"]["versions"]["prediction-audit"] = "0.1.0"
    del stored["metrics"]["observed_over_expected"], stored["grades"]
    stored["findings"][0]["message"] = "Worded otherwise."

    def verified(**changes):
        Path("old.json").write_text(json.dumps(stored | changes))
        done = command("verify", "old.json", "--spec", spec)
        return done.returncode, " ".join(done.stdout.split())

    code, said = verified()
    assert (code, "were not compared" in said) == (0, True)
    forgeries = {
        "confusion.tp": {"confusion": stored["confusion"] | {"tp": 99}},
        "its findings give warn": {"verdict": "pass"},
        "lacks a warn of imbalance.few-events": {"verdict": "pass", "findings": []},
    }
    for told, changes in forgeries.items():
        code, said = verified(**changes)
        assert (code, told in said) == (1, True)


def test_other_paper_and_type_pass_and_altered_pages_do_not(caplog):
    spec = write_spec(table=sound(300).rename(columns={"a": "العمر", "b": "年齢\U000f0000"}))
    result = audit.run(spec, overrides={"model.threshold": np.float32(0.3)})
    html = result.save("out", "html")[0].read_text()
    restyled = html.replace("size: A4", "size: Letter").replace("Noto Sans", "DejaVu Serif")
    Path("elsewhere.pdf").write_bytes(report_pdf(result, restyled))
    assert "\U000f0000, so a PDF rendered here shows boxes" in caplog.text
    assert audit.verify("elsewhere.pdf", spec) == []
    area = f"{result.metrics['roc_auc'].value:.3f}"
    Path("forged.pdf").write_bytes(
        report_pdf(result, html.replace("<strong>warn", "<strong>pass").replace(area, "0.997"))
    )
    assert audit.verify("forged.pdf", spec) == [
        "The pages say PASS where the result gives WARN.",
        "The pages show 0.997, which the result does not give.",
        f"The pages lack {area}, which the result gives.",
        "If the PDF came from 'audit render --templates', verify it with the same option.",
    ]


def test_a_notebooks_report_is_verified_against_the_same_call():
    table = sound(300)
    audit.evaluate(table.y, table.p).save("out", "json")
    assert audit.verify("out", audit.evaluate(table.y, table.p)) == []
    with pytest.raises(audit.InputError, match="tables in memory"):
        audit.verify("out", write_spec())
    assert "missing or changed" in audit.verify("out", audit.evaluate(table.y, table.p.round(2)))[0]


@audit.rule("house.rows", "Enough rows", why="Policy asks for them.", remedy="Wait.")
def enough_rows(context):
    yield context.finding("fail", f"{context.result.rows.evaluated} rows.")


def test_a_result_is_verified_with_the_plugins_that_made_it():
    spec = write_spec(table=sound(300))
    result = audit.run(spec, plugins=enough_rows)
    assert finding(result, "house.rows").message == "300 rows."
    assert audit.verify(result, spec, plugins=iter([enough_rows])) == []
    assert audit.verify(audit.run(spec), spec, plugins=enough_rows)[0] == (
        "The result was made without these plugins: house.rows."
    )
    jaccard = audit.Metric.from_confusion("jaccard", lambda tp, fp, fn, tn: tp / (tp + fp + fn))
    result.extra_metrics = [MetricRecord.of(jaccard, plugin=True)]
    with pytest.raises(audit.InputError, match=r"made with plugins, .* without them: house\.rows, jaccard\. Add"):
        audit.verify(result, spec)


def test_a_notebooks_report_needs_its_plugins_in_the_second_call_too():
    table = sound(300)
    result = audit.evaluate(table.y, table.p, plugins=[enough_rows])
    assert audit.verify(result, audit.evaluate(table.y, table.p, plugins=[enough_rows])) == []
    with pytest.raises(audit.InputError, match=r"without them: house\.rows\. Give"):
        audit.verify(result, audit.evaluate(table.y, table.p))


def tversky(tp, fp, fn, tn, *, alpha=1.0):
    return tp / (tp + alpha * fp + fn)


def test_a_plugin_given_with_its_parameters_set_is_verified_under_that_name():
    spec = write_spec(table=sound(300))
    plain = audit.Metric.from_confusion("tversky", tversky)
    strict, stricter = plain.with_params(alpha=2), plain.with_params(alpha=3)
    result = audit.run(spec, plugins=strict)
    assert audit.verify(result, spec, plugins=strict) == []
    assert audit.verify(result, spec, plugins=plain) != []
    with pytest.raises(audit.InputError, match=r"without them: tversky\(alpha=2\)\. Add"):
        audit.verify(result, spec, plugins=stricter)
    assert audit.verify(audit.run(spec, plugins=[strict, plain]), spec, plugins=[plain, strict]) == []
