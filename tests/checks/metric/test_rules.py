import pytest

from audit.checks.metric.result import Advice
from audit.core.estimate import Estimate
from audit.spec.decision import Requirement
from audit.spec.metric_keys import ANY_LOSS
from tests.checks.parts import class_detail, comparison, difference, estimate, own_metric


def judged_by(audited, metric, own, trivial):
    """Make a metric, given by its name or its record, the headline one."""
    name = metric if isinstance(metric, str) else metric.name
    return audited.but(
        {
            "extra_metrics": [] if isinstance(metric, str) else [metric],
            "spec.decision.metric": name,
            "metrics": audited.result.metrics | {name: estimate(own)},
            "baselines": [comparison("trivial", name, trivial, difference(own - trivial))],
        }
    )


@pytest.mark.parametrize(
    ("metric", "own", "trivial", "expected"),
    [
        ("accuracy", 0.95, 0.79, "pass"),
        ("accuracy", 0.95, 0.8, "warn"),
        ("accuracy", 0.76, 0.7, "pass"),
        ("accuracy", 0.74, 0.7, "warn"),
        ("accuracy", 0.6, 0.59, "pass"),
        ("recall", 0.9, 0.1, "warn"),
        (own_metric("jaccard", bounds=(0, 1)), 0.95, 0.8, "warn"),
        (own_metric("points", bounds=(0, 100)), 95, 79, "pass"),
        (own_metric("points", bounds=(0, 100)), 95, 81, "warn"),
        (own_metric("error_rate", better=-1, bounds=(0, 1)), 0.05, 0.21, "pass"),
        (own_metric("error_rate", better=-1, bounds=(0, 1)), 0.05, 0.19, "warn"),
        (own_metric("misses", better=-1, bounds=(0, None)), 12, 30, "pass"),
        (own_metric("misses", better=-1, bounds=(0, None)), 12, 0, "warn"),
        (own_metric("profit"), 900, 800, "pass"),
        (own_metric("squared", better=-1, bounds=(0, 1), by_threshold=False), 0.01, 0.02, "pass"),
    ],
)
def test_a_metric_that_a_trivial_rule_scores_well_on(binary, metric, own, trivial, expected):
    assert judged_by(binary, metric, own, trivial).status("metric.misleading") == expected


def test_a_pass_on_an_unbounded_metric_claims_no_more_than_was_shown(binary):
    message = judged_by(binary, own_metric("profit"), 900, 800).finding("metric.misleading").message
    assert message == "The model is judged by house metric, which is not shown to mislead here."


@pytest.mark.parametrize(("required", "expected"), [("precision", "pass"), ("roc_auc", "warn")])
def test_a_requirement_can_stop_recall_from_being_maxed_out(binary, required, expected):
    changes = {"spec.decision.metric": "recall", "spec.decision.requirements": {required: Requirement(min=0.5)}}
    assert binary.but(changes).status("metric.misleading") == expected


@pytest.mark.parametrize(
    ("metric", "priority", "expected"),
    [
        ("f1", "ranking", "warn"),
        ("roc_auc", "ranking", "pass"),
        ("roc_auc", "probability", "warn"),
        ("log_loss", "probability", "pass"),
        ("accuracy", "recall", "warn"),
        (own_metric("profit"), "ranking", "warn"),
        (own_metric("profit"), "probability", "warn"),
        (own_metric("profit"), "recall", "pass"),
        (own_metric("spherical", better=-1, by_threshold=False), "probability", "pass"),
    ],
)
def test_a_metric_against_the_priority(binary, metric, priority, expected):
    audited = judged_by(binary, metric, 0.9, 0.5).but({"spec.decision.priority": priority})
    assert audited.status("metric.misleading") == expected


F2 = own_metric("fbeta(beta=2)", bounds=(0, 1), params={"beta": 2}, plugin=False)


@pytest.mark.parametrize(
    ("metric", "miss", "expected"),
    [
        ("accuracy", 2, "pass"),
        ("accuracy", 2.1, "warn"),
        # The best threshold for an F-score of 0.5 is 0.5 / (1 + β²): a miss is worth 3 false alarms, or 9 for β = 2.
        ("f1", 5.9, "pass"),
        ("f1", 6.1, "warn"),
        (F2, 17.9, "pass"),
        (F2, 18.1, "warn"),
        (F2.model_copy(update={"plugin": True}), 100, "pass"),
    ],
)
def test_a_metric_against_the_cost_of_a_miss(binary, metric, miss, expected):
    costs = {"false_positive": 1.0, "false_negative": float(miss)}
    audited = judged_by(binary, metric, 0.5, 0.3).but({"spec.decision.costs": costs})
    assert audited.status("metric.misleading") == expected


PINBALL = own_metric("pinball(quantile=0.9)", -1, (0, None), False, params={"quantile": 0.9}, plugin=False)


