"""Which task a spec describes, and the refusal of keys that the task would ignore."""

from typing import get_args

from audit.core.metrics import METRICS
from audit.core.status import TaskName
from audit.errors import InputError, nearest
from audit.spec.decision import Outcome
from audit.spec.models import Spec
from audit.spec.section import Column


def declared_task(spec: Spec) -> TaskName | None:
    """None where only the data can tell: hard decisions may have two classes or more."""
    implied: dict[TaskName, object] = {
        "binary": spec.dataset.positive or any(model.score for model in spec.models),
        "multiclass": any(model.class_scores for model in spec.models),
        "regression": any(model.value for model in spec.models),
    }
    tasks = {task for task, given in implied.items() if given or task == spec.dataset.task}
    if len(tasks) > 1 or ("regression" in tasks and any(model.predicted for model in spec.models)):
        raise InputError(
            "The spec mixes tasks. 'score' and 'positive' are for binary audits, 'class_scores' for multiclass and "
            "'value' for regression; dataset.task, the model and its challengers must agree."
        )
    return next(iter(tasks), None if spec.model else "binary")


def refuse_foreign_keys(spec: Spec, task: TaskName) -> None:
    decision, labels = spec.decision, spec.dataset.labels
    binary_only = {
        "decision.capacity": decision.capacity,
        "decision.prevalence": decision.prevalence,
        "decision.outcomes": decision.outcomes,
        "dataset.labels.absent: negative": labels and labels.absent == "negative",
        "model.class_weight": task == "regression" and any(model.class_weight for model in spec.models),
        "decision.priority": task == "regression" and decision.priority,
    }
    for key, given in binary_only.items():
        if given and task != "binary":
            raise InputError(f"{key} does not apply to a {task} audit. Remove it.")
    named = [decision.metric, *decision.requirements]
    for model in spec.models:
        named += [model.tuned_on, *model.claims]
    valid = [name for name, metric in METRICS.items() if task in metric.tasks]
    for name in named:
        if name in METRICS and name not in valid:
            raise InputError(f"'{name}' is not a metric of a {task} audit. {nearest(name, valid)}")
    if decision.metric == "cost" and not decision.costs:
        raise InputError("decision.metric is cost, but there are no decision.costs. Declare them.")
    if decision.costs:
        _check_costs(spec, task)


def _check_costs(spec: Spec, task: TaskName) -> None:
    costs = spec.decision.costs
    if any(isinstance(cost, dict) != (task == "multiclass") for cost in costs.values()):
        shape = "actual class: {predicted class: cost}" if task == "multiclass" else "a number or {column: name}"
        raise InputError(f"In a {task} audit, each of decision.costs is written as {shape}.")
    if task == "multiclass":
        return
    valid = get_args(Outcome) if task == "binary" else ("over", "under")
    for key in costs:
        if key not in valid:
            raise InputError(f"decision.costs: unknown key '{key}'. {nearest(key, valid)}")
    if task == "regression":
        if any(not isinstance(cost := costs.get(key, 0), Column) and cost <= 0 for key in valid):
            raise InputError("decision.costs needs 'over' and 'under': the positive cost of one unit of each error.")
        return
    for wrong, right in (("false_positive", "true_negative"), ("false_negative", "true_positive")):
        pair = costs.get(wrong, 0), costs.get(right, 0)
        if not any(isinstance(cost, Column) for cost in pair) and pair[0] <= pair[1]:
            raise InputError(
                f"decision.costs: {wrong} must cost more than {right}, which is 0 unless given. "
                "Costs are positive and benefits negative."
            )
