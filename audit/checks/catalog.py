"""The built-in checks, in the report's order."""

from audit.checks.baseline import charts as baseline_charts
from audit.checks.baseline.rules import others, trivial
from audit.checks.calibration import charts as calibration_charts
from audit.checks.calibration.rules import grades, overall
from audit.checks.data.rules import rows, upkeep
from audit.checks.imbalance import charts as imbalance_charts
from audit.checks.imbalance import rules as imbalance_rules
from audit.checks.leakage import charts as leakage_charts
from audit.checks.leakage.rules import declared, formulas, holdout, labels, proven, suspected
from audit.checks.metric import charts as metric_charts
from audit.checks.metric.rules import choice, promises
from audit.checks.segments import charts as segment_charts
from audit.checks.segments.rules import fairness, performance
from audit.checks.stability import charts as stability_charts
from audit.checks.stability.rules import between, within
from audit.checks.threshold import charts as threshold_charts
from audit.checks.threshold import rules as threshold_rules
from audit.core.check import Check

CHECKS = (
    Check("imbalance", "Class imbalance", (imbalance_rules,), {"imbalance": imbalance_charts.outcome_distribution}),
    Check(
        "baseline",
        "Trivial baselines",
        (trivial, others),
        {"baseline": baseline_charts.model_against_baselines, "horizons": baseline_charts.error_by_horizon},
    ),
    Check(
        "threshold",
        "Threshold sensitivity",
        (threshold_rules,),
        {"threshold": threshold_charts.trade_offs, "decision": threshold_charts.cost_and_benefit},
    ),
    Check(
        "metric",
        "Metric choice",
        (choice, promises),
        {"performance": metric_charts.predictions_against_outcomes, "metric": metric_charts.scoreboard},
    ),
    Check(
        "leakage",
        "Temporal leakage",
        (declared, proven, formulas, suspected, holdout, labels),
        {
            "windows": leakage_charts.windows_of_leaks,
            "leakage": leakage_charts.feature_strengths,
            "suspects": leakage_charts.outcome_by_suspect,
        },
    ),
    Check(
        "calibration",
        "Calibration",
        (overall, grades),
        {"calibration": calibration_charts.observed_against_predicted, "grades": calibration_charts.ratio_by_grade},
    ),
    Check("segments", "Segments", (performance, fairness), {"segments": segment_charts.metric_by_segment}),
    Check(
        "stability",
        "Stability",
        (within, between),
        {"stability": stability_charts.trend_by_period, "history": stability_charts.trend_by_audit},
    ),
    Check("data", "Data", (rows, upkeep)),
)
BUILT_IN_RULES = tuple(rule for check in CHECKS for rule in check.rules)
