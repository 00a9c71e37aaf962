"""The confusion matrix, every metric, and each class against the rest."""

from dataclasses import dataclass

from audit.checks.metric.charts import NUMBERED_CLASSES
from audit.core.estimate import Confusion, Count
from audit.report.views.spec import stored_spec
from audit.report.views.tables import Cell, Row, Table, metric_cell, or_dash, value_text
from audit.result.record import Result
from audit.utils.wording import count, exact, listing, number, percent, quoted, sentence, shortened

_NAMED_CLASSES = 6  # past this, a class's column is headed by its number
_MOST_CLASSES = 200


@dataclass(frozen=True)
class PerformanceView:
    lead: str
    confusion: Table | None  # of two classes
    matrix: Table | None  # of more
    metrics_caption: str
    metrics: list[list[tuple[str, Cell]]]  # lines of one or two metrics, each a label and its value
    undefined: dict[str, str]  # by reason, the metrics that have no value
    classes: Table | None


def performance_view(result: Result) -> PerformanceView | None:
    """Lay out the model's own figures, if there are any."""
    if not result.metrics:
        return None
    caption = "Metrics, with 95% intervals"
    if result.sampled_metrics:
        caption += ", at the prevalence in deployment"
    elif result.data.weighted:
        caption += ", weighted"
    matrix = result.confusion_matrix
    return PerformanceView(
        lead=_lead(result),
        confusion=_confusion(result, result.confusion) if result.confusion else None,
        matrix=_matrix(result.data.classes, matrix) if matrix and len(matrix) <= NUMBERED_CLASSES else None,
        metrics_caption=caption,
        metrics=_metrics_in_two_columns(result),
        undefined=_undefined(result),
        classes=_classes(result, matrix) if matrix and result.class_details else None,
    )


def _lead(result: Result) -> str:
    def value(name: str) -> str:
        return value_text(result.metric(name), result.metrics.get(name))

    if confusion := result.confusion:
        (_, positive), (_, positives) = result.data.classes, result.data.class_rows
        return (
            f"The model finds {count(confusion.tp)} of the {count(positives)} {quoted(positive)} rows and misses "
            f"{count(confusion.fn)}, with {count(confusion.fp, 'false alarm')}."
        )
    if result.confusion_matrix:
        return (
            f"The model classes {value('accuracy')} of the rows correctly, and finds "
            f"{value('balanced_accuracy')} of the average class."
        )
    if errors := result.errors:
        absolute, squared = or_dash(percent, errors.top_absolute_share), or_dash(percent, errors.top_squared_share)
        return (
            f"The model is off by {value('mae')} on average. The worst 1% of rows hold {absolute} of the error and "
            f"{squared} of the squared error."
        )
    return f"With no threshold, the model is judged on its ranking: ROC-AUC is {value('roc_auc')}."


def _confusion(result: Result, confusion: Confusion) -> Table:
    names = {
        "true_positive": "found",
        "false_negative": "missed",
        "false_positive": "false alarm",
        "true_negative": "rightly passed",
    } | stored_spec(result).get("decision", {}).get("outcomes", {})
    counts: dict[str, Count] = confusion.model_dump()

    def cell(key: str, outcome: str, style: str) -> Cell:
        weighted = f"; weighted, {number(result.confusion_weighted[key])}" if result.confusion_weighted else ""
        return Cell(count(counts[key]), names[outcome] + weighted, style)

    negative, positive = (quoted(shortened(name, 60)) for name in result.data.classes)
    rows = [
        Row(positive, [cell("tp", "true_positive", "right"), cell("fn", "false_negative", "wrong")]),
        Row(negative, [cell("fp", "false_positive", "wrong"), cell("tn", "true_negative", "right")]),
    ]
    caption = "Confusion matrix, in rows"
    if result.threshold and result.model and not result.model.decided:
        caption += f", at a threshold of {exact(result.threshold.value)}"
    return Table(caption, ["actual", f"predicted {positive}", f"predicted {negative}"], rows, "confusion")


def _class_head(classes: list[str], code: int, letters: int) -> str:
    name = shortened(classes[code], letters)
    return f"{code + 1}. {name}" if len(classes) > _NAMED_CLASSES else name


def _matrix(classes: list[str], matrix: list[list[Count]]) -> Table:
    heads = [quoted(shortened(name, 24)) for name in classes]
    if len(classes) > _NAMED_CLASSES:
        heads = [str(code + 1) for code in range(len(classes))]
    rows = []
    for actual, by_predicted in enumerate(matrix):
        cells = []
        for predicted, cases in enumerate(by_predicted):
            is_common = cases * 10 > sum(by_predicted)
            cells.append(Cell(count(cases), style="right" if predicted == actual else "wrong" if is_common else ""))
        rows.append(Row(_class_head(classes, actual, 40), cells))
    return Table("Confusion matrix, in rows: actual down, predicted across", ["actual", *heads], rows, "figures matrix")


def _metrics_in_two_columns(result: Result) -> list[list[tuple[str, Cell]]]:
    defined = [
        (sentence(result.metric(name).label), metric_cell(result.metric(name), estimate, "inline"))
        for name, estimate in result.metrics.items()
        if estimate.value is not None
    ]
    lines = (len(defined) + 1) // 2
    return [defined[line::lines] for line in range(lines)]


def _undefined(result: Result) -> dict[str, str]:
    labels: dict[str, list[str]] = {}
    for name, estimate in result.metrics.items():
        if estimate.value is None:
            labels.setdefault(str(estimate.why), []).append(result.metric(name).label)
    return {why: sentence(listing(labels[why], len(labels[why]))) for why in sorted(labels, key=str.lower)}


def _classes(result: Result, matrix: list[list[Count]]) -> Table:
    classes = result.data.classes
    names = dict.fromkeys(name for detail in result.class_details for name in detail.metrics)
    metrics = [result.metric(name) for name in names]
    rows = []
    for actual, detail in enumerate(result.class_details[:_MOST_CLASSES]):
        errors = [0 if predicted == actual else cases for predicted, cases in enumerate(matrix[actual])]
        taken_for = Cell("")
        if most := max(errors):
            taken_for = Cell(shortened(classes[errors.index(most)], 20), count(most, "row"))
        values = [metric_cell(metric, detail.metrics.get(metric.name)) for metric in metrics]
        rows.append(Row(_class_head(classes, actual, 60), [Cell(count(detail.rows)), *values, taken_for]))
    caption = "Each class against the rest"
    if len(classes) > _MOST_CLASSES:
        caption += f"; the first {_MOST_CLASSES}, with all in result.json"
    return Table(caption, ["class", "rows", *(metric.label for metric in metrics), "most often taken for"], rows)
