"""Each feature's strength, and the shape of each suspect."""

from collections.abc import Iterator

from audit.checks.leakage.result import Suspicion
from audit.core.chart import MOST_BARS, Bars, Chart, Series
from audit.result.record import Result
from audit.utils.wording import count, percent, quoted, shortened

MOST_PICTURES = 24


def strengths(result: Result) -> Iterator[Chart]:
    ranked = sorted((each for each in result.features if each.strength), key=lambda each: -(each.strength or 0))
    if not (features := ranked[:MOST_BARS]):
        return
    tags = ["too late" if each.is_late else "suspect" if each.suspicion else "" for each in features]
    texts = [
        f"{each.strength:.2f} {tag}".strip() + ("" if each.used else ", not used")
        for each, tag in zip(features, tags, strict=True)
    ]
    yield Bars(
        f"The strongest feature on its own is {quoted(shortened(features[0].name, 60))}",
        [each.name for each in features],
        [Series("", [each.strength for each in features], texts=texts)],
        f"{result.leakage.strength_name} of each feature alone, from chance at 0.5",
        start=0.5,
        looks=["leak" if tag else "model" for tag in tags],
    )


def suspects(result: Result) -> Iterator[Chart]:
    suspected = [each for each in result.features if each.suspicion]
    what = f"share of {quoted(shortened(result.data.focus, 25))}" if result.data.classes else "mean rank of the target"
    for feature in sorted(suspected, key=lambda each: (not each.used, -(each.strength or 0)))[:MOST_PICTURES]:
        if feature.suspicion and feature.suspicion.labels:
            yield _picture(feature.name, feature.suspicion, what)


def _picture(name: str, shape: Suspicion, what: str) -> Chart:
    bars = list(zip(shape.outcome, shape.rows, strict=True))
    span = f"from {percent(min(shape.outcome))} to {percent(max(shape.outcome))}"
    return Bars(
        f"By {quoted(shortened(name, 60))}, the {what} runs {span}",
        shape.labels,
        [Series("", shape.outcome, look="leak", texts=[f"{percent(share)} of {count(rows)}" for share, rows in bars])],
        f"{what}, and rows",
        reference=("all rows", sum(share * rows for share, rows in bars) / sum(shape.rows)),
    )
