"""The level and slope of the calibration, the parts of the Brier score, and the table of grades."""

from audit.report.views.spec import stored_spec
from audit.report.views.tables import DASH, Cell, Row, Table, estimate_cell, or_dash
from audit.result.record import Result
from audit.result.slices import Slice
from audit.utils.wording import count, number, percent, quoted, shortened

_MOST_GRADES = 60


def calibration_table(result: Result) -> Table | None:
    """Tabulate the calibration of a model that gives probabilities."""
    calibration = result.calibration
    if calibration is None or not calibration.brier_parts:
        return None
    caption = "The Brier score is miscalibration, less discrimination, plus uncertainty"
    if not result.task_type.has_positive_class:
        caption += "; here, of the confidence in the class chosen"
    cells = [estimate_cell(number, calibration.level), estimate_cell(number, calibration.slope)]
    heads = ["observed over expected", "slope"]
    if calibration.intercept:
        cells, heads = [*cells, estimate_cell(number, calibration.intercept)], [*heads, "intercept"]
    cells += [Cell(number(round(part, 12))) for part in calibration.brier_parts.values()]
    return Table(caption, [*heads, *calibration.brier_parts], [Row(None, cells)], "figures even")


def grades_table(result: Result) -> Table | None:
    """Tabulate what was predicted and observed in each grade or decile."""
    grades, has_classes = result.grades, result.task_type.has_classes
    if grades is None or len(grades.slices) < 2:
        return None
    has_levels = any(part.level for part in grades.slices)
    caption = f"By {grades.column or 'rising prediction'}, with 95% intervals"
    if "exposure" in stored_spec(result)["dataset"]:
        caption += "; predicted and observed are for one unit of exposure"
    if has_classes and has_levels:
        caption += "; a small Jeffreys p means that the risk is understated"
    if len(grades.slices) > _MOST_GRADES:
        caption += f"; the first {_MOST_GRADES}, with all in result.json"
    heads = [shortened(grades.column or "group", 30), "rows"]
    heads += [quoted(shortened(result.data.focus, 20))] if has_classes else []
    heads += ["predicted" if has_levels or not has_classes else "mean score", "observed"]
    if has_levels:
        heads += ["observed over expected", "Jeffreys p" if has_classes else "lift"]
    rows = [
        Row(shortened(part.name, 40), _grade_cells(result, part, has_levels)) for part in grades.slices[:_MOST_GRADES]
    ]
    return Table(caption, heads, rows)


def _grade_cells(result: Result, part: Slice, has_levels: bool) -> list[Cell]:
    has_classes, level = result.task_type.has_classes, part.level
    show = _risk if has_classes else number
    cells = [Cell(count(part.rows))]
    if has_classes:
        cells.append(Cell(count(part.classes[1]) if part.classes else DASH))
    cells += [Cell(show(level.predicted) if level else or_dash(number, part.mean_output))]
    cells += [estimate_cell(show, part.outcome, "inline")]
    if has_levels and level:
        last = _p_value(level.jeffreys_p) if level.jeffreys_p is not None else or_dash(number, level.lift)
        cells += [estimate_cell(number, level.ratio, "inline"), Cell(last)]
    elif has_levels:
        cells += [Cell(DASH), Cell(DASH)]
    return cells


def _risk(share: float) -> str:
    return f"{share:.2%}" if 0.001 <= share < 0.1 else percent(share)


def _p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else "> 0.999" if p > 0.999 else f"{p:.3f}"
