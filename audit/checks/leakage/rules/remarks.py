"""Sentences that several leakage rules add to a finding. Each starts with a space, or is empty."""

from audit.checks.leakage.result import FeatureRecord
from audit.core.metrics import METRICS
from audit.core.phrases import shown
from audit.core.rule import RuleContext
from audit.result.slices import Slice

_ASSUMED = " The spec gives neither model.features nor model.excludes, so the model is assumed to use it."


def assumption(context: RuleContext) -> str:
    model = context.spec.model
    return _ASSUMED if model and not model.names_features else ""


def performance_on(context: RuleContext, slices: list[Slice], offending: str, others: str) -> str:
    """A sentence on the model's performance on two sets of rows, the offending ones last."""
    names = [context.result.yardstick or "", "roc_auc", "balanced_accuracy", "accuracy", "mae"]
    for name in names if len(slices) == 2 else ():
        if all(name in each.metrics and each.metrics[name].value is not None for each in slices):
            rest, these = (shown(name, each.metrics[name]) for each in slices)
            return f" The model’s {METRICS[name].label} is {these} on {offending} and {rest} on {others}."
    return ""


def worth_of(context: RuleContext, feature: FeatureRecord) -> str:
    worth = context.result.leakage.worth
    if not worth or worth.features != [feature.name] or worth.drop.value is None:
        return ""
    figures = [shown(worth.metric, each) for each in (worth.with_leaks, worth.without)]
    return f" A plain scorecard’s {METRICS[worth.metric].label} is {figures[0]} with it and {figures[1]} without."
