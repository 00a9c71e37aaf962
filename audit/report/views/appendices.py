"""The appendices: every rule, the methods, the provenance and the frameworks."""

from dataclasses import dataclass

from audit.report.frameworks import FRAMEWORKS, SECTIONS
from audit.report.outline import Outline
from audit.report.views.tables import Cell, Row, Table
from audit.result.provenance import Input, RuleRecord
from audit.result.record import Result
from audit.stats import ALPHA
from audit.utils.wording import exact, sentence

_MOST_INPUTS = 50


@dataclass(frozen=True)
class Limit:
    name: str
    value: str
    changed_from: str | None


@dataclass(frozen=True)
class RuleRow:
    rule: RuleRecord
    status: str
    limits: list[Limit]


def rule_rows(result: Result, outline: Outline) -> list[RuleRow]:
    """List every rule with its worst status and its limits."""
    rows = []
    for rule in result.rules:
        limits = [
            Limit(name, exact(value), exact(rule.defaults[name]) if name in rule.defaults else None)
            for name, value in rule.limits.items()
        ]
        rows.append(RuleRow(rule, outline.status(rule.id), limits))
    return rows


@dataclass(frozen=True)
class MethodsView:
    alpha: float
    resampled: str  # what the bootstrap draws
    has_scorecards: bool
    auc_error_bound: str | None
    formulas: Table


def methods_view(result: Result) -> MethodsView:
    """Say which methods this audit used, and define its metrics."""
    bound = result.model.auc_error_bound if result.model else None
    return MethodsView(
        alpha=ALPHA,
        resampled=_resampled(result),
        has_scorecards=bool(result.leakage.worth) or any(baseline.kind == "simple" for baseline in result.baselines),
        auc_error_bound=None if bound is None else f"{bound:.1e}",
        formulas=_formulas(result),
    )


def _resampled(result: Result) -> str:
    if result.forecast and result.forecast.block:
        return f"stretches of {result.forecast.block} of each series"
    return "entities" if result.data.entities else "cases" if result.data.repeats else "rows"


def _formulas(result: Result) -> Table:
    extra, rows = {record.name: record for record in result.extra_metrics}, []
    for metric in result.metric_definitions.values():
        if result.task not in metric.tasks:
            continue
        notes = []
        if record := extra.get(metric.name):
            if record.params:
                notes.append(f"With {', '.join(f'{name} = {exact(value)}' for name, value in record.params.items())}.")
            if record.plugin:
                notes.append("Added by a plugin.")
        rows.append(Row(sentence(metric.label), [Cell(metric.formula, " ".join(notes) or None)]))
    caption = "Formulas"
    if result.task_type.has_positive_class:
        caption += ". TP: found. FP: false alarms. FN: missed. TN: rightly passed"
    return Table(caption, ["metric", "definition"], rows, "words halves")


@dataclass(frozen=True)
class ProvenanceView:
    on_cluster: bool
    versions: list[str]
    verify_with: str
    inputs_caption: str
    inputs: list[Input]


def provenance_view(result: Result) -> ProvenanceView:
    """Say how the audit was run, and on what."""
    provenance, caption = result.provenance, "Inputs"
    if len(provenance.inputs) > _MOST_INPUTS:
        caption += f"; the first {_MOST_INPUTS}, with all in result.json"
    return ProvenanceView(
        on_cluster=provenance.engine == "cluster",
        versions=[f"{name} {version}" for name, version in provenance.versions.items()],
        verify_with="audit.verify" if provenance.had_tables else "audit verify",
        inputs_caption=caption,
        inputs=provenance.inputs[:_MOST_INPUTS],
    )


@dataclass(frozen=True)
class Evidence:
    """A section, a check or a rule. A section has no status."""

    title: str
    status: str | None


@dataclass(frozen=True)
class FrameworkView:
    title: str
    clauses: dict[str, list[Evidence]]


def framework_views(result: Result, outline: Outline) -> list[FrameworkView]:
    """Map the clauses of each chosen framework to those parts of the report that this audit has."""
    titles = outline.titles | {rule.id: rule.title for rule in result.rules}
    present = {part: Evidence(title, outline.status(part)) for part, title in titles.items()}
    present |= {part: Evidence(title, None) for part, title in SECTIONS.items()}
    if not result.metrics:
        del present["performance"]
    views = []
    for framework in (FRAMEWORKS[key] for key in result.style.frameworks if key in FRAMEWORKS):
        clauses = {
            clause: [present[part] for part in parts if part in present] for clause, parts in framework.clauses.items()
        }
        views.append(FrameworkView(framework.title, clauses))
    return views
