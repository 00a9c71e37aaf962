"""Findings in the order and grouping in which every format tells them."""

import re
from collections import Counter
from dataclasses import dataclass

from audit.checks.catalog import CHECKS
from audit.checks.data.result import OWNERS_WORD
from audit.core.finding import Finding
from audit.core.status import SEVERITY
from audit.result.provenance import RuleRecord
from audit.result.record import Result
from audit.utils.wording import count, listing, sentences

MAIN_CHECKS = ("imbalance", "baseline", "threshold", "metric", "leakage")
ADDITIONAL = "additional"  # stands for the check of a user's rule whose id names no built-in one
OVERSTATED = "A leak overstates the model’s figures."
_TITLES = {check.name: check.title for check in CHECKS}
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
_MOST_FINDINGS = 12  # of one group, in its section
# Among equals, what invalidates the other figures comes first, and then the user's own policy.
_URGENCY = (
    "data",
    "leakage",
    ADDITIONAL,
    "baseline",
    "metric",
    "threshold",
    "imbalance",
    "stability",
    "segments",
    "calibration",
)


@dataclass(frozen=True)
class Group:
    """The findings of one rule that have one status."""

    rule: RuleRecord
    status: str  # a finding's; `waived`; `inapplicable`; or `declared`, for a pass that rests on the owner's word
    findings: list[Finding]

    @property
    def check(self) -> str:
        """The check in whose section it is reported."""
        return _check_of(self.rule.id)

    @property
    def rank(self) -> float:
        """Its severity. What is declared ranks between a pass and a note, and what is waived above a note."""
        between = {"inapplicable": -1, "declared": SEVERITY["pass"] + 0.5, "waived": SEVERITY["note"] + 0.5}
        return (SEVERITY | between)[self.status]

    @property
    def is_problem(self) -> bool:
        """Whether it bears on the verdict."""
        return self.status in ("fail", "warn")

    @property
    def first(self) -> Finding:
        """The finding that speaks for the group where there is room for one."""
        return self.findings[0]

    @property
    def distinct(self) -> list[Finding]:
        """Its findings, with one for all the subjects that share a cause and so a message."""
        by_cause: dict[object, Finding] = {}
        for position, finding in enumerate(self.findings):
            has_own_line = finding.subject is None or finding.waiver
            by_cause.setdefault(position if has_own_line else finding.message, finding)
        return list(by_cause.values())

    @property
    def shown(self) -> list[Finding]:
        """The findings that its section gives in full."""
        return self.distinct[:_MOST_FINDINGS]

    @property
    def not_shown(self) -> str:
        """A sentence that names the rest."""
        return self.others(_MOST_FINDINGS)

    @property
    def remedies(self) -> list[str]:
        """The distinct remedies of its findings."""
        return list(dict.fromkeys(finding.remedy for finding in self.findings if finding.remedy))

    @property
    def advice(self) -> str:
        """What to do: up to two remedies for a problem, and one for a note."""
        most = 2 if self.is_problem else 1 if self.status == "note" else 0
        return " ".join(self.remedies[:most])

    def others(self, shown: int) -> str:
        """Name the subjects of the findings after the first `shown`, or count them if one has no subject."""
        rest = self.distinct[shown:]
        if not rest:
            return ""
        subjects = [finding.subject for finding in rest if finding.subject is not None]
        if len(subjects) < len(rest):
            return f"Likewise: {count(len(rest))} more."
        return f"Likewise: {listing(subjects, 4 * shown)}."


