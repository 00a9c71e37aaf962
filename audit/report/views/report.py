"""The views of a whole report, which its templates know as `view`."""

from dataclasses import dataclass

from audit.report.outline import ADDITIONAL, Outline
from audit.report.views import appendices
from audit.report.views.baseline import BaselineView, baseline_view
from audit.report.views.calibration import calibration_table, grades_table
from audit.report.views.contents import Link, contents_view
from audit.report.views.data import DataView, data_view
from audit.report.views.history import HistoryView, history_view
from audit.report.views.imbalance import splits_table
from audit.report.views.leakage import LeakageView, leakage_view
from audit.report.views.limits import LimitsView, limits_view
from audit.report.views.performance import PerformanceView, performance_view
from audit.report.views.slices import SegmentsView, StabilityView, segments_view, stability_views
from audit.report.views.summary import SummaryView, summary_view
from audit.report.views.tables import Table
from audit.report.views.threshold import ThresholdView, threshold_view
from audit.result.record import Result


@dataclass(frozen=True)
class ReportView:
    """One field for each section, named as its block is. It is None or empty where there is nothing to show."""

    summary: SummaryView
    contents: list[Link]
    history: HistoryView | None
    imbalance: Table | None
    baseline: BaselineView
    performance: PerformanceView | None
    threshold: ThresholdView
    leakage: LeakageView
    calibration: Table | None
    grades: Table | None  # in the section on calibration
    segments: SegmentsView
    stability: list[StabilityView]
    data: DataView
    additional: bool  # whether any rule belongs to no built-in check
    limits: LimitsView
    rules: list[appendices.RuleRow]
    methods: appendices.MethodsView
    provenance: appendices.ProvenanceView
    frameworks: list[appendices.FrameworkView]


def report_view(result: Result, outline: Outline) -> ReportView:
    """Make the view of every section."""
    return ReportView(
        summary=summary_view(result, outline),
        contents=contents_view(result, outline),
        history=history_view(result),
        imbalance=splits_table(result),
        baseline=baseline_view(result),
        performance=performance_view(result),
        threshold=threshold_view(result),
        leakage=leakage_view(result),
        calibration=calibration_table(result),
        grades=grades_table(result),
        segments=segments_view(result),
        stability=stability_views(result),
        data=data_view(result),
        additional=ADDITIONAL in outline.titles,
        limits=limits_view(result, outline),
        rules=appendices.rule_rows(result, outline),
        methods=appendices.methods_view(result),
        provenance=appendices.provenance_view(result),
        frameworks=appendices.framework_views(result, outline),
    )
