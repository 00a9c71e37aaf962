"""The account of every row, and of the lines that were passed over."""

from dataclasses import dataclass

from audit.report.views.tables import Cell, Row, Table
from audit.result.provenance import Input
from audit.result.record import Result
from audit.result.rows import LEFT_OUT
from audit.utils.wording import count, listing

_MOST_FILES = 20
_RECORDED_TOTALS = 10  # a result lists no more for one file


@dataclass(frozen=True)
class DataView:
    account: Table
    skipped: Table | None


def data_view(result: Result) -> DataView:
    """Account for what was read and not evaluated."""
    with_skipped_lines = [source for source in result.provenance.inputs if source.skipped]
    return DataView(_account(result), _skipped(with_skipped_lines) if with_skipped_lines else None)


def _account(result: Result) -> Table:
    rows = [Row("Read", [Cell(count(result.rows.read))])]
    for reason, left_out in result.rows.left_out.items():
        rows.append(Row(f"Not evaluated: {LEFT_OUT[reason]}", [Cell(count(left_out))]))
    entities = f", from {count(result.data.entities, 'entity')}" if result.data.entities else ""
    rows.append(Row(f"Evaluated{entities}", [Cell(count(result.rows.evaluated))], chief=True))
    return Table("The account of every row", ["rows", "count"], rows)


def _skipped(sources: list[Input]) -> Table:
    caption = "Lines passed over before the rows were counted"
    if len(sources) > _MOST_FILES:
        caption += f"; the first {_MOST_FILES} files"
    rows = [
        Row(f"{source.role}: {source.name}", [Cell(count(source.skipped)), Cell(_taken_for(source))])
        for source in sources[:_MOST_FILES]
    ]
    return Table(caption, ["input", "lines", "taken for"], rows, "words")


def _taken_for(source: Input) -> str:
    text = f"A copy of {source.copy_of}" if source.copy_of else "Titles, totals or notes"
    if totals := source.total_rows:
        stand = "a total stands in row" if len(totals) == 1 else "totals stand in rows"
        later = ", and perhaps later" if len(totals) >= _RECORDED_TOTALS else ""
        text += f". Counting from below the header, {stand} {listing(map(count, totals), _RECORDED_TOTALS)}{later}."
    return text
