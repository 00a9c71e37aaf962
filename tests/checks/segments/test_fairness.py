"""Observed over expected by group, and the ratios between protected groups."""

import numpy as np
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from tests.checks.samples import claims
from tests.helpers import VALUE, finding, problems, refusal, run, sound, status

CREDIT = {"protected": {"g": {"reference": "low", "favourable": "negative"}}}


def by_risk():
    return sound(8000).assign(g=lambda t: np.where(t.a > 0.7, "high", "low"))


def test_a_group_whose_risk_is_doubled_warns_with_no_threshold():
    table = sound(20_000, level=-3.5).assign(g=lambda t: np.where(t.index % 8, "most", "few"))
    assert status(run(table, {"segments": "g"}), "segments.calibration") == "pass"
    table["p"] = (table.p * (1 + (table.g == "few"))).clip(upper=1)
    found, few = finding(run(table, {"segments": "g"}), "segments.calibration", "g=few"), table[table.g == "few"]
    assert (found.status, found.evidence["level"]["ratio"]["value"]) == (
        "warn",
        pytest.approx(few.y.sum() / few.p.sum()),
    )


def test_what_is_off_in_every_group_is_no_groups_finding():
    assert status(run(by_risk().assign(p=lambda t: t.p / 2), {"segments": "g"}), "segments.calibration") == "pass"


def test_a_group_that_is_charged_double():
    table = claims().assign(p=lambda t: t.p * (1 + (t.g == 1)))
    result = run(table, {"segments": "g", "exposure": "years"}, VALUE)
    assert status(result, "segments.calibration", "g=1") == "warn"
    level, rows = result.segments[0].slices[1].level, table[table.g == 1]
    assert (level.predicted, level.observed) == pytest.approx(rows[["p", "y"]].sum() / rows.years.sum())


def test_gaps_that_follow_from_a_true_risk_warn_only_in_a_protected_column():
    assert problems(run(by_risk(), {"segments": "g"}, {"threshold": 0.2})) == {}
    assert status(run(by_risk(), CREDIT, {"threshold": 0.2}), "segments.gap", "g=high") == "warn"


def test_the_ratios_and_their_intervals():
    table = by_risk()
    result = run(table, CREDIT, {"threshold": 0.2})
    high, low = result.segments[0].slices
    assert (result.segments[0].reference, low.impact) == ("low", None)
    for ratio, chosen in (
        (high.impact.selection_ratio, table.p >= 0.2),
        (high.impact.adverse_impact_ratio, table.p < 0.2),
    ):
        counts = chosen.groupby(table.g).agg(["sum", "size"])
        assert ratio.value == pytest.approx(np.divide(*(counts["sum"] / counts["size"])))
        expected = confint_proportions_2indep(*counts.to_numpy().ravel(), compare="ratio", method="score")
        assert (ratio.low, ratio.high) == pytest.approx(expected, rel=0.002)
    assert status(result, "segments.adverse-impact", "g=high") == "warn"


def test_which_decision_is_favourable():
    def judged(**settings):
        result = run(by_risk(), {"protected": {"g": settings}}, {"threshold": 0.6})
        return {each.subject: each.status for each in result.findings if each.rule == "segments.adverse-impact"}

    assert judged(favourable="positive") == {"g=low": "warn"}  # the reference is the group that is favoured most
    assert judged(favourable="negative", reference="high") == {None: "pass"}
    assert judged(reference="high") == {"g=low": "warn"}  # undeclared, so either could be adverse


def test_no_pass_or_warning_rests_on_an_assumed_threshold():
    result = run(by_risk(), {"protected": ["g"]}, decision={"requirements": {"specificity": {"min": 0.5}}})
    assert problems(result) == {}
    assert status(result, "segments.adverse-impact") == status(result, "threshold.sensitivity") == "unchecked"
    assert status(result, "metric.requirement", "specificity") == "unchecked"


def test_a_reference_that_is_no_group_is_refused():
    assert "'lo' is no group" in refusal(by_risk(), {"protected": {"g": {"reference": "lo"}}})
