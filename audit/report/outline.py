"""Findings in the order and grouping in which every format tells them."""

import re
from dataclasses import dataclass

from audit.checks.catalog import CHECKS
from audit.core.finding import Finding
from audit.core.status import SEVERITY
from audit.result.provenance import RuleRecord
from audit.result.record import Result
from audit.utils.wording import count, listing, sentences

MAIN_CHECKS = ("imbalance", "baseline", "threshold", "metric", "leakage")
# Where a check has no problem, these tell its story best.
_LEADS = (
    "imbalance.prevalence",
    "imbalance.skew",
    "baseline.trivial",
    "threshold.default",
    "metric.choice",
    "leakage.undeclared",
    "calibration.reliability",
    "data.left-out",
)
_GLANCE_CHARACTERS = 190
# Among equals, what invalidates the other figures comes first.
_URGENCY = ("data", "leakage", "baseline", "metric", "threshold", "imbalance", "stability", "segments", "calibration")


@dataclass(frozen=True)
class Group:
    """The findings of one rule that have one status."""

    rule: RuleRecord
    status: str  # a finding's, or `waived`
    findings: list[Finding]

    @property
    def check(self) -> str:
        return self.rule.id.split(".")[0]

    @property
    def rank(self) -> float:
        return SEVERITY.get(self.status, SEVERITY["note"] + 0.5)

    @property
    def remedies(self) -> list[str]:
        return list(dict.fromkeys(each.remedy for each in self.findings if each.remedy))

    def others(self, shown: int) -> str:
        subjects = [str(each.subject) for each in self.findings[shown:]]
        return f"Likewise: {listing(subjects, 4 * shown)}." if subjects else ""


def _first_sentence(message: str) -> str:
    return re.split(r"(?<=\.) (?=[A-Z])(?![^“]*”)", message, maxsplit=1)[0]


class Outline:
    def __init__(self, result: Result) -> None:
        self.result = result
        rules = {rule.id: rule for rule in result.rules}
        grouped: dict[tuple[str, str], list[Finding]] = {}
        for finding in result.findings:
            grouped.setdefault((finding.rule, "waived" if finding.waiver else finding.status), []).append(finding)
        groups = [
            Group(rules.get(id) or RuleRecord(id=id, title=id, why=""), status, each)
            for (id, status), each in grouped.items()
        ]
        # A named suspect says more than the reminder that timing is undeclared.
        self.groups = sorted(groups, key=lambda group: (-group.rank, group.rule.id == "leakage.undeclared"))

    def having(self, *statuses: str) -> list[Group]:
        return [group for group in self.groups if group.status in statuses]

    @property
    def problems(self) -> list[Group]:
        return sorted(self.having("fail", "warn"), key=lambda group: (-group.rank, _URGENCY.index(group.check)))

    @property
    def side_notes(self) -> list[Group]:
        """The notes that the five checks' lines on page one do not already tell."""
        told = [self.lead(check) for check in MAIN_CHECKS]
        notes = [group for group in self.having("note") if group.findings[0] not in told]
        return sorted(notes, key=lambda group: _URGENCY.index(group.check))

    def of(self, check: str) -> list[Group]:
        """What was checked, the conclusion first."""
        groups = [group for group in self.groups if group.check == check and group.status != "unchecked"]
        return sorted(
            groups,
            key=lambda group: (
                -max(group.rank, SEVERITY["note"]),
                group.findings[0].is_problem or group.rule.id not in _LEADS,
                -group.rank,
            ),
        )

    def status(self, prefix: str) -> str:
        """Of a check or a rule."""
        return next((group.status for group in self.groups if prefix in (group.check, group.rule.id)), "unchecked")

    def glance(self, check: str) -> tuple[str, str]:
        """The status and words that sum a check up."""
        lead = self.lead(check)
        words = _first_sentence(lead.message) if len(lead.message) > _GLANCE_CHARACTERS else lead.message
        return "waived" if lead.waiver else lead.status, words

    def lead(self, check: str) -> Finding:
        return (self.of(check) or [group for group in self.groups if group.check == check])[0].findings[0]

    @property
    def titles(self) -> dict[str, str]:
        return {check.name: check.title for check in CHECKS} | self.result.task_type.check_titles

    @property
    def summary(self) -> str:
        failed, warned, waived, unchecked = (
            len(self.having(status)) for status in ("fail", "warn", "waived", "unchecked")
        )
        parts = [
            f"{count(number, 'rule')} {what}" for number, what in ((failed, "failed"), (warned, "warned")) if number
        ]
        clean = "No rule failed or warned outside the waivers." if waived else "No rule failed or warned."
        return sentences(
            f"{listing(parts)}." if parts else clean,
            waived > 0 and f"{count(waived, 'rule')} waived.",
            unchecked > 0 and f"{unchecked} of {len(self.result.rules)} could not be checked.",
            "model" not in self.result.spec and "Only the dataset was audited: the spec has no model.",
        )