@pytest.mark.parametrize(
    ("metric", "under", "expected", "words"),
    [
        ("mae", 2, "pass", "fits what is declared"),
        ("mae", 2.1, "warn", "treats both directions alike"),
        (PINBALL, 9, "pass", "not shown to mislead"),
        (PINBALL, 1, "warn", "weighs a shortfall 9.00 times as much as an excess, where the declared costs say 1.00"),
        (own_metric("linex", better=-1, by_threshold=False), 9, "pass", "not shown to mislead"),
    ],
)
def test_a_loss_against_unequal_costs(regression, metric, under, expected, words):
    audited = judged_by(regression, metric, 1, 2).but({"spec.decision.costs": {"over": 1.0, "under": float(under)}})
    found = audited.finding("metric.misleading")
    assert found.status == expected and words in found.message


@pytest.mark.parametrize(
    ("metric", "recall", "expected"),
    [
        ("f1_macro", estimate(0.48), "warn"),
        ("f1_macro", estimate(0.5), "pass"),
        ("f1_macro", estimate(0, 0), "warn"),
        ("f1_macro", Estimate(why="it never occurs"), "pass"),
        (own_metric("loss_macro", better=-1, by_threshold=False), estimate(0.1), "pass"),
    ],
)
def test_an_average_that_hides_a_class(multiclass, metric, recall, expected):
    audited = judged_by(multiclass, metric, 0.9, 0.3).but({"class_details": [class_detail(recall)]})
    assert audited.status("metric.misleading") == expected


@pytest.mark.parametrize(("metric", "field"), [("rmse", "top_squared_share"), ("mape", "small_target_share")])
@pytest.mark.parametrize(("share", "expected"), [(0.5, "pass"), (0.51, "warn"), (None, "pass")])
def test_an_error_that_a_few_rows_hold(regression, metric, field, share, expected):
    audited = regression.but({"spec.decision.metric": metric, f"errors.{field}": share})
    assert audited.status("metric.misleading") == expected


def test_tuning_on_an_unnamed_loss_is_not_judged_but_on_a_users_metric_is(binary):
    assert binary.but({"spec.model.tuned_on": ANY_LOSS}).status("metric.misleading") == "unchecked"
    audited = binary.but({"spec.model.tuned_on": "profit", "extra_metrics": [own_metric("profit")]})
    assert audited.finding("metric.misleading").message.startswith("The model is tuned on house metric")


@pytest.mark.parametrize(("operate_by", "expected"), [("cost", "pass"), (None, "note")])
def test_a_metric_to_operate_by(binary, operate_by, expected):
    advice = Advice(tune_on="log_loss", operate_by=operate_by, reason="It suits")
    found = binary.but({"advice": advice}).finding("metric.choice")
    assert found.status == expected and "Tune on log loss" in found.message


REGRET = own_metric("regret(rate=2)", better=-1)


@pytest.mark.parametrize(
    ("name", "claimed", "source", "expected"),
    [
        ("recall", 0.8, "declared", "pass"),
        ("recall", 0.803, "declared", "note"),
        ("recall", 0.81, "declared", "warn"),
        ("recall", 0.84, "declared", "fail"),
        ("recall", 0.84, "default", "warn"),
        (REGRET.name, 0.84, "declared", "note"),
        (REGRET.name, 0.79, "declared", "warn"),
        (REGRET.name, 0.77, "declared", "fail"),
    ],
)
def test_a_claim_against_an_estimate_of_0_804(binary, name, claimed, source, expected):
    changes = {"spec.model.claims": {name: claimed}, f"metrics.{name}": estimate(0.804, 0.02)}
    audited = binary.but(changes | {"threshold.source": source, "extra_metrics": [REGRET]})
    assert audited.status("metric.claim") == expected


@pytest.mark.parametrize("name", ["recall", REGRET.name])
@pytest.mark.parametrize(
    ("required", "changes", "expected"),
    [
        (Requirement(min=0.78), {}, "pass"),
        (Requirement(min=0.8), {}, "warn"),
        (Requirement(min=0.801), {}, "fail"),
        (Requirement(max=0.82), {}, "pass"),
        (Requirement(max=0.799), {}, "fail"),
        (Requirement(min=0.9), {"threshold.source": "default"}, "warn"),
        (Requirement(min=0.9), {"threshold.source": "costs", "operating.feasible": [(0.1, 0.2)]}, "warn"),
        (Requirement(min=0.9), {"operating.feasible": [(0.1, 0.2)]}, "fail"),
    ],
)
def test_a_requirement_against_an_estimate_of_0_8(binary, name, required, changes, expected):
    audited = binary.but({"spec.decision.requirements": {name: required}, f"metrics.{name}": estimate(0.8, 0.02)})
    assert audited.but(changes | {"extra_metrics": [REGRET]}).status("metric.requirement") == expected
