"""Each feature's strength, and the shape of each suspect."""

from collections.abc import Iterator

from audit.checks.leakage.result import FeatureRecord, Suspicion, strongest_first
from audit.core.chart import MOST_BARS, Bars, Chart, Series, TimeSpan
from audit.result.record import Result
from audit.utils.wording import count, percent, quoted, shortened

MOST_PICTURES = 24


def windows_of_leaks(result: Result) -> Iterator[Chart]:
    """Chart each proven leak's window against the moment of decision, those that the model uses first."""
    features = sorted(strongest_first(result.features), key=lambda feature: not feature.used)
    windows = [(feature.name, feature.formula.window) for feature in features if feature.formula]
    for name, window in [(name, window) for name, window in windows if window][:MOST_PICTURES]:
        title = f"{quoted(shortened(name, 60))} reads what was not known at the decision"
        yield TimeSpan(title, **window.model_dump())


def feature_strengths(result: Result) -> Iterator[Chart]:
    """Chart how well the strongest features predict the target, each on its own."""
    features = strongest_first(feature for feature in result.features if feature.strength)[:MOST_BARS]
    if not features:
        return
    yield Bars(
        f"The strongest feature on its own is {quoted(shortened(features[0].name, 60))}",
        [feature.name for feature in features],
        [Series("", [feature.strength for feature in features], texts=list(map(_strength_text, features)))],
        f"{result.leakage.strength_name} of each feature alone, from chance at 0.5",
        start=0.5,
        looks=["leak" if feature.is_late or feature.suspicion else "model" for feature in features],
    )


def _strength_text(feature: FeatureRecord) -> str:
    remark = " suspect" if feature.suspicion else " verified" if feature.timing == "verified" else ""
    if feature.is_late:
        remark = " too late"
    return f"{feature.strength:.2f}{remark}{'' if feature.used else ', not used'}"


def outcome_by_suspect(result: Result) -> Iterator[Chart]:
    """Chart the outcome in each bin of each suspect feature, those that the model uses first."""
    suspects = strongest_first(feature for feature in result.features if feature.suspicion and not feature.has_window)
    suspects.sort(key=lambda feature: not feature.used)
    outcome = "mean rank of the target"
    if result.task_type.has_classes:
        outcome = f"share of {quoted(shortened(result.data.focus, 25))}"
    for feature in suspects[:MOST_PICTURES]:
        if feature.suspicion and feature.suspicion.labels:
            yield _outcome_by_bin(feature.name, feature.suspicion, outcome)


def _outcome_by_bin(feature: str, suspicion: Suspicion, outcome: str) -> Chart:
    bins = list(zip(suspicion.outcome, suspicion.rows, strict=True))
    span = f"from {percent(min(suspicion.outcome))} to {percent(max(suspicion.outcome))}"
    texts = [f"{percent(share)} of {count(rows)}" for share, rows in bins]
    return Bars(
        f"By {quoted(shortened(feature, 60))}, the {outcome} runs {span}",
        suspicion.labels,
        [Series("", suspicion.outcome, look="leak", texts=texts)],
        f"{outcome}, and rows",
        reference=("all rows", sum(share * rows for share, rows in bins) / sum(suspicion.rows)),
    )
