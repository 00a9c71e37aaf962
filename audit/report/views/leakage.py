"""What the leaks are worth, and what is known of each feature."""

from dataclasses import dataclass

from audit.checks.leakage.charts import MOST_PICTURES
from audit.checks.leakage.result import FeatureRecord, Worth, strongest_first
from audit.report.outline import timing_counts
from audit.report.views.tables import DASH, value_text
from audit.result.record import Result
from audit.utils.wording import count, listing, quoted, shortened

_MOST_FEATURES = 1000
_BASES = {"name": "the owner’s word", "glob": "the owner’s word, by pattern", "unknown": DASH}


@dataclass(frozen=True)
class WorthView:
    metric: str
    features: str
    with_leaks: str
    without: str
    drop: str
    is_gain: bool  # whether the scorecard does better with them
    only_suspected: bool  # whether some of the features are not shown to be late


@dataclass(frozen=True)
class FeatureRow:
    name: str
    used: str
    known: str  # when
    is_late: bool
    is_suspect: bool
    basis: str
    strength: str


@dataclass(frozen=True)
class LeakageView:
    pictured: int | None  # how many suspects have a figure, where not all do
    worth: WorthView | None
    timing: str  # the counts of verified, declared and unknown features
    features_caption: str
    features_heads: list[str]
    features: list[FeatureRow]


def leakage_view(result: Result) -> LeakageView:
    """List the features from the strongest down, and say what those that leak are worth."""
    features, worth = strongest_first(result.features), result.leakage.worth
    suspects = [feature for feature in features if feature.suspicion and not feature.has_window]
    caption = "Every feature"
    if len(features) > _MOST_FEATURES:
        caption = f"The {count(_MOST_FEATURES)} strongest features, with all in result.json"
    return LeakageView(
        pictured=MOST_PICTURES if len(suspects) > MOST_PICTURES else None,
        worth=_worth(result, worth) if worth and worth.drop.value is not None else None,
        timing=timing_counts(result),
        features_caption=caption,
        features_heads=["feature", "used", "known", "by", f"{result.leakage.strength_name} alone"],
        features=[_feature_row(feature, result.model is not None) for feature in features[:_MOST_FEATURES]],
    )


def _worth(result: Result, worth: Worth) -> WorthView:
    metric = result.metric(worth.metric)
    return WorthView(
        metric=metric.label,
        features=listing(quoted(shortened(name, 60)) for name in worth.features),
        with_leaks=value_text(metric, worth.with_leaks),
        without=value_text(metric, worth.without),
        drop=metric.show_difference(worth.drop),
        is_gain=(worth.drop.value or 0) > 0,
        only_suspected=any(feature.name in worth.features and not feature.is_late for feature in result.features),
    )


def _feature_row(feature: FeatureRecord, has_model: bool) -> FeatureRow:
    used = "yes" if feature.used else "no"
    return FeatureRow(
        name=shortened(feature.name, 130),
        used=used if has_model else DASH,
        known=_when_known(feature),
        is_late=feature.is_late,
        is_suspect=feature.suspicion is not None and not feature.is_late,
        basis=_basis(feature),
        strength=f"{feature.strength:.2f}" if feature.strength else DASH,
    )


def _basis(feature: FeatureRecord) -> str:
    if feature.formula and feature.formula.timing in ("late", "verified"):
        return f"its formula: {shortened(feature.formula.words, 200)}"
    return _BASES.get(feature.basis, feature.basis)


def _when_known(feature: FeatureRecord) -> str:
    if feature.timing == "declared":
        return "before, declared" if feature.known else "undecidable"
    return {"late": "after the decision", "verified": "before, verified", "unknown": "unknown"}[feature.timing]
