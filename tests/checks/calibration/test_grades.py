"""Calibration by grade, decile, group and sample, against statsmodels and scipy."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from statsmodels.stats.proportion import proportion_confint

from tests.checks.samples import GRADED, graded
from tests.helpers import dated, finding, problems, refusal, run, sound, status


def test_the_table_of_grades():
    table = graded({0: 4})
    grades = run(table, model=GRADED).grades
    assert [part.name for part in grades.slices] == list("ABCD")
    for part, (_, rows) in zip(grades.slices, table.groupby("grade"), strict=True):
        events, risk = rows.y.sum(), rows.p.mean()
        assert (part.rows, part.classes[1], part.level.predicted) == (len(rows), events, pytest.approx(risk))
        assert part.level.ratio.value == pytest.approx(rows.y.mean() / risk)
        wilson = np.array(proportion_confint(events, len(rows), method="wilson"))
        assert [part.level.ratio.low, part.level.ratio.high] == pytest.approx(wilson / risk)
        assert part.level.jeffreys_p == pytest.approx(stats.beta.cdf(risk, events + 0.5, len(rows) - events + 0.5))
    assert grades.herfindahl == pytest.approx((table.grade.value_counts(normalize=True) ** 2).sum())


def test_a_grade_with_four_times_its_defaults_warns_though_the_total_is_near():
    assert problems(run(graded(), model=GRADED)) == {}
    assert problems(run(graded({0: 4}), model=GRADED)).get(("calibration.grades", "A")) == "warn"


def test_without_a_grade_a_few_distinct_scores_are_the_bands_and_many_make_deciles():
    result = run(graded({0: 3, 3: 0.95}).drop(columns="grade"))
    assert [part.rows for part in result.grades.slices] == [6000, 5000, 4000, 3000]
    assert finding(result, "calibration.grades").evidence["off"] == ["band 1"]
    table = sound()
    deciles = run(table).grades.slices
    assert [part.rows for part in deciles] == [400] * 10
    assert deciles[-1].level.observed == pytest.approx(table.nlargest(400, "p").y.mean())


def test_one_default_in_a_grade_that_expects_none_is_no_finding():
    table = graded().assign(p=lambda t: t.p.where(t.grade != "A", 1e-7))
    table["y"] *= (table.grade != "A") | (table.index == table.query("grade == 'A' and y == 1").index[0])
    assert status(run(table, model=GRADED), "calibration.grades") == "pass"


def test_a_fault_of_the_whole_gives_one_warning():
    result = run(sound().assign(p=lambda t: t.p / 2))
    assert (problems(result), status(result, "calibration.grades")) == (
        {("calibration.reliability", None): "warn"},
        "note",
    )


def test_grades_of_a_score_that_is_no_probability_are_still_ordered():
    table = graded({1: 10}).assign(p=lambda t: 600 - 20 * logit(t.p))
    result = run(table, model={**GRADED, "direction": "lower"})
    assert [part.name for part in result.grades.slices] == list("ABCD")
    assert "“B” is predicted below grade “C”" in finding(result, "calibration.grade-order").message
    assert status(result, "calibration.grades") == "unchecked"


def test_a_grade_of_a_handful_has_no_figure():
    table = graded()
    table.loc[:4, "grade"] = "Z"
    pooled = run(table, model=GRADED).grades.slices[-1]
    assert (pooled.is_pool, pooled.rows, pooled.level, pooled.outcome.value) == (True, 5, None, None)


@pytest.mark.parametrize("model", [{"threshold": 0.01}, {"threshold": 0.01, **GRADED}])
def test_a_score_that_is_constant_within_a_grade_is_no_failure_to_rank(model):
    assert problems(run(graded(), {"segments": "grade"}, model)) == {}


def test_the_intercept_and_slope_are_those_of_a_logistic_fit_and_can_be_required():
    table = sound().assign(p=lambda t: expit(1.3 * logit(t.p) + 0.2))
    required = {"calibration_slope": {"min": 0.9}, "intercept": {"min": -0.5, "max": 0.5}}
    result, log_odds = run(table, decision={"requirements": required}), logit(table.p)
    level = sm.GLM(table.y, np.ones(len(table)), sm.families.Binomial(), offset=log_odds).fit()
    slope = sm.Logit(table.y, sm.add_constant(log_odds)).fit(disp=0).params.iloc[1]
    assert result.calibration.intercept.value == pytest.approx(level.params.iloc[0], abs=1e-6)
    assert result.calibration.intercept.error == pytest.approx(level.bse.iloc[0], rel=0.2)
    assert result.metrics["calibration_slope"].value == pytest.approx(slope, abs=1e-6)
    assert [status(result, "metric.requirement", name) for name in ("calibration_slope", "calibration_intercept")] == [
        "fail",
        "pass",
    ]


def test_psi_and_observed_over_expected_as_requirements():
    decision = {"requirements": {"psi": {"max": 0.1}, "observed_over_expected": {"min": 0.8, "max": 1.2}}}
    table = dated(8000)
    shifted = table.assign(p=table.p.where(table.split == "train", table.p / 2))
    for rows, expected in ((table, "pass"), (shifted, "fail")):
        result = run(rows, {"split": "split"}, decision=decision)
        assert {status(result, "metric.requirement", name) for name in decision["requirements"]} == {expected}
    train, test = (shifted.p[shifted.split == side] for side in ("train", "test"))
    shares = np.histogram(test, np.r_[-1, train.quantile(np.arange(1, 10) / 10), 2])[0] / len(test)
    assert result.metrics["psi"].value == pytest.approx((shares - 0.1) @ np.log(shares / 0.1), rel=0.02)
    assert "no training rows" in run(table, decision=decision).metrics["psi"].why


def test_named_samples_stand_side_by_side():
    table = sound(6000).assign(sample=np.resize(["dev", "OOS", "OOT1", "OOT2"], 6000))
    split = {"column": "sample", "train": "DEV", "validation": "OOS", "test": ["OOT1", "OOT2"]}
    result = run(table, {"split": split})
    assert [(part.name, part.rows) for part in result.samples.slices] == [
        ("DEV", 1500),
        ("OOS", 1500),
        ("OOT1 and OOT2", 3000),
    ]
    for part, (_, rows) in zip(result.samples.slices, table.groupby(table["sample"].str[:3].str.upper()), strict=True):
        assert part.metrics["observed_over_expected"].value == pytest.approx(rows.y.sum() / rows.p.sum())
    assert "'OOT2', which the spec does not name" in refusal(table, {"split": split | {"test": "OOT1"}})
    assert "stands twice" in refusal(table, {"split": split | {"train": "oos"}})
    assert "train: DEV" in refusal(table, {"split": "sample"})
