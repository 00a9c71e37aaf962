"""What was not checked, and the limitations that the owner declares."""

from dataclasses import dataclass

from audit.report.outline import Outline
from audit.report.views.spec import stored_spec
from audit.report.views.tables import Cell, Row, Table
from audit.result.record import Result

_PURPOSE_ON_PAGE_ONE = 260  # characters
_MOST_TITLES = 3


@dataclass(frozen=True)
class LimitsView:
    unchecked: int
    needs: Table | None
    long_purpose: str | None  # where page one cuts it short
    limitations: list[str]


def limits_view(result: Result, outline: Outline) -> LimitsView:
    """Group the rules that could not be checked by what they need."""
    unchecked = outline.having("unchecked")
    titles_by_need: dict[str, list[str]] = {}
    for group in unchecked:
        titles_by_need.setdefault(group.first.message, []).append(group.rule.title)
    rows = [Row(_rules(titles), [Cell(need)]) for need, titles in titles_by_need.items()]
    needs = Table("Rules that need more in the spec", ["rule", "what it needs"], rows, "words halves")
    about = stored_spec(result).get("about", {})
    purpose = about.get("purpose", "")
    return LimitsView(
        unchecked=len(unchecked),
        needs=needs if rows else None,
        long_purpose=purpose if len(purpose) > _PURPOSE_ON_PAGE_ONE else None,
        limitations=about.get("limitations", []),
    )


def _rules(titles: list[str]) -> str:
    return "; ".join(titles) if len(titles) <= _MOST_TITLES else f"{len(titles)} rules, listed in the appendix"
