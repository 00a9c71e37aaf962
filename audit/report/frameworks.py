"""Which clauses of which framework each part of a report is evidence for. A part is a check, a rule or a section."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Framework:
    title: str
    clauses: dict[str, tuple[str, ...]]


FRAMEWORKS = {
    "eu-ai-act": Framework(
        "EU AI Act, Regulation (EU) 2024/1689: high-risk systems",
        {
            "Art. 9(8)": ("metric.requirement", "threshold.default"),
            "Art. 10(2)–(4)": ("data", "imbalance", "segments", "summary"),
            "Art. 13(3)(b), 15(1), 15(3)": ("performance", "threshold", "segments", "stability"),
            "Annex IV 2(g)": ("provenance", "sign-off"),
            "Annex IV 3": ("limits", "segments"),
            "Annex IV 4": ("metric",),
        },
    ),
    "sr-26-2": Framework(
        "SR 26-2: US interagency guidance on model risk, which sets no enforceable standard",
        {
            "V, Conceptual Soundness": ("metric", "baseline", "leakage"),
            "V, Outcomes Analysis": ("metric.requirement", "calibration"),
            "V, Ongoing Model Monitoring": ("stability.periods", "stability.since-last"),
            "VI": ("summary", "sign-off"),
        },
    ),
    "nist-ai-rmf": Framework(
        "NIST AI Risk Management Framework 1.0",
        {
            "MEASURE 1.1": ("limits",),
            "MEASURE 1.2": ("metric",),
            "MEASURE 2.1": ("provenance",),
            "MEASURE 2.3, 2.5": ("leakage.split-order", "imbalance", "baseline", "limits"),
            "MEASURE 2.11": ("segments",),
        },
    ),
    "tripod-ai": Framework(
        "TRIPOD+AI 2024",
        {
            "9b": ("leakage",),
            "10, 11": ("imbalance.few-events", "data.left-out"),
            "12e, 13, 15": ("metric", "calibration.shift", "threshold"),
            "23a": ("performance", "segments"),
        },
    ),
}
SECTIONS = {
    "summary": "Model, owner, data and period",
    "performance": "Metrics with intervals",
    "limits": "Limitations, and what was not checked",
    "provenance": "Provenance: date, hashes and versions",
    "sign-off": "Sign-off",
}
