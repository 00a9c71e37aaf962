"""The level and slope of the calibration, and the parts of the Brier score."""

from audit.report.views.tables import Cell, Row, Table, estimate_cell
from audit.result.record import Result
from audit.utils.wording import number


def calibration_table(result: Result) -> Table | None:
    """Tabulate the calibration of a model that gives probabilities."""
    calibration = result.calibration
    if calibration is None or not calibration.brier_parts:
        return None
    caption = "The Brier score is miscalibration, less discrimination, plus uncertainty"
    if not result.task_type.has_positive_class:
        caption += "; here, of the confidence in the class chosen"
    cells = [estimate_cell(number, calibration.level), estimate_cell(number, calibration.slope)]
    cells += [Cell(number(round(part, 12))) for part in calibration.brier_parts.values()]
    heads = ["observed over expected", "slope", *calibration.brier_parts]
    return Table(caption, heads, [Row(None, cells)], "figures even")
