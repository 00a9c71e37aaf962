"""The figures of each section. A figure's title is its message."""

import re
from collections.abc import Iterator, Sequence

from audit.checks.rules import shown
from audit.report import curves
from audit.report.shapes import Bars, Chart, Lines, Series
from audit.result.base import Estimate
from audit.result.performance import Rival, Slice
from audit.result.record import Result
from audit.stats.metrics import METRICS
from audit.wording import count, number, percent, quoted, sentence, shortened

MOST_PICTURES = 24
_MOST_BARS = 12
_DRAWN_ROWS = 20  # a period with fewer, as at the ragged end of the data, would only mislead
_SCOREBOARD = {
    "binary": ("accuracy", "recall", "f1", "balanced_accuracy", "average_precision", "roc_auc"),
    "multiclass": ("accuracy", "f1_weighted", "f1_macro", "balanced_accuracy", "roc_auc_macro"),
    "regression": ("mae", "rmse", "median_absolute_error"),
}


def charts_of(result: Result) -> dict[str, Chart]:
    """By `section:name`."""
    if not result.rows.evaluated:
        return {}
    sections = {
        "imbalance": _imbalance,
        "baseline": _baseline,
        "performance": curves.performance,
        "threshold": curves.threshold,
        "decision": curves.decision,
        "metric": _metric,
        "leakage": _strengths,
        "suspects": _suspects,
        "calibration": curves.calibration,
        "segments": _segments,
        "stability": _periods,
        "history": _trend,
    }
    return {f"{section}:{at}": chart for section, make in sections.items() for at, chart in enumerate(make(result))}


def _with_intervals(
    estimates: Sequence[Estimate], texts: Sequence[str] = (), label: str = "", look: str = "model"
) -> Series:
    columns = [[getattr(each, name) for each in estimates] for name in ("value", "low", "high")]
    return Series(label, columns[0], range(len(estimates)), look, columns[1], columns[2], texts=texts)


