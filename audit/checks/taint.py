"""What a proven leak, or too many missing rows, takes away from the other findings."""

from audit.core.finding import Finding
from audit.limits import NAMED_ROWS
from audit.result.record import Result

_MERITS = (
    "baseline.trivial",
    "baseline.simple",
    "baseline.challenger",
    "baseline.horizons",
    "threshold.tolerance",
    "metric.requirement",
)
_ADVICE_FROM_FIGURES = ("baseline", "threshold", "metric", "calibration", "segments")
_FROM_FIGURES = ("baseline.", "calibration.", "segments.", "threshold.", "metric.requirement")
_OVERALL_CALIBRATION = ("calibration.reliability", "calibration.bias")
_HANDFUL = f"Evaluate on more rows. Nothing is judged on fewer than {NAMED_ROWS}."


def discount(findings: list[Finding], result: Result) -> list[Finding]:
    """Turn passes that a leak may have earned into notes, and withdraw what rests on too few rows."""
    lacks_rows = any(finding.rule == "data.left-out" and finding.status == "fail" for finding in findings)
    is_overstated = result.is_overstated
    is_miscalibrated = any(each.rule in _OVERALL_CALIBRATION and each.is_problem for each in findings)

    def discounted(finding: Finding) -> Finding:
        if result.cases < NAMED_ROWS and finding.status != "unchecked" and finding.rule.startswith(_FROM_FIGURES):
            return Finding(
                rule=finding.rule, subject=finding.subject, status="unchecked", message=_HANDFUL, remedy=_HANDFUL
            )
        if is_overstated and finding.status == "pass" and finding.rule in _MERITS:
            message = f"{finding.message} That is no merit, since a leak overstates the model’s figures."
            remedy = "Remove the leak, retrain, and compare again."
            finding = finding.model_copy(update={"status": "note", "message": message, "remedy": remedy})
        if is_miscalibrated and finding.key == ("calibration.grades", None) and finding.is_problem:
            finding = finding.model_copy(update={"status": "note"})  # one cause gives one warning
        is_advice = finding.status in ("note", "warn", "fail") and finding.rule.split(".")[0] in _ADVICE_FROM_FIGURES
        if lacks_rows and is_advice:
            remedy = "First supply the rows that were left out. Until then, these figures are no ground for a change."
            finding = finding.model_copy(update={"remedy": remedy})
        return finding

    return list(map(discounted, findings))
