"""The balance of the classes, or the shape of a quantity."""

from collections.abc import Iterator

from audit.core.chart import MOST_BARS, Bars, Chart, Lines, Series
from audit.result.record import Result
from audit.utils.wording import count, number, percent, quoted


def charts(result: Result) -> Iterator[Chart]:
    data = result.data
    if data.target:
        title = f"Half of the actual values lie below {number(data.target.median)}"
        series, marks = [Series("", data.target.shares, data.target.middles)], {"mean": data.target.mean}
        label = "actual value; the ends hold the tails"
        yield Lines(title, series, label, "share of rows", "y", (0, None), marks=marks, markers=True)
        return
    yield _classes(result)
    splits = [each for each in result.splits.slices if each.outcome.value is not None] if result.splits else []
    if len(splits) > 1:
        shares = [each.outcome.value or 0 for each in splits]
        ends = dict.fromkeys(percent(share) for share in (min(shares), max(shares)))
        title = f"{quoted(data.focus)} is {' to '.join(ends)} of each split"
        series = [Series.of([each.outcome for each in splits], list(map(percent, shares)))]
        yield Bars(title, [each.name for each in splits], series, "share, with its 95% interval")


def _classes(result: Result) -> Chart:
    ordered, label = (
        sorted(zip(result.data.class_rows, result.data.classes, strict=True), reverse=True),
        "evaluated rows",
    )
    if len(ordered) > MOST_BARS:
        ordered = ordered[: MOST_BARS // 2] + ordered[-MOST_BARS // 2 :]
        label += ", in the commonest and rarest classes"
    rows, names = zip(*ordered, strict=True)
    common, rare = quoted(names[0]), quoted(names[-1])
    title = f"{common} outnumbers {rare} {rows[0] / rows[-1]:,.1f} to 1" if rows[-1] else f"No evaluated row is {rare}"
    texts = [f"{count(each)} ({percent(each / result.rows.evaluated)})" for each in rows]
    return Bars(title, names, [Series("", rows, texts=texts)], label)
