"""The keys of the spec that only some tasks have."""

from collections.abc import Sequence

from audit.errors import InputError, nearest
from audit.spec.decision import Decision
from audit.spec.models import Spec


def binary_keys(spec: Spec) -> list[str]:
    """List the keys that the spec sets and that need a positive class."""
    decision, labels = spec.decision, spec.dataset.labels
    keys = {
        "decision.capacity": decision.capacity,
        "decision.prevalence": decision.prevalence,
        "decision.outcomes": decision.outcomes,
        "dataset.labels.absent: negative": labels and labels.absent == "negative",
    }
    return [key for key, given in keys.items() if given]


def classification_keys(spec: Spec) -> list[str]:
    """List the keys that the spec sets and that need classes."""
    keys = {
        "model.class_weight": any(model.class_weight for model in spec.models),
        "decision.priority": spec.decision.priority,
    }
    return [key for key, given in keys.items() if given]


def regression_keys(spec: Spec) -> list[str]:
    """List the keys that the spec sets and that need a numeric target."""
    keys = {
        "dataset.exposure": spec.dataset.exposure,
        "forecast.season": spec.forecast.season,
        "forecast.origin": spec.forecast.origin,
    }
    return [key for key, given in keys.items() if given]


def check_flat_costs(decision: Decision, task: str, outcomes: Sequence[str]) -> None:
    """Refuse costs unless each is a number or a column, under the name of one of the outcomes."""
    if any(isinstance(cost, dict) for cost in decision.costs.values()):
        raise InputError(f"In a {task} audit, each of decision.costs is written as a number or {{column: name}}.")
    for key in decision.costs:
        if key not in outcomes:
            raise InputError(f"decision.costs: unknown key '{key}'. {nearest(key, outcomes)}")
