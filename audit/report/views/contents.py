"""The table of contents."""

from dataclasses import dataclass

from audit.report.outline import ADDITIONAL, Outline
from audit.result.record import Result


@dataclass(frozen=True)
class Link:
    id: str  # of a section
    title: str


def contents_view(result: Result, outline: Outline) -> list[Link]:
    """List the sections that this report has, in order."""
    titles = outline.titles

    def checks(*names: str) -> list[Link]:
        return [Link(name, titles[name]) for name in names if name in titles]

    links = [Link("history", "Since the last audit")] if result.change else []
    links += checks("imbalance", "baseline")
    if result.metrics:
        links.append(Link("performance", "Performance"))
    links += checks("threshold", "metric", "leakage", "calibration", "segments", "stability", "data", ADDITIONAL)
    links.append(Link("limits", "What was not checked"))
    if result.style.sign_off:
        links.append(Link("sign-off", "Sign-off"))
    links += [
        Link("rules", "Appendix: every rule"),
        Link("methods", "Appendix: methods"),
        Link("provenance", "Appendix: provenance"),
    ]
    if result.style.frameworks:
        links.append(Link("frameworks", "Appendix: frameworks"))
    return links
