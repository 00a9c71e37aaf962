"""A user's own metrics, and built-in ones with parameters, get all that the others get."""

import sys
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import xlogy
from sklearn import metrics as sklearn

import audit
from audit import Metric
from audit.spec.overrides import parse_overrides
from tests.helpers import (
    CLASS_SCORES,
    VALUE,
    command,
    dated,
    differences,
    finding,
    quantity,
    sound,
    spec_of,
    status,
    three_classes,
)


def _huber(y_true, y_pred, *, delta=1.0):
    """Squared up to delta, and linear beyond."""
    error = np.abs(y_true - y_pred)
    return np.where(error <= delta, error**2 / 2, delta * (error - delta / 2))


HUBER = Metric.from_loss("huber", _huber, tasks="regression", label="Huber loss", bounds=(0, np.inf))
SQUARED = Metric.from_loss("squared", lambda y, p: (y - p) ** 2, bounds=(0, np.inf))
JACCARD = Metric.from_confusion("jaccard", lambda tp, fp, fn, tn: tp / (tp + fp + fn), bounds=(0, 1))
AT = {"threshold": 0.2}


def run(plugins, source, *arguments, **sections):
    return audit.run(spec_of(source, *arguments, **sections), plugins=plugins)


def refusal(*arguments, **sections):
    with pytest.raises(audit.InputError) as caught:
        run(*arguments, **sections)
    return str(caught.value)


def weighted(table):
    return table.assign(w=np.random.default_rng(1).uniform(0.2, 3, len(table)))


def ends(estimate):
    return pytest.approx([estimate.value, estimate.low, estimate.high], rel=1e-9)


def test_values_equal_scikit_learns_under_weights():
    rows = weighted(sound())
    result = run([JACCARD], rows, {"weight": "w"}, AT, decision={"metric": "fbeta(beta=2)"})
    arguments = {"y_true": rows.y, "y_pred": rows.p >= 0.2, "sample_weight": rows.w}
    assert result.metrics["jaccard"].value == pytest.approx(sklearn.jaccard_score(**arguments))
    assert result.metrics["fbeta(beta=2)"].value == pytest.approx(sklearn.fbeta_score(**arguments, beta=2))
    rows = weighted(quantity())
    result = run([], rows, {"weight": "w"}, VALUE, decision={"metric": "pinball( quantile = .90 )"})
    expected = sklearn.mean_pinball_loss(rows.y, rows.p, alpha=0.9, sample_weight=rows.w)
    assert result.metrics["pinball(quantile=0.9)"].value == pytest.approx(expected)


@pytest.mark.parametrize("decision", [{}, {"prevalence": 0.02}, {"capacity": "10%"}])
def test_a_copy_of_a_built_in_metric_gets_its_interval_and_its_comparisons(decision):
    own_f1 = Metric.from_confusion("own_f1", lambda tn, fn, fp, tp: 2 * tp / (2 * tp + fp + fn), bounds=(0, 1))
    rows = weighted(sound()).assign(q=lambda rows: (rows.p**1.3).round(2))
    sections = {"decision": decision, "challengers": [{"score": "q"}]}
    result = run([SQUARED, own_f1], rows, {"weight": "w"}, **sections)
    for own, built_in in (("squared", "brier"), ("own_f1", "f1")):
        for found in (result.metrics, result.challengers[0].metrics, result.challengers[0].differences):
            assert ends(found[built_in]) == [found[own].value, found[own].low, found[own].high]
        assert result.best_trivial(own).metrics[own].value == pytest.approx(
            result.best_trivial(built_in).metrics[built_in].value
        )


def test_a_multiclass_loss_gets_codes_and_probabilities_in_the_order_of_the_classes():
    own = Metric.from_loss("own", lambda y, p: -np.log(p[np.arange(len(y)), y]), tasks="multiclass", bounds=(0, np.inf))
    shuffled = CLASS_SCORES | {"class_scores": {"z": "pz", "x": "px", "y": "py"}}
    result = run(own, three_classes(levels=(1, 0, -1)), model=shuffled)
    found = result.metrics["own"]
    assert [found.value, found.low, found.high] == ends(result.metrics["log_loss"])
    best = result.best_trivial("log_loss").metrics["log_loss"].value
    assert result.best_trivial("own").metrics["own"].value == pytest.approx(best)


