"""Users' own rules and metrics in every format, from the stored result alone."""

import html
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pypdf import PdfReader

import audit
from audit.history.store import runs
from audit.report.index import write_index
from audit.result.record import Result
from tests.helpers import dated, sound, spec_of

NAME, LABEL = "regret(weight=0.9)", "<i>regret</i> *a*"
SHOWN = html.escape(LABEL)


def rule(id, *statuses):
    @audit.rule(id, "A <u>title</u>", why="A <u>reason</u>.", remedy="A <u>remedy</u>.")
    def judge(context):
        return [context.finding(status, f"<u>{id}</u> says {status}.") for status in statuses]

    return judge


def reports(result, formats="html,md,junit"):
    """Render from result.json, where no plugin is known."""
    Path("result.json").write_text(result.to_json())
    return {path.suffix: path for path in audit.load("result.json").save("out", formats)}


def section(page, id):
    return re.search(rf'<(section|nav) id="{id}".*?</\1>', page, re.DOTALL)[0]


def table(page, caption):
    return re.search(rf"<caption>{re.escape(caption)}.*?</table>", page, re.DOTALL)[0]


def test_a_rule_of_no_built_in_check_has_its_own_section_and_reaches_every_format():
    plugins = [rule("house.min-recall", "fail"), rule("leakage.mine", "warn"), rule("summary.idle", "unchecked")]
    files = reports(audit.run(spec_of(sound(600)), plugins=plugins), "html,pdf,md,junit")
    page, summary = files[".html"].read_text(), files[".md"].read_text()
    failure, warning = "&lt;u&gt;house.min-recall&lt;/u&gt; says fail.", "leakage.mine&lt;/u&gt; says warn."
    assert "<u>" not in page + summary
    assert failure in section(page, "additional") and failure in section(page, "summary")
    assert warning in section(page, "leakage") and warning not in section(page, "additional")
    assert '<a href="#additional">Additional rules</a>' in section(page, "contents")
    assert "summary.idle&lt;/u&gt; says unchecked." in section(page, "limits")
    assert section(page, "rules").count("Added by a plugin.") == 3
    assert f"| Additional rules | fail | {failure} |" in summary and "- **warn** `leakage.mine`" in summary
    case = ElementTree.parse(files[".xml"]).find(".//testcase[@name='house.min-recall']/failure")
    assert case.get("message") == "<u>house.min-recall</u> says fail."
    assert "<u>house.min-recall</u> says fail." in PdfReader(files[".pdf"]).pages[0].extract_text()


@pytest.mark.parametrize(("id", "has_section"), [("house.fine", True), ("leakage.fine", False)])
def test_the_section_is_there_only_for_such_a_rule_and_a_pass_stays_off_page_one(id, has_section):
    page = reports(audit.run(spec_of(sound(600)), plugins=rule(id, "pass")))[".html"].read_text()
    assert page.count("Additional rules") == (2 if has_section else 0)
    assert "says pass." in page and "says pass." not in section(page, "summary")


def test_findings_with_no_subject_are_counted():
    page = reports(audit.run(spec_of(sound(600)), plugins=rule("house.many", *["warn"] * 15)))[".html"].read_text()
    assert "Likewise: 14 more." in section(page, "summary") and "Likewise: 3 more." in section(page, "additional")


def with_own_metric(stored, name):
    """Copy what a result says of accuracy under the name of a metric of the user's own."""

    def copied(value):
        if isinstance(value, list):
            return [copied(item) for item in value]
        if isinstance(value, dict):
            own = {name: value["accuracy"]} if "accuracy" in value else {}
            return {key: copied(item) for key, item in value.items()} | own
        return value

    record = {"name": name, "label": LABEL, "formula": "a < b", "better": 1, "bounds": [0, 1], "percent": False}
    record |= {"by_threshold": True, "params": {"weight": 0.9}, "plugin": True}
    return Result.model_validate(copied(stored) | {"extra_metrics": [record], "yardstick": name})


@pytest.mark.parametrize("name", [NAME, "cost_weighted", "roc_auc_gap"])
def test_a_metric_of_ones_own_is_in_every_table_and_can_be_the_primary_one(name):
    for seed in (0, 1):
        rows = dated(2000, seed).assign(g=np.arange(2000) % 2)
        dataset, challenger = {"time": "t", "split": "split", "segments": "g"}, {"score": "p", "threshold": 0.1}
        spec = spec_of(rows, dataset, {"threshold": 0.5}, challengers=[challenger], decision={"metric": "accuracy"})
        stored = audit.run(spec, history="history").model_dump(mode="json")
    result = with_own_metric(stored, name)
    result.past.trend[0].metrics[name].value = 0.125
    result.past.trend[0].extra_metrics = result.extra_metrics  # as a run with the plugin stores them
    evaluated = rows[rows.split == "test"]
    correct = (evaluated.p >= 0.5) == evaluated.y
    value = f"{correct.mean():.3f}"

    files = reports(result)
    page, summary = files[".html"].read_text(), files[".md"].read_text()
    assert "<i>" not in page + summary
    assert f"<span>{SHOWN}</span><strong>{value}</strong>" in section(page, "summary")
    for caption in ("Metrics, with", "The model beside every", "Which model wins", "Metrics</caption>"):
        assert value in table(page, caption).partition(SHOWN)[2].partition("</tr>")[0], caption
    by_segment = table(page, "By g, with 95% intervals</caption>")  # the first, since it is the primary metric
    assert "ROC-AUC" in by_segment
    assert "Observed over expected" in table(page, "By g, with 95% intervals (continued)")
    assert SHOWN in by_segment and f"<td>{correct[evaluated.g == 1].mean():.3f}<small>" in by_segment
    assert SHOWN in table(page, "The evaluated rows by period")
    (trend,) = re.findall(rf"<figcaption>{re.escape(SHOWN)} runs.*?</figure>", section(page, "history"), re.DOTALL)
    assert f"runs from 0.125 to {value}" in trend and "trivial rule" not in trend
    assert "a &lt; b<small>With weight = 0.9. Added by a plugin.</small>" in table(page, "Formulas")
    assert rf"&lt;i&gt;regret&lt;/i&gt; \*a\* {value} (" in summary

    (runs(Path("history/audit"))[0] / "result.json").write_text(result.to_json())
    index = write_index(Path("history")).read_text()
    assert f"<td>{value}<small>{SHOWN}</small>" in index and f"From 0.125 to {value}" in index
