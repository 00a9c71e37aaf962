"""Where a result came from, and the declarations under which it was judged."""

from datetime import datetime
from typing import Any, Literal

from audit.core.estimate import Part
from audit.utils.wording import IN_MEMORY


class Input(Part):
    role: str
    name: str
    sha256: str
    rows: int
    skipped: int = 0  # lines passed over as titles, totals or notes, or all those of a copy
    total_rows: list[int] = []  # the first ten totals, counting from the row below the header
    copy_of: str | None = None  # an earlier file of the same source


class Provenance(Part):
    time: datetime
    spec_sha256: str
    overrides: dict[str, Any] = {}
    inputs: list[Input]
    fingerprint: str  # of the evaluated labels, predictions, times and weights
    versions: dict[str, str]
    engine: Literal["memory", "cluster"] = "memory"

    @property
    def had_tables(self) -> bool:
        return any(each.name == IN_MEMORY for each in self.inputs)


class RuleRecord(Part):
    id: str
    title: str
    why: str
    limits: dict[str, float] = {}
    defaults: dict[str, float] = {}  # of the limits that the spec changed


class Style(Part):
    paper: Literal["A4", "Letter"] = "A4"
    logo: str | None = None  # a data URL
    frameworks: list[str] = []
    sign_off: list[str] = []
