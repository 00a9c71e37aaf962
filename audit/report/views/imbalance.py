"""The rows and outcomes in each split."""

from audit.report.views.tables import DASH, Cell, Row, Table, outcome_cell, outcome_head
from audit.result.record import Result
from audit.utils.wording import count, quoted, shortened

_MOST_CLASSES = 6  # with a column each


def splits_table(result: Result) -> Table | None:
    """Tabulate the rows of each split, by class where there are few."""
    if result.splits is None:
        return None
    classes = result.data.classes if len(result.data.classes) <= _MOST_CLASSES else []
    splits, rows = result.splits.slices, []
    for split in splits:
        by_class = [count(split.classes[code]) if split.classes else DASH for code in range(len(classes))]
        cells = [Cell(count(split.rows)), *map(Cell, by_class), outcome_cell(result, split.outcome, "inline")]
        rows.append(Row(split.name if len(splits) > 1 else "evaluated", cells))
    heads = ["split", "rows", *(quoted(shortened(name, 30)) for name in classes), outcome_head(result, 30)]
    return Table("Rows in each split", heads, rows)
