"""What a rule concludes."""

from typing import Any, Literal

from pydantic import Field

from audit.core.columns import RowIds
from audit.core.estimate import Part
from audit.core.status import SEVERITY, Gate, Status

FindingKey = tuple[str, str | None]  # the rule and the subject
OffendingRows = dict[FindingKey, list[RowIds]]  # the rows behind a finding, from each partition


class WaiverRecord(Part):
    rule: str
    subject: str | None
    reason: str
    by: str
    until: str
    state: Literal["used", "unused", "expired"]


class Finding(Part):
    rule: str
    subject: str | None = None
    status: Status
    waiver: WaiverRecord | None = None
    message: str
    remedy: str = ""
    evidence: dict[str, Any] = {}
    applies: bool = Field(default=True, exclude_if=bool)  # false for an unchecked rule that has nothing to check here

    @property
    def key(self) -> FindingKey:
        return self.rule, self.subject

    @property
    def is_problem(self) -> bool:
        return self.status in ("warn", "fail")

    @property
    def counts(self) -> bool:
        """Whether it bears on the verdict."""
        return self.is_problem and not self.waiver

    def blocks(self, fail_on: Gate) -> bool:
        return fail_on != "never" and self.counts and SEVERITY[self.status] >= SEVERITY[fail_on]
