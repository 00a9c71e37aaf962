import pytest

from audit.core.estimate import Estimate
from audit.core.threshold import Threshold
from tests.checks.parts import CHANCE, CLEAR, comparison, difference, estimate, own_metric


def against(audited, kind, metric, level, gap, **fields):
    """Make `metric` the primary one, and give the model one baseline or challenger."""
    return audited.but(
        {
            "yardstick": metric,
            f"metrics.{metric}": estimate(level + gap.value),
            "challengers" if kind == "challenger" else "baselines": [comparison(kind, metric, level, gap, **fields)],
        }
    )


@pytest.mark.parametrize(
    ("metric", "level", "gap", "expected", "reason"),
    [
        ("roc_auc", 0.5, difference(0), "fail", "no better"),
        ("roc_auc", 0.5, difference(0.039), "fail", "too small"),
        ("roc_auc", 0.5, difference(0.041), "pass", "It leads by"),
        ("roc_auc", 0.5, difference(0.1, 0.11), "warn", "too few cases"),
        ("roc_auc", 0.5, difference(0.3, reliable=False), "warn", "too few cases"),
        # 2% of the distance from perfect is 0.002, and 2% of the loss is 0.01.
        ("accuracy", 0.9, difference(0.001, 0.0009), "fail", "too small"),
        ("accuracy", 0.9, difference(0.0012, 0.0009), "pass", "It leads by"),
        ("cost", 0.5, difference(-0.008, 0.001), "fail", "too small"),
        ("log_loss", 0.5, difference(-0.008, 0.001), "pass", "It leads by"),  # since the scores rank well
        ("cost", 0.5, difference(-0.01, 0.001), "pass", "It leads by"),
        ("log_loss", 0.5, difference(0.1), "fail", "no better"),
    ],
)
def test_the_lead_over_a_trivial_rule(binary, metric, level, gap, expected, reason):
    found = against(binary, "trivial", metric, level, gap).finding("baseline.trivial")
    assert found.status == expected and reason in found.message


@pytest.mark.parametrize(("gap", "expected"), [(-0.008, "fail"), (-0.01, "pass")])
def test_a_model_that_hardly_ranks_needs_the_full_gain_in_log_loss(binary, gap, expected):
    weak = binary.but({"metrics.roc_auc": estimate(0.52)})
    assert against(weak, "trivial", "log_loss", 0.5, difference(gap, 0.001)).status("baseline.trivial") == expected


@pytest.mark.parametrize(("positives", "expected"), [(10, "pass"), (9, "warn"), (0, "warn")])
def test_a_lead_needs_ten_cases(binary, positives, expected):
    assert binary.but({"data.class_rows": [990, positives]}).status("baseline.trivial") == expected


@pytest.mark.parametrize(
    ("record", "gap", "expected"),
    [
        (own_metric("profit"), difference(5, 1), "pass"),
        (own_metric("profit"), difference(-5, 1), "fail"),
        (own_metric("regret(rate=2)", better=-1), difference(-5, 1), "pass"),
        (own_metric("regret(rate=2)", better=-1), difference(5, 1), "fail"),
        # On ROC-AUC's own limit, a lead of 0.05 would be worth having.
        (own_metric("roc_auc_points"), difference(1, 0.5), "fail"),
    ],
)
def test_a_users_metric_is_judged_in_its_own_direction_and_on_its_own_scale(binary, record, gap, expected):
    audited = against(binary.but({"extra_metrics": [record]}), "trivial", record.name, 100, gap)
    found = audited.finding("baseline.trivial")
    assert found.status == expected and found.message.startswith("On house metric the model scores")


def test_a_metric_that_no_trivial_rule_has_earns_no_pass(binary):
    audited = binary.but({"extra_metrics": [own_metric("odds")], "yardstick": "odds", "metrics.odds": estimate(7)})
    found = audited.finding("baseline.trivial")
    assert found.status == "warn"
    assert found.message == "The model cannot be judged: house metric is undefined for every trivial rule."


@pytest.mark.parametrize(
    ("auc", "expected"),
    [
        (estimate(0.44), "warn"),
        (estimate(0.46), "pass"),
        (estimate(0.4, 0.09), "pass"),
        (Estimate(why="the evaluated rows hold only one class"), "unchecked"),
    ],
)
def test_scores_that_run_backwards(binary, auc, expected):
    assert binary.but({"metrics.roc_auc": auc}).status("baseline.reversed") == expected


@pytest.mark.parametrize(
    ("gap", "expected"),
    [
        (difference(0.02), "pass"),
        (difference(0.005), "note"),
        (difference(-0.029), "note"),
        (difference(-0.031, p=CLEAR), "warn"),
        (difference(-0.1, p=CHANCE), "note"),
    ],
)
def test_the_lead_over_a_simple_model(binary, gap, expected):
    assert against(binary, "simple", "roc_auc", 0.8, gap).status("baseline.simple") == expected


def test_the_best_simple_model_of_a_quantity_has_the_least_error(regression):
    baselines = [comparison("simple", "rmse", rmse, difference(1 - rmse), name=f"at {rmse}") for rmse in (2, 0.5, 3)]
    found = regression.but({"baselines": baselines}).finding("baseline.simple")
    assert found.status == "warn" and found.message.endswith("and at 0.5 0.500.")


@pytest.mark.parametrize(
    ("metric", "gap", "fields", "expected"),
    [
        ("roc_auc", difference(0.02), {}, "pass"),
        ("roc_auc", difference(-0.009), {}, "note"),
        ("roc_auc", difference(-0.011, p=CLEAR), {}, "warn"),
        ("roc_auc", difference(-0.1, p=CHANCE), {}, "note"),
        ("roc_auc", difference(-0.1, p=0.06), {}, "pass"),
        ("roc_auc", difference(-0.1), {"unfair": ["it leaks"]}, "note"),
        ("f1", difference(-0.1), {"threshold": Threshold(value=0.5, source="default")}, "note"),
        ("flagged", difference(-0.1), {}, "unchecked"),
    ],
)
def test_the_lead_over_a_challenger(binary, metric, gap, fields, expected):
    assert against(binary, "challenger", metric, 0.8, gap, **fields).status("baseline.challenger") == expected


@pytest.mark.parametrize(("gap", "expected"), [(0.9, "note"), (1.1, "warn")])
def test_on_an_unbounded_loss_a_challenger_must_lead_by_a_share(regression, gap, expected):
    audited = regression.but({"extra_metrics": [own_metric("huber(delta=2)", better=-1, by_threshold=False)]})
    found = against(audited, "challenger", "huber(delta=2)", 100, difference(gap)).finding("baseline.challenger")
    assert found.status == expected and "the model trails by" in found.message
