"""Keys and values that name a metric, in any of its spellings. The run's registry is the context of validation."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

from audit.core.registry import Registry

ANY_LOSS = "loss"  # what Keras monitors by default, which could be any metric


def registry_of(info: ValidationInfo) -> Registry:
    """Return the registry that a spec is being validated with, or else one without plugins."""
    return info.context if isinstance(info.context, Registry) else Registry()


def spellings_by_metric(spellings: Iterable[str], registry: Registry) -> dict[str, str]:
    """Map each metric's own name to the key that stands for it."""
    by_name: dict[str, str] = {}
    for spelling in spellings:
        metric, _ = registry.parse(spelling)
        if metric.name in by_name:
            raise ValueError(f"'{by_name[metric.name]}' and '{spelling}' are both {metric.name}. Keep one of them")
        by_name[metric.name] = spelling
    return by_name


def metric_value(spelling: str, value: float, registry: Registry) -> float:
    """Put a value on the metric's own scale, within whose range it must lie."""
    metric, negated = registry.parse(spelling)
    low, high = metric.bounds
    if negated:
        low, high = 0.0 - high, 0.0 - low
    if not low <= value <= high:
        advice = "Write it with its minus sign, or drop 'neg_'" if negated else "Write 0.91 or 91%"
        raise ValueError(f"{spelling} lies between {low:g} and {high:g}, not at {value:g}. {advice}")
    return 0.0 - value if negated else value


def _metric_name(spelling: str, info: ValidationInfo) -> str:
    return registry_of(info).parse(spelling)[0].name


def _tuning_metric(spelling: object, info: ValidationInfo) -> str:
    """Name the metric that a model was tuned on. Squared error and RMSE pick the same model, so they count as one."""
    plain = str(spelling).lower().removeprefix("val_").removeprefix("neg_")
    if plain == ANY_LOSS:
        return plain
    if plain in ("mse", "mean_squared_error", "l2") and plain not in registry_of(info).metrics:
        return "rmse"
    return _metric_name(str(spelling), info)


MetricName = Annotated[str, AfterValidator(_metric_name)]
TuningMetric = Annotated[str, BeforeValidator(_tuning_metric)]
