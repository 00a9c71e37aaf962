"""A user's own rules, from their declaration to the report and the history."""

import sys
from pathlib import Path

import numpy as np
import pytest

import audit
from tests.helpers import command, finding, sound, spec_of, status

WORDS = {"why": "Policy <b>asks</b> for it.", "remedy": "Lower the threshold."}


@audit.rule("house.recall", "Recall meets the policy", tasks="binary", **WORDS)
def least_recall(context, *, at_least=0.9):
    """Fails when recall is below `at_least`."""
    recall = context.result.metrics["recall"].value
    yield context.finding(
        "pass" if recall >= at_least else "fail", f"Recall is {recall:.0%}.", recall=np.float32(recall)
    )


def run(plugins, history=None, **sections):
    return audit.run(spec_of(sound(), model={"threshold": 0.2}, **sections), plugins=plugins, history=history)


def declared(function, id="house.own"):
    return audit.rule(id, "Own", **WORDS)(function)


def test_a_rule_decides_the_verdict_of_its_own_run_only():
    result = run(least_recall)
    found = finding(result, "house.recall")
    assert (result.verdict, found.status, found.remedy) == ("fail", "fail", "Lower the threshold.")
    assert found.evidence == {"recall": pytest.approx(result.metrics["recall"].value)}
    assert run([]).verdict == "pass"


def test_its_limits_and_waivers_come_from_the_spec():
    lowered = run(least_recall, rules={"house.recall": {"at_least": 0.5}})
    assert (lowered.verdict, lowered.rules[-1].defaults, lowered.rules[-1].plugin) == ("pass", {"at_least": 0.9}, True)
    waiver = {"rule": "house.recall", "reason": "Known.", "by": "Risk", "until": "2099-01-01"}
    assert run(least_recall, waivers=[waiver]).verdict == "pass"
    with pytest.raises(audit.InputError, match="--plugin"):
        run([], waivers=[waiver])


def test_the_stored_result_renders_without_the_plugin():
    run(least_recall).save("out", ["json"])
    assert command("render", "out", "--format", "html,md").returncode == 0
    page = Path("out/report.html").read_text()
    assert "Additional rules" in page and "Policy &lt;b&gt;asks&lt;/b&gt; for it." in page
    assert "house.recall" in Path("out/summary.md").read_text()


def test_leaving_the_plugin_off_does_not_resolve_its_finding():
    run(least_recall, "history")
    assert [found.rule for found in run(least_recall, "history").change.persisting] == ["house.recall"]
    result = run([], "history")
    change = result.change
    assert "1 no longer checked" in result.save("out", "md")[0].read_text()
    assert ([found.rule for found in change.unchecked], change.resolved) == (["house.recall"], [])


def test_a_rule_that_says_nothing_earns_no_pass():
    assert status(run(declared(lambda context: [])), "house.own") == "unchecked"


def test_a_finding_that_is_returned_after_a_yield_counts():
    def mixed(context):
        yield context.finding("pass", "One holds.", subject=1)
        return context.finding("fail", "Another does not.", subject=2)

    result = run(declared(mixed))
    assert (status(result, "house.own", "1"), status(result, "house.own", "2")) == ("pass", "fail")


def test_a_rule_sees_the_built_in_findings_and_limits_of_its_own_kind():
    def gate(context, *, first=1, floor=0.0):
        problems = [found.rule for found in context.result.findings if found.counts][:first]
        return context.finding("note", "Seen.", verdict=context.result.verdict, problems=problems, floor=floor)

    assert finding(run(declared(gate)), "house.own").evidence == {"verdict": "pass", "problems": [], "floor": 0}
    decision, limits = {"requirements": {"recall": {"min": 0.99}}}, {"house.own": {"first": 5, "floor": -1}}
    seen = finding(run(declared(gate), decision=decision, rules=limits), "house.own").evidence
    assert seen == {"verdict": "fail", "problems": ["metric.requirement"], "floor": -1}


def test_a_rule_can_change_neither_a_figure_nor_the_spec():
    def meddle(context):
        context.result.metrics["recall"].value = 1.0
        context.spec.waivers.clear()
        return context.finding("pass", "Done.")

    waivers = [{"rule": "house.recall", "reason": "Known.", "by": "Risk", "until": "2099-01-01"}]
    result = run([declared(meddle), least_recall], waivers=waivers)
    assert result.metrics == run([]).metrics
    assert (status(result, "house.recall"), result.verdict) == ("fail", "pass")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: declared(lambda context: 1 / 0), "ZeroDivisionError at test_own_rules.py, line"),
        (lambda: declared(lambda context: sys.exit(0)), "SystemExit"),
        (lambda: declared(lambda context: ["fail"]), "must yield"),
        (lambda: declared(lambda context: False), "must yield"),
        (lambda: declared(lambda context: [context.finding("failed", "No.")]), "Did you mean 'fail'"),
        (lambda: declared(lambda context: [], "leakage.suspect"), "is a built-in rule"),
        (lambda: declared(lambda context: [], "no dot"), "group.name"),
        (lambda: [least_recall, declared(lambda context: [], "house.recall")], "Two plugins"),
    ],
)
def test_a_faulty_rule_gives_an_error_and_no_verdict(make, cause):
    with pytest.raises(audit.InputError, match=cause):
        run(make())