def _imbalance(result: Result) -> Iterator[Chart]:
    data = result.data
    if data.target:
        middles = [(low + high) / 2 for low, high in zip(data.target.edges, data.target.edges[1:], strict=False)]
        title = f"Half of the actual values lie below {number(data.target.median)}"
        yield Lines(
            title,
            [Series("", data.target.shares, middles)],
            "actual value; the ends hold the tails",
            "share of rows",
            "y",
            (0, None),
            marks={"mean": data.target.mean},
            markers=True,
        )
        return
    ordered = sorted(zip(data.class_rows, data.classes, strict=True), reverse=True)
    kept = ordered if len(ordered) <= _MOST_BARS else ordered[: _MOST_BARS // 2] + ordered[-_MOST_BARS // 2 :]
    texts = [f"{count(rows)} ({percent(rows / result.rows.evaluated)})" for rows, _ in kept]
    (most, common), (least, rare) = ordered[0], ordered[-1]
    title = (
        f"{quoted(common)} outnumbers {quoted(rare)} {most / least:,.1f} to 1"
        if least
        else f"No evaluated row is {quoted(rare)}"
    )
    label = "evaluated rows" + ", in the commonest and rarest classes" * (kept is not ordered)
    yield Bars(title, [name for _, name in kept], [Series("", [rows for rows, _ in kept], texts=texts)], label)
    if result.splits and len(splits := result.splits.slices) > 1:
        shares = [each.outcome.value or 0 for each in splits]
        ends = dict.fromkeys(percent(share) for share in (min(shares), max(shares)))
        title = f"{quoted(data.focus)} is {' to '.join(ends)} of each split"
        yield Bars(
            title,
            [each.name for each in splits],
            [_with_intervals([each.outcome for each in splits], list(map(percent, shares)))],
            "share, with its 95% interval",
        )


def _baseline(result: Result) -> Iterator[Chart]:
    rival = result.best_trivial("accuracy") if result.data.classes else None
    if rival:
        names = ["accuracy", "recall" if result.task == "binary" else "balanced_accuracy"]
        sides = [("model", "the model", result.metrics)] * (
            result.metrics.get("accuracy", Estimate()).value is not None
        )
        series = [
            Series(
                who,
                [metrics[name].value for name in names],
                look=look,
                texts=[
                    f"{_brief(name, metrics[name])} {who if len(who) <= 22 else 'the trivial rule'}" for name in names
                ],
            )
            for look, who, metrics in [*sides, ("trivial", rival.name, rival.metrics)]
        ]
        title = f"{sentence(rival.name)} scores {shown('accuracy', rival.metrics['accuracy'])} accuracy with no model"
        yield Bars(title, [METRICS[name].label for name in names], series)
    name = result.yardstick or "rmse"
    if result.task not in METRICS[name].tasks:
        return
    rivals = [
        each
        for each in [*result.baselines, *result.challengers[:6]]
        if each.metrics.get(name, Estimate()).value is not None
    ]
    own = [each for each in [result.metrics.get(name)] if each and each.value is not None]
    estimates = [*own, *(each.metrics[name] for each in rivals)]
    if estimates and (best := result.best_trivial(name)):
        title = f"The best trivial rule’s {METRICS[name].label} is {shown(name, best.metrics[name])}"
        title += f", and the model’s {shown(name, own[0])}" if own else ""
        yield Bars(
            title,
            [
                *["the model"] * len(own),
                *(_label(each) for each in rivals),
            ],
            [Series("", [each.value for each in estimates], texts=[shown(name, each) for each in estimates])],
            f"{METRICS[name].label}; {'higher' if METRICS[name].better > 0 else 'lower'} is better",
            start=min(0, *(1.1 * (each.value or 0) for each in estimates)),
            looks=[*["model"] * len(own), *("trivial" if each.kind == "trivial" else "second" for each in rivals)],
        )


def _label(rival: Rival) -> str:
    """The audit's own names, cut to what fits beside a bar."""
    if rival.kind == "challenger":
        return rival.name
    return re.sub(r"^(always the|the|a) | (on the|as|without) .*|, “.*|(?<=up to) the|entity’s ", "", rival.name)


def _brief(name: str, estimate: Estimate) -> str:
    return "undefined" if estimate.value is None else shown(name, estimate)


def _metric(result: Result) -> Iterator[Chart]:
    best = {name: rival.metrics[name] for name in _SCOREBOARD[result.task] if (rival := result.best_trivial(name))}
    names = [name for name in best if not result.model or result.metrics[name].value is not None]
    if not names:
        return
    sides = [*[("model", "model", result.metrics)] * bool(result.model), ("trivial", "trivial", best)]
    series = [
        Series(
            who,
            [metrics[name].value for name in names],
            look=look,
            texts=[f"{shown(name, metrics[name])} {who}" for name in names],
        )
        for look, who, metrics in sides
    ]
    easiest = max(names, key=lambda name: best[name].value or 0)
    title = f"A trivial rule does best on {METRICS[easiest].label}: {shown(easiest, best[easiest])}"
    if not result.data.classes:
        title = "The typical error depends on how large errors are counted"
    yield Bars(title, [METRICS[name].label for name in names], series, "each against its own best trivial rule")


def _strengths(result: Result) -> Iterator[Chart]:
    features = sorted((each for each in result.features if each.strength), key=lambda each: -(each.strength or 0))[
        :_MOST_BARS
    ]
    if not features:
        return
    tags = ["too late" if each.is_late else "suspect" if each.suspicion else "" for each in features]
    texts = [
        f"{each.strength:.2f} {tag}{', not used' * (not each.used)}".replace(" ,", ",")
        for each, tag in zip(features, tags, strict=True)
    ]
    title = f"The strongest feature on its own is {quoted(shortened(features[0].name, 60))}"
    yield Bars(
        title,
        [each.name for each in features],
        [Series("", [each.strength for each in features], texts=texts)],
        f"{result.leakage.strength_name} of each feature alone, from chance at 0.5",
        0.5,
        looks=["leak" if tag else "model" for tag in tags],
    )


def _suspects(result: Result) -> Iterator[Chart]:
    suspects = sorted(
        (each for each in result.features if each.suspicion), key=lambda each: (not each.used, -(each.strength or 0))
    )
    for feature in suspects[:MOST_PICTURES]:
        assert feature.suspicion
        picture, classes = feature.suspicion, result.data.classes
        if not picture.labels:
            continue
        texts = [
            f"{percent(share)} of {count(rows)}" for share, rows in zip(picture.outcome, picture.rows, strict=True)
        ]
        what = f"share of {quoted(shortened(result.data.focus, 25))}" if classes else "mean rank of the target"
        title = (
            f"By {quoted(shortened(feature.name, 60))}, the {what} runs from {percent(min(picture.outcome))} to "
            f"{percent(max(picture.outcome))}"
        )
        overall = sum(share * rows for share, rows in zip(picture.outcome, picture.rows, strict=True)) / sum(
            picture.rows
        )
        yield Bars(
            title,
            picture.labels,
            [Series("", picture.outcome, look="leak", texts=texts)],
            f"{what}, and rows",
            reference=("all rows", overall),
        )


def _slice_metric(slices: list[Slice], names: Sequence[str]) -> str | None:
    return next(
        (name for name in names if any(each.metrics.get(name, Estimate()).value is not None for each in slices)), None
    )


def _segments(result: Result) -> Iterator[Chart]:
    for slicing in result.segments[:6]:
        if not (name := _slice_metric(slicing.slices, ("recall", "accuracy", "mae", "roc_auc"))):
            continue
        largest = sorted(
            (each for each in slicing.slices if each.metrics[name].value is not None), key=lambda each: -each.rows
        )
        parts = sorted(largest[:_MOST_BARS], key=lambda each: -(each.metrics[name].value or 0))
        estimates = [each.metrics[name] for each in parts]
        title = (
            f"By {shortened(slicing.name, 60)}, {METRICS[name].label} runs from {shown(name, estimates[-1])} to "
            f"{shown(name, estimates[0])}"
        )
        label = f"{METRICS[name].label}, with its 95% interval" + f"; the {len(parts)} largest groups" * (
            len(parts) < len(largest)
        )
        yield Bars(
            title,
            [each.name for each in parts],
            [_with_intervals(estimates, [shown(name, each) for each in estimates])],
            label,
            reference=("all rows", result.metrics[name].value or 0),
        )


def _over_time(
    what: str, names: Sequence[str], estimates: Sequence[Estimate], show: str | None, baseline: float | None = None
) -> Iterator[Chart]:
    """`show` is a metric's name, `share`, or None for a plain number."""
    known = [each.value for each in estimates if each.value is not None]
    if len(known) < 2:
        return
    as_text = METRICS[show].show if show in METRICS else percent if show else number
    series = [_with_intervals(estimates)]
    if baseline is not None:
        series.append(Series("trivial rule", [baseline] * 2, [0, len(names) - 1], "trivial"))
    title = (
        f"{sentence(what)} runs from {as_text(min(known))} to {as_text(max(known))}, and ends at {as_text(known[-1])}"
    )
    as_percent = show == "share" or (show in METRICS and METRICS[str(show)].percent)
    yield Lines(
        title, series, "", what, "y" * as_percent, (0 if show == "share" else None, None), x_names=names, markers=True
    )


def _outcome_label(result: Result) -> tuple[str, str | None]:
    return (
        (f"the share of {quoted(shortened(result.data.focus, 25))}", "share")
        if result.data.classes
        else ("the mean of the target", None)
    )


def _periods(result: Result) -> Iterator[Chart]:
    what, show = _outcome_label(result)
    if result.timeline:
        slices = [each for each in result.timeline.slices if each.rows >= _DRAWN_ROWS]
        yield from _over_time(
            f"{what} in all rows", [each.name for each in slices], [each.outcome for each in slices], show
        )
    slices = [each for each in result.periods.slices if each.rows >= _DRAWN_ROWS] if result.periods else []
    if name := _slice_metric(slices, ("roc_auc", "rmse", "balanced_accuracy")):
        yield from _over_time(
            METRICS[name].label,
            [each.name for each in slices],
            [each.metrics[name] for each in slices],
            name,
            0.5 if name == "roc_auc" else None,
        )


def _trend(result: Result) -> Iterator[Chart]:
    points = result.past.trend if result.past else []
    names = [each.period_end or f"{each.time:%Y-%m-%d}" for each in points]
    names.append(result.data.period[1] if result.data.period else f"{result.provenance.time:%Y-%m-%d}")
    what, show = _outcome_label(result)
    yield from _over_time(what, names, [Estimate(value=each.outcome) for each in points] + [result.data.outcome], show)
    for name in list(dict.fromkeys([result.yardstick, *(points[-1].metrics if points else ())]))[:3]:
        if name in result.metrics:
            estimates = [*(each.metrics.get(name, Estimate()) for each in points), result.metrics[name]]
            yield from _over_time(
                METRICS[name].label, names, estimates, name, 0.5 if name.startswith("roc_auc") else None
            )
