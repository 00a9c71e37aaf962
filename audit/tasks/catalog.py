"""The tasks by name, and which of them a spec describes."""

from audit.core.registry import Registry
from audit.core.status import TaskName
from audit.core.task import Task
from audit.errors import InputError, nearest
from audit.spec.models import Spec
from audit.tasks.binary import Binary
from audit.tasks.multiclass import Multiclass
from audit.tasks.regression import Regression

TASKS: dict[TaskName, type[Task]] = {task.name: task for task in (Binary, Multiclass, Regression)}


def declared_task(spec: Spec) -> type[Task] | None:
    """Return the task that the spec names or implies. With hard decisions alone, only the data can tell."""
    implied: dict[type[Task], object] = {
        Binary: spec.dataset.positive or any(model.score for model in spec.models),
        Multiclass: any(model.class_scores for model in spec.models),
        Regression: any(model.value for model in spec.models),
    }
    tasks = {task for task, given in implied.items() if given or task.name == spec.dataset.task}
    if len(tasks) > 1 or (Regression in tasks and any(model.predicted for model in spec.models)):
        raise InputError(
            "The spec mixes tasks. 'score' and 'positive' are for binary audits, 'class_scores' for multiclass and "
            "'value' for regression; dataset.task, the model and its challengers must agree."
        )
    return next(iter(tasks), None if spec.model else Binary)


def has_numeric_target(spec: Spec) -> bool:
    """Tell whether the target is read as numbers, and not as the names of classes."""
    task = declared_task(spec)
    return task is not None and not task.has_classes


def task_for_classes(classes: int) -> type[Task]:
    return Multiclass if classes > 2 else Binary


def check_spec(spec: Spec, task: type[Task], registry: Registry) -> None:
    """Refuse keys, metrics and costs that the task would ignore or could not use."""
    if keys := task.unsupported_keys(spec):
        raise InputError(f"{keys[0]} does not apply to a {task.name} audit. Remove it.")
    for name in spec.named_metrics:
        metric, _ = registry.parse(name)
        if task.name not in metric.tasks:
            valid = [other.name for other in registry.known_metrics.values() if task.name in other.tasks]
            hint = (
                f"Its plugin's tasks are: {', '.join(metric.tasks)}."
                if registry.defines(metric)
                else nearest(name, valid)
            )
            raise InputError(f"'{name}' is not a metric of a {task.name} audit. {hint}")
    if spec.decision.metric == "cost" and not spec.decision.costs:
        raise InputError("decision.metric is cost, but there are no decision.costs. Declare them.")
    if spec.decision.costs:
        task.check_costs(spec.decision)
