"""The balance of the classes, or the shape of a quantity."""

from collections.abc import Iterator

from audit.checks.imbalance.result import TargetShape
from audit.core.chart import MOST_BARS, Bars, Chart, Lines, Series
from audit.result.record import Result
from audit.utils.wording import count, number, percent, quoted


def outcome_distribution(result: Result) -> Iterator[Chart]:
    """Chart a numeric target's histogram, or the rows by class and the share of one class in each split."""
    if result.data.target:
        yield _target_histogram(result.data.target)
    else:
        yield _rows_by_class(result)
        yield from _share_by_split(result)


def _target_histogram(target: TargetShape) -> Chart:
    title = f"Half of the actual values lie below {number(target.median)}"
    return Lines(
        f"{percent(target.zeros)} of the actual values are zero" if target.zeros >= 0.5 else title,
        [Series("", target.shares, target.middles)],
        x_label="actual value; the ends hold the tails",
        y_label="share of rows",
        percent="y",
        y_range=(0, None),
        marks={"mean": target.mean},
        markers=True,
    )


def _rows_by_class(result: Result) -> Chart:
    ordered = sorted(zip(result.data.class_rows, result.data.classes, strict=True), reverse=True)
    label = "evaluated rows"
    if len(ordered) > MOST_BARS:
        ordered = ordered[: MOST_BARS // 2] + ordered[-MOST_BARS // 2 :]
        label += ", in the commonest and rarest classes"
    sizes, names = zip(*ordered, strict=True)
    common, rare = quoted(names[0]), quoted(names[-1])
    title = f"No evaluated row is {rare}"
    if sizes[-1]:
        title = f"{common} outnumbers {rare} {sizes[0] / sizes[-1]:,.1f} to 1"
    texts = [f"{count(rows)} ({percent(rows / result.cases)})" for rows in sizes]
    return Bars(title, names, [Series("", sizes, texts=texts)], label)


def _share_by_split(result: Result) -> Iterator[Chart]:
    outcomes = {split.name: split.outcome for split in result.splits.slices} if result.splits else {}
    shares = {name: outcome.value for name, outcome in outcomes.items() if outcome.value is not None}
    if len(shares) > 1:
        ends = dict.fromkeys([percent(min(shares.values())), percent(max(shares.values()))])
        title = f"{quoted(result.data.focus)} is {' to '.join(ends)} of each split"
        series = Series.of([outcomes[name] for name in shares], [percent(share) for share in shares.values()])
        yield Bars(title, list(shares), [series], "share, with its 95% interval")