class Outline:
    """A result's findings, grouped by rule and status, the most severe first."""

    def __init__(self, result: Result) -> None:
        self.result = result
        rules = {rule.id: rule for rule in result.rules}
        grouped: dict[tuple[str, str], list[Finding]] = {}
        for finding in result.findings:
            grouped.setdefault((finding.rule, _shown_status(finding, result)), []).append(finding)
        groups = [
            Group(rules.get(id) or RuleRecord(id=id, title=id, why=""), status, findings)
            for (id, status), findings in grouped.items()
        ]
        # A named suspect says more than the reminder that timing is undeclared.
        self.groups = sorted(groups, key=lambda group: (-group.rank, group.rule.id == "leakage.undeclared"))

    def having(self, *statuses: str) -> list[Group]:
        """List the groups with any of these statuses."""
        return [group for group in self.groups if group.status in statuses]

    @property
    def problems(self) -> list[Group]:
        """The failures and then the warnings, the most urgent first."""
        return sorted(self.having("fail", "warn"), key=lambda group: (-group.rank, _URGENCY.index(group.check)))

    @property
    def side_notes(self) -> list[Group]:
        """The notes that the five checks' lines on page one do not already tell."""
        told = [self.lead(check) for check in MAIN_CHECKS]
        notes = [group for group in self.having("note") if group.first not in told]
        return sorted(notes, key=lambda group: _URGENCY.index(group.check))

    def of(self, check: str) -> list[Group]:
        """List the groups of a check that were checked, its conclusion first."""

        def order(group: Group) -> tuple[float, bool, float]:
            tells_the_story = group.rule.id in _LEADS and not group.first.is_problem
            return -max(group.rank, SEVERITY["note"]), not tells_the_story, -group.rank

        return sorted(
            (group for group in self.groups if group.check == check and group.first.status != "unchecked"), key=order
        )

    def status(self, name: str) -> str:
        """Return the worst status of a check or a rule."""
        return next((group.status for group in self.groups if name in (group.check, group.rule.id)), "unchecked")

    def glance(self, check: str) -> tuple[str, str]:
        """Return the status and the words that sum a check up."""
        lead = self.lead(check)
        words = _first_sentence(lead.message) if len(lead.message) > _GLANCE_CHARACTERS else lead.message
        if lead.rule == "leakage.undeclared" and lead.status == "pass":
            words = timing_counts(self.result) or words
        return _shown_status(lead, self.result), words

    def lead(self, check: str) -> Finding:
        """Return a check's conclusion or, if none of its rules could be checked, what the first of them needs."""
        groups = self.of(check) or [group for group in self.groups if group.check == check]
        return groups[0].first

    def has_details(self, check: str) -> bool:
        """Tell whether a check's section goes on past its findings. With no evaluated rows, only their account does."""
        return self.result.rows.evaluated > 0 or check == "data"

    @property
    def titles(self) -> dict[str, str]:
        """The title of each check that the report has."""
        titles = _TITLES | self.result.task_type.check_titles
        if any(group.check == ADDITIONAL for group in self.groups):
            titles[ADDITIONAL] = "Additional rules"
        return titles

    @property
    def applicable_rules(self) -> int:
        """How many of the rules have something to check in this audit."""
        return len(self.result.rules) - len(self.having("inapplicable"))

    @property
    def summary(self) -> str:
        """How many rules failed, warned, were waived or could not be checked, in sentences."""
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
            unchecked > 0 and f"{unchecked} of {self.applicable_rules} could not be checked.",
            self.result.is_overstated and OVERSTATED,
            "model" not in self.result.spec and "Only the dataset was audited: the spec has no model.",
        )


def timing_counts(result: Result) -> str:
    """Count the features in use by what is known of their timing, in a sentence."""
    counts = Counter[str](feature.timing for feature in result.features if feature.used)
    if not counts:
        return ""
    parts = [f"{count(counts['late'])} too late"] if counts["late"] else []
    parts += [f"{count(counts[timing])} {timing}" for timing in ("verified", "declared", "unknown")]
    return f"Timing of the {count(counts.total(), 'feature')} in use: {listing(parts)}."


def _shown_status(finding: Finding, result: Result) -> str:
    if finding.waiver:
        return "waived"
    if not finding.applies:
        return "inapplicable"
    if finding.rule in ("leakage.undeclared", "leakage.known-after") and finding.status == "pass":
        timings = {feature.timing for feature in result.features if feature.used}
        return "pass" if timings == {"verified"} else "declared"
    if finding.rule == "leakage.held-out" and finding.status == "pass" and result.data.held_out == OWNERS_WORD:
        return "declared"
    return finding.status


def _check_of(rule_id: str) -> str:
    prefix, _, _ = rule_id.partition(".")
    return prefix if prefix in _TITLES else ADDITIONAL


def _first_sentence(message: str) -> str:
    return re.split(r"(?<=\.) (?=[A-Z])(?![^“]*”)", message, maxsplit=1)[0]