def test_segments_periods_and_their_gaps():
    rows = dated().assign(group=lambda rows: np.where(rows.a > 0, "high", "low"))
    result = run([SQUARED, JACCARD], rows, {"segments": ["group"], "time": "t"}, AT)
    by_group = ((rows.y - rows.p) ** 2).groupby(rows.group).mean()
    high, low = result.segments[0].slices
    assert [high.metrics["squared"].value, low.metrics["squared"].value] == pytest.approx(by_group.tolist())
    assert high.gaps["squared"].value == pytest.approx(by_group["high"] - by_group["low"])
    assert high.gaps["squared"].p < 1e-6
    january = rows[rows.t.dt.month == 1]
    found = result.periods.slices[0].metrics["jaccard"]
    assert found.low < found.value == pytest.approx(sklearn.jaccard_score(january.y, january.p >= 0.2))


def test_requirements_claims_and_waivers():
    rows = sound()
    value = sklearn.jaccard_score(rows.y, rows.p >= 0.2)

    def required(least, **sections):
        return run(JACCARD, rows, model=AT, decision={"requirements": {"jaccard": {"min": least}}}, **sections)

    statuses = [status(required(value + gap), "metric.requirement", "jaccard") for gap in (-0.1, -0.001, 0.1)]
    assert statuses == ["pass", "warn", "fail"]
    (low, high), *_ = required(value - 0.02).operating.feasible
    assert min(sklearn.jaccard_score(rows.y, rows.p >= at) for at in (low, high)) >= value - 0.02
    waiver = {
        "rule": "metric.requirement",
        "subject": "jaccard",
        "reason": "Known.",
        "by": "Risk",
        "until": "2099-01-01",
    }
    assert finding(required(0.9, waivers=[waiver]), "metric.requirement", "jaccard").waiver.by == "Risk"
    claimed = run(JACCARD, rows, model=AT | {"claims": {"val_jaccard": 0.9}})
    assert status(claimed, "metric.claim", "jaccard") == "fail"


def test_a_model_must_beat_the_best_constant_for_the_loss_and_not_only_the_mean():
    rows, decision = quantity(), {"metric": "pinball(quantile=0.95)"}
    constant = rows.assign(p=rows.y.quantile(0.95) + rows.b / 1000 - 0.5)
    result = run([], constant, model=VALUE, decision=decision)
    name = result.yardstick
    assert result.metrics[name].value < result.baselines[0].metrics[name].value  # it does beat the mean
    assert (name, status(result, "baseline.trivial")) == ("pinball(quantile=0.95)", "fail")
    rows = rows.assign(p=rows.p + 1.645, group=["north", "south"] * 1500)
    true_quantile = run([], rows, {"segments": "group"}, VALUE, decision=decision)
    assert true_quantile.advice.tune_on == name
    assert status(true_quantile, "baseline.trivial") == "pass"
    assert true_quantile.verdict == "pass"


def test_the_best_constant_is_that_of_an_independent_search():
    rows = quantity(20_000).assign(y=lambda rows: np.exp(rows.y - 20))
    least = minimize_scalar(lambda value: _huber(rows.y, value).mean(), bounds=(0, 20)).fun
    assert run(HUBER, rows, model=VALUE).best_trivial("huber").metrics["huber"].value == pytest.approx(least, rel=1e-5)
    lopsided = Metric.from_loss("lopsided", lambda y, p: 10 * y * (1 - p) ** 2 + (1 - y) * p**2)
    rows = sound()
    least = minimize_scalar(lambda p: np.mean(10 * rows.y * (1 - p) ** 2 + (1 - rows.y) * p**2), bounds=(0, 1)).fun
    assert run(lopsided, rows).best_trivial("lopsided").metrics["lopsided"].value == pytest.approx(least, rel=1e-3)


def test_a_metric_that_a_trivial_rule_maxes_out_is_not_the_primary_one():
    found = Metric.from_confusion("found", lambda tp, fp, fn, tn: tp / (tp + fn))
    result = run(found, sound(), model=AT, decision={"metric": "found"})
    assert (result.yardstick, status(result, "baseline.trivial")) == ("roc_auc", "pass")
    assert "flagging everyone gets a perfect score" in finding(result, "metric.misleading", "found").message
    assert run(JACCARD, sound(), model=AT, decision={"metric": "jaccard"}).yardstick == "jaccard"


