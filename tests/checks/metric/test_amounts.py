"""Counts and amounts: deviances, the Lorenz curve, the choice of metric, and bias as a ratio."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import audit
from tests.checks.samples import claim_amounts, claims
from tests.helpers import VALUE, finding, problems, quantity, refusal, run, spec_of, status

EXPOSED = {"exposure": "years"}


def severities(rows=3000):
    random = np.random.default_rng(0)
    p = random.lognormal(7, 0.6, rows)
    return pd.DataFrame({"y": p * random.gamma(1.5, 1 / 1.5, rows), "p": p, "years": random.uniform(0.2, 1, rows)})


@pytest.mark.parametrize("dataset", [{}, EXPOSED, {"weight": "w"}, {"weight": "w", **EXPOSED}])
def test_deviances_agree_with_scikit_learn(dataset):
    table = severities().assign(w=np.arange(3000) % 3 + 1)
    result = run(table, dataset, VALUE, decision={"requirements": {"tweedie_deviance(power=1.2)": {"max": 1e9}}})
    exposure = table.years if "exposure" in dataset else 1
    weight = exposure * (table.w if "weight" in dataset else np.ones(3000))
    powers = {"poisson_deviance": 1, "gamma_deviance": 2, "tweedie_deviance": 1.5, "tweedie_deviance(power=1.2)": 1.2}
    for name, power in powers.items():
        expected = sk.mean_tweedie_deviance(table.y / exposure, table.p / exposure, sample_weight=weight, power=power)
        assert result.metrics[name].value == pytest.approx(expected)


def test_gini_and_lift_follow_the_lorenz_curve_of_rates():
    table = claims()
    result, ordered = run(table, EXPOSED, VALUE), table.iloc[np.argsort(table.p / table.years)]
    exposure, actual = (np.r_[0, ordered[name].cumsum() / ordered[name].sum()] for name in ("years", "y"))
    assert result.metrics["lorenz_gini"].value == pytest.approx(1 - 2 * sk.auc(exposure, actual))
    assert result.metrics["lift"].value == pytest.approx((1 - np.interp(0.9, exposure, actual)) / 0.1)
    assert run(table, EXPOSED, VALUE, decision={"metric": "gini"}).yardstick == "lorenz_gini"
    assert run(table.assign(p=0.1), model=VALUE).metrics["lorenz_gini"].value == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("table", "metric", "why"),
    [
        (claims(), "poisson_deviance", "counts"),
        (claim_amounts(), "tweedie_deviance", "amounts"),
        (severities(), "gamma_deviance", "positive amount"),
        (quantity(), "rmse", "neither"),
    ],
)
def test_the_true_mean_passes_on_the_metric_that_suits_its_target(table, metric, why):
    result = run(table, model=VALUE)
    assert (result.yardstick, why in result.yardstick_reason, problems(result)) == (metric, True, {})


def test_a_prediction_outside_the_deviances_domain_is_judged_on_rmse():
    result = run(claims().assign(p=lambda t: t.p - 0.02), model=VALUE)
    assert (result.yardstick, result.metrics["poisson_deviance"].value) == ("rmse", None)


def test_exposure_alone_is_no_skill():
    table = claims().assign(p=lambda t: t.years * 0.14)
    assert status(run(table, model=VALUE), "baseline.trivial") == "pass"
    found, flat = finding(run(table, EXPOSED, VALUE), "baseline.trivial"), table.y.sum() / table.years.sum()
    assert (found.status, found.evidence["rule"]) == ("fail", "a flat rate times exposure")
    expected = sk.mean_poisson_deviance(table.y / table.years, np.full(len(table), flat), sample_weight=table.years)
    assert found.evidence["trivial"] == pytest.approx(expected)


def test_a_scorecard_knows_the_exposure_too():
    weak = claims(100_000).assign(y=lambda t: np.random.default_rng(1).poisson(40 * t.p), p=lambda t: 40 * t.p)
    weak["p"] = np.sqrt(weak.p * weak.years * weak.y.sum() / weak.years.sum()) + np.arange(len(weak)) % 2 / 100
    assert status(run(weak, EXPOSED, VALUE), "baseline.simple") == "warn"


def test_half_the_price_warns_though_it_is_a_small_share_of_the_spread():
    table = claim_amounts().assign(p=lambda t: t.p * 0.7)
    found = finding(run(table, model=VALUE), "calibration.bias")
    assert (found.status, abs(found.evidence["bias"]) < 0.1) == ("warn", True)
    assert found.evidence["observed_over_expected"] == pytest.approx(table.y.sum() / table.p.sum())


@pytest.mark.parametrize(
    ("metric", "reason"), [("rmse", "even the true mean"), ("mae", "zero for everyone"), ("mape", "undefined")]
)
def test_a_metric_that_misleads_on_rare_counts_warns_and_does_not_condemn_the_model(metric, reason):
    result = run(claim_amounts(), model=VALUE, decision={"metric": metric})
    assert problems(result) == {("metric.misleading", metric): "warn"}
    assert reason in finding(result, "metric.misleading", metric).message


def test_mape_misleads_where_errors_are_large():
    table = severities().assign(y=lambda t: t.p * np.random.default_rng(1).lognormal(-0.32, 0.8, len(t)))
    result = run(table, model=VALUE, decision={"metric": "mape"})
    assert problems(result) == {("metric.misleading", "mape"): "warn"}
    assert "too low" in finding(result, "metric.misleading", "mape").message


def test_the_events_of_a_rare_count_are_its_rows_above_zero():
    table = claims(1000)
    assert finding(run(table, model=VALUE), "imbalance.few-events").evidence["rows"] == (table.y > 0).sum() < 100


def test_rows_without_an_exposure_are_accounted_for():
    table = claims().assign(years=lambda t: t.years.mask(t.index < 5, 0).mask(t.index == 9))
    assert run(table, EXPOSED, VALUE).rows.left_out == {"no_exposure": 6}
    assert "dataset.exposure does not apply" in refusal(claims().assign(y=lambda t: t.y > 0), EXPOSED)


def test_a_plugin_keeps_a_name_that_is_also_built_in():
    own = audit.Metric.from_loss("poisson_deviance", lambda y, p: np.abs(y - p), tasks="regression")
    result = audit.run(spec_of(claims(), model=VALUE), plugins=own)
    assert result.metrics["poisson_deviance"].value == pytest.approx(result.metrics["mae"].value)


def test_arrays_may_give_the_exposure():
    table = claims()
    result = audit.evaluate(table.y, table.p, exposure=table.years, task="regression")
    assert result.metrics["poisson_deviance"] == run(table, EXPOSED, VALUE).metrics["poisson_deviance"]


@pytest.mark.parametrize("split", [None, {"test_from": "2024-05-01"}])
def test_an_exposure_that_shrinks_over_time_draws_no_warning(split):
    table = claims(80_000)
    rate, day = table.p / table.years, np.arange(80_000) * 365 // 80_000
    table = table.assign(t=pd.Timestamp("2024") + pd.to_timedelta(day, "D"), years=(366 - day) / 366)
    table = table.assign(p=rate * table.years, y=np.random.default_rng(1).poisson(rate * table.years))
    assert problems(run(table, {"time": "t", "split": split, **EXPOSED}, VALUE)) == {}
