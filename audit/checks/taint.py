"""What a proven leak, or too many missing rows, takes away from the other findings."""

from audit.core.finding import Finding
from audit.result.record import Result

_MERITS = ("baseline.trivial", "baseline.simple", "baseline.challenger", "threshold.tolerance", "metric.requirement")
_ADVICE_FROM_FIGURES = ("baseline", "threshold", "metric", "calibration", "segments")


def discount(findings: list[Finding], result: Result) -> list[Finding]:
    """Turn passes that a leak may have earned into notes, and withdraw advice that rests on too few of the rows."""
    lacks_rows = any(finding.rule == "data.left-out" and finding.status == "fail" for finding in findings)
    is_overstated = result.is_overstated

    def discounted(finding: Finding) -> Finding:
        if is_overstated and finding.status == "pass" and finding.rule in _MERITS:
            message = f"{finding.message} That is no merit, since a leak overstates the model’s figures."
            remedy = "Remove the leak, retrain, and compare again."
            finding = finding.model_copy(update={"status": "note", "message": message, "remedy": remedy})
        is_advice = finding.status in ("note", "warn", "fail") and finding.rule.split(".")[0] in _ADVICE_FROM_FIGURES
        if lacks_rows and is_advice:
            remedy = "First supply the rows that were left out. Until then, these figures are no ground for a change."
            finding = finding.model_copy(update={"remedy": remedy})
        return finding

    return list(map(discounted, findings))