def test_parameters_make_metrics_of_their_own():
    rows = quantity()
    result = run(HUBER, rows, model=VALUE, decision={"requirements": {"huber(delta=0.1)": {"max": 1}}})
    values = [result.metrics[name].value for name in ("huber", "huber(delta=0.1)")]
    assert values == pytest.approx([_huber(rows.y, rows.p, delta=delta).mean() for delta in (1, 0.1)])
    assert [(record.params, record.plugin) for record in result.extra_metrics if not record.automatic] == [
        ({"delta": 1}, True),
        ({"delta": 0.1}, True),
    ]


def test_what_cannot_be_computed_is_undefined_and_meets_no_requirement():
    logarithm = Metric.from_loss("logarithm", lambda y, p: np.log(y - 18) * 0, tasks="regression")
    result = run(logarithm, quantity(), model=VALUE, decision={"requirements": {"logarithm": {"max": 9}}})
    assert (result.metrics["logarithm"].value, status(result, "metric.requirement", "logarithm")) == (None, "fail")
    margins = run([SQUARED, JACCARD], sound().assign(p=lambda rows: rows.a + rows.b))
    assert margins.metrics["squared"].why == "the scores are not probabilities"
    assert "no threshold" in margins.metrics["jaccard"].why


def test_a_headline_that_cannot_be_computed_earns_no_pass():
    logarithm = Metric.from_loss("own", lambda y, p: np.log(p / y) ** 2, undefined="some predictions are negative")
    rows = quantity()
    rows.loc[7, "p"] = -1
    result = run(logarithm, rows, model=VALUE, decision={"metric": "own"})
    assert (result.yardstick, status(result, "metric.misleading", "own")) == ("rmse", "warn")
    assert "some predictions are negative" in finding(result, "metric.misleading", "own").message


def test_a_loss_may_refuse_the_constants_that_the_audit_tries():
    def deviance(y, p):
        if (p <= 0).any():
            raise ValueError("a Poisson mean is positive")
        return 2 * (xlogy(y, y / p) - y + p)

    rows = quantity().assign(p=lambda rows: np.exp(rows.a - 1))
    rows["y"] = np.random.default_rng(0).poisson(rows.p)
    result = run(Metric.from_loss("poisson", deviance), rows, model=VALUE, decision={"metric": "poisson"})
    expected = sklearn.mean_poisson_deviance(rows.y, np.full(len(rows), rows.y.mean()))
    assert result.best_trivial("poisson").metrics["poisson"].value == pytest.approx(expected)
    assert status(result, "baseline.trivial") == "pass"


def test_a_whole_parameter_stays_an_integer_and_can_be_named_in_an_override():
    def missed(y, p, *, k=2):
        return ~(np.argsort(-p, 1)[:, :k] == y[:, None]).any(1)

    overrides = parse_overrides(["decision.requirements.missed(k=1.0).max=0.9", "title=f(x=1)"])
    plugin = Metric.from_loss("missed", missed, tasks="multiclass")
    result = audit.run(spec_of(three_classes(), model=CLASS_SCORES), overrides=overrides, plugins=plugin)
    assert result.metrics["missed(k=1)"].value == pytest.approx(1 - result.metrics["accuracy"].value)
    assert result.title == "f(x=1)"


