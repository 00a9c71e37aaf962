"""What several leakage rules share: sentences to add to a finding, each after a space or empty, and an order."""

from audit.checks.leakage.result import FeatureRecord
from audit.core.rule import RuleContext
from audit.result.slices import Slice

_ASSUMED = " The spec gives neither model.features nor model.excludes, so the model is assumed to use it."
_SOUND_SLICES = ("the other rows", "unseen")  # as a proof and an overlap name the rows that do not offend
_FALLBACK_METRICS = ("roc_auc", "balanced_accuracy", "accuracy", "mae")


def assumed_use(context: RuleContext) -> str:
    """Say that the model's use of a feature is only assumed, where the spec does not list its features."""
    model = context.spec.model
    return _ASSUMED if model and not model.names_features else ""


def performance_on(context: RuleContext, slices: list[Slice], others: str) -> str:
    """Compare the model's performance on the offending rows with that on the `others`, where both were measured."""
    sound = next((part for part in slices if part.name in _SOUND_SLICES), None)
    offending = next((part for part in slices if part.name not in _SOUND_SLICES), None)
    if sound is None or offending is None:
        return ""
    for name in (context.result.yardstick, *_FALLBACK_METRICS):
        if name not in sound.metrics or name not in offending.metrics:
            continue
        on_sound, on_offending = sound.metrics[name].value, offending.metrics[name].value
        if on_sound is not None and on_offending is not None:
            metric = context.result.metric(name)
            return (
                f" The model’s {metric.label} is {metric.show(on_offending)} on those rows and "
                f"{metric.show(on_sound)} on {others}."
            )
    return ""


def performance_without(context: RuleContext, slices: list[Slice]) -> str:
    """Compare the model's performance on all rows with that on the rows that do not offend, where it was measured."""
    result = context.result
    sound = next((part for part in slices if part.name in _SOUND_SLICES), None)
    for name in (result.yardstick, *_FALLBACK_METRICS) if sound else ():
        if sound and name in sound.metrics and name in result.metrics:
            metric = result.metric(name)
            with_them, without = (metric.show_estimate(each.metrics[name]) for each in (result, sound))
            return f"The model’s {metric.label} is {with_them} with them and {without} without."
    return ""


def worth_of(context: RuleContext, feature: FeatureRecord) -> str:
    """Say what a leak adds to a scorecard, where that was measured for it alone."""
    worth = feature.worth
    if not worth or worth.drop.value is None:
        return ""
    metric = context.result.metric(worth.metric)
    return (
        f" A plain scorecard’s {metric.label} is {metric.show_estimate(worth.with_leaks)} with it and "
        f"{metric.show_estimate(worth.without)} without."
    )