def test_a_plugin_belongs_to_one_run_and_one_task_and_changes_no_other_figure():
    def in_place(y, p):
        p -= y
        return np.abs(p)

    with_plugin, without = run([Metric.from_loss("own", in_place), HUBER], sound()), run([], sound())
    assert with_plugin.metrics.keys() - without.metrics.keys() == {"own"}
    assert {name: with_plugin.metrics[name] for name in without.metrics} == without.metrics
    assert "--plugin" in refusal([], sound(), decision={"metric": "own"})
    assert "not a metric of a binary audit" in refusal(HUBER, sound(), decision={"metric": "huber"})


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Metric.from_loss("own", sklearn.mean_squared_error), "not their mean"),
        (lambda: Metric.from_loss("own", lambda y, p: y - p, bounds=(0, 1)), "outside its bounds"),
        (lambda: Metric.from_loss("own", lambda y, p: sys.exit(0)), "SystemExit at test_own_metrics.py"),
        (lambda: Metric.from_confusion("own", lambda tp, fp, fn, tn: tp / fp if fp else 0), "numpy arrays"),
        (lambda: Metric.from_confusion("own", lambda tp, fp, fn, tn: fn / (tp + fn)), "greater_is_better=False"),
        (lambda: Metric.from_confusion("own", lambda tp, fp, fn, tn: 100 * tp - 25 * fp), "divide it by"),
        (lambda: Metric.from_confusion("own", lambda tp, fp, fn, tn: tp / np.sum([tp, fn])), "other elements"),
        (lambda: Metric.from_loss("own", lambda y, p: np.abs(y - p) / y.mean()), "other elements"),
        (lambda: Metric.from_loss("own", lambda y, p: np.abs(y - p / p.max())), "other elements"),
        (lambda: Metric.from_loss("brier", _huber), "is a built-in metric"),
        (lambda: Metric.from_loss("My Loss", _huber), "cannot name a metric"),
        (lambda: Metric.from_loss("own", _huber, tasks="ranking"), "is not a task"),
        (lambda: Metric.from_loss("own", lambda y, p, *, k: y), "no default"),
        (lambda: [SQUARED, Metric.from_loss("squared", _huber)], "Two plugins"),
        (lambda: [_huber], "not a function"),
    ],
)
def test_a_faulty_metric_is_refused_with_its_cause(make, cause):
    with pytest.raises(audit.InputError, match=cause):
        run(make(), sound(400))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pinball(q=0.9)", "no parameter 'q'"),
        ("pinball(0.9)", "by name"),
        ("pinball(quantile=90)", "between 0 and 1"),
        ("mae(power=2)", "It has none"),
    ],
)
def test_faulty_parameters_are_refused_with_their_cause(name, cause):
    assert cause in refusal([], quantity(400), model=VALUE, decision={"metric": name})


def test_a_drop_is_found_in_the_history_and_the_stored_result_renders_without_the_plugin():
    def audited(rows):
        spec = spec_of(rows, {"segments": ["group"]}, VALUE, decision={"metric": "huber"})
        return audit.run(spec, plugins=HUBER, history="history")

    rows = quantity().assign(group=["north", "south"] * 1500)
    before, after = audited(rows), audited(rows.assign(p=rows.p - rows.a))
    assert after.change.metrics["huber"].before == before.metrics["huber"]
    assert status(after, "stability.since-last") == "warn"
    assert "Huber loss from" in finding(after, "stability.since-last").message
    after.save("out", ["html", "json"])
    done = command("render", "out", "--out", "again", "--format", "html,pdf,md,junit")
    assert (done.returncode, done.stderr) == (0, "")
    page = Path("again/report.html").read_text()
    assert page == Path("out/report.html").read_text()
    assert "Squared up to delta, and linear beyond." in page
    assert after.metric("huber").show(after.segments[0].slices[0].metrics["huber"].value) in page
    assert audit.verify("out", after) == []


def test_a_cluster_gives_the_same_result(client):
    rows = sound(6000).assign(group=["north", "south"] * 3000, split=["train"] * 3000 + ["test"] * 3000)
    keys, plugins = {"segments": ["group"], "split": "split"}, [SQUARED, JACCARD]
    spread = spec_of(dd.from_pandas(rows, npartitions=4), keys, AT)
    on_cluster = audit.run(spread, plugins=plugins, cluster=client.scheduler.address)
    assert differences(on_cluster, run(plugins, rows, keys, AT)) == []


def test_a_redefined_metric_starts_a_new_trend():
    def audited(seed, metric):
        spec = spec_of(quantity(seed=seed), model=VALUE, decision={"metric": "huber"})
        result = audit.run(spec, plugins=metric, history="history")
        return result, result.save(f"out{seed}", "html")[0].read_text()

    audited(0, HUBER)
    same, page = audited(1, HUBER)
    assert "huber" in same.change.metrics and "Huber loss runs from" in page
    assert "<polyline" in Path("history/index.html").read_text()
    other, page = audited(2, Metric.from_loss("huber", lambda y, p: 9 * np.abs(y - p), label="Huber loss"))
    assert "huber" not in other.change.metrics and "Huber loss runs from" not in page
    assert "<polyline" not in Path("history/index.html").read_text()
    assert status(other, "stability.since-last") == "pass"
