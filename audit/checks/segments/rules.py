"""Groups that the model serves worse than the rest."""

import math
from collections.abc import Iterator

from audit.core.finding import Finding
from audit.core.metrics import METRICS
from audit.core.phrases import shown
from audit.core.rule import RuleContext, rule
from audit.result.slices import Slice, Slicing
from audit.stats import ALPHA
from audit.stats.intervals import two_sided
from audit.tasks.binary import Binary
from audit.tasks.multiclass import Multiclass
from audit.tasks.regression import Regression
from audit.utils.wording import count, listing, percent, quoted

_NEEDS_SEGMENTS = "List the columns that define groups under dataset.segments."

_COMPARED = {task.name: task.gap_metrics for task in (Binary, Multiclass, Regression)}


def against_rest(name: str, part: Slice) -> str:
    own, gap = part.metrics[name], part.gaps[name]
    rest = max((own.value or 0) - (gap.value or 0), METRICS[name].bounds[0])
    return f"{METRICS[name].label} {shown(name, own)} against {METRICS[name].show(round(rest, 12))}"


def _distinct(slicing: Slicing) -> list[Slice]:
    """Between two groups there is one gap, which is told from the smaller's side."""
    compared = [each for each in slicing.slices if each.gaps]
    return [min(compared, key=lambda each: each.rows)] if len(compared) == 2 else compared


def _is_large(context: RuleContext, part: Slice, name: str, max_gap: float, max_relative_gap: float) -> bool:
    gap = part.gaps[name].value or 0
    if METRICS[name].percent:
        return abs(gap) > max_gap
    # Larger values bring larger errors, so the model must also explain less of this group than of the whole.
    own, whole = (1 - (metrics["r2"].value or 0) for metrics in (part.metrics, context.result.metrics))
    return gap > max_relative_gap * ((part.metrics[name].value or 0) - gap) and own > (1 + max_relative_gap) * whole


@rule(
    "segments.gap",
    "No large gap between groups",
    why="An average can hide a group that is missed, or flagged, far more often than the others.",
    remedy="Find out whether the gap is justified, and record the reasoning. If it is not, mend the data or the model.",
)
def gaps(context: RuleContext, *, max_gap: float = 0.1, max_relative_gap: float = 0.5) -> Iterator[Finding]:
    """Compares each segment with the others. Warns, beyond chance, at a gap over `max_gap` in recall, false-positive
    rate or selection rate (accuracy, past two classes), or an MAE and an unexplained share of variance that are both
    higher by `max_relative_gap`. A gap in selection rate alone is a note where the base rates differ about as much."""
    segments = context.result.segments
    compared = [(slicing, part) for slicing in segments for part in _distinct(slicing)]
    names = [name for name in _COMPARED[context.result.task] if any(name in part.gaps for _, part in compared)]
    tests = sum(name in part.gaps for _, part in compared for name in names)
    if not tests:
        yield context.unchecked(
            "Set model.threshold, and give segments with two groups or more." if segments else _NEEDS_SEGMENTS
        )
        return
    said = []
    for slicing, part in compared:
        real = [name for name in names if name in part.gaps and part.gaps[name].p * tests < ALPHA]
        if large := [name for name in real if _is_large(context, part, name, max_gap, max_relative_gap)]:
            said.append(_gap(context, slicing, part, large, max_gap))
    groups = listing(quoted(each.name) for each in segments)
    yield from said or [
        context.finding("pass", f"No group of {groups} differs from the rest by much and beyond chance.")
    ]


def _base_rate(parts: list[Slice]) -> float:
    return sum(each.weights[1] for each in parts) / sum(sum(each.weights) for each in parts)


def _gap(context: RuleContext, slicing: Slicing, part: Slice, names: list[str], max_gap: float) -> Finding:
    message = (
        f"{slicing.name} {quoted(part.name)} ({count(part.rows, 'row')}) differs from the rest: "
        f"{listing(against_rest(name, part) for name in names)}."
    )
    explained = False
    if "flagged" in names:
        others = [each for each in slicing.slices if each is not part and each.weights]
        own, rest, flagged = _base_rate([part]), _base_rate(others), part.gaps["flagged"].value or 0
        message += f" Its share of {context.positive} is {percent(own)} against {percent(rest)}."
        explained = names == ["flagged"] and abs(flagged) - (own - rest) * math.copysign(1, flagged) <= max_gap / 2
    gaps = {name: part.gaps[name].value for name in names}
    return context.finding(
        "note" if explained else "warn", message, subject=f"{slicing.name}={part.name}", rows=part.rows, gaps=gaps
    )


@rule(
    "segments.trivial",
    "Useful within every group",
    why="A model can look good overall just by telling groups apart, and be of no use inside one.",
    remedy="Do not rely on the model for that group, or give it features and training rows that serve it.",
)
def trivial(context: RuleContext, *, min_auc: float = 0.55, min_loss: float = 0.02) -> Iterator[Finding]:
    """Compares the model with each segment's own best trivial rule. Warns, beyond chance, where ROC-AUC is below
    `min_auc` or another yardstick is worse by `min_loss`. Notes where the estimate is no better."""
    parts = [
        (slicing, part)
        for slicing in context.result.segments
        for part in slicing.slices
        if part.gain and part.gain.value is not None
    ]
    if not parts:
        yield context.unchecked(_NEEDS_SEGMENTS)
        return
    unproven, flagged = [], False
    for slicing, part in parts:
        assert part.gain and part.gain.value is not None and part.gain_metric and part.trivial is not None
        metric, gain = METRICS[part.gain_metric], part.gain.value
        wanted = {"roc_auc": min_auc - 0.5, "balanced_accuracy": min_loss}.get(metric.name, 0)
        short = gain < wanted if wanted else gain < 0 and metric.is_material(-gain, part.trivial, min_loss)
        sure = two_sided(gain - wanted, part.gain.error or 0) * len(parts) < ALPHA or (wanted and part.gain.error == 0)
        if short and sure and (part.gain.reliable or (part.gain.error == 0 and min(part.classes or [0]) >= 50)):
            flagged = True
            message = (
                f"Within {slicing.name} {quoted(part.name)} ({count(part.rows, 'row')}) the model’s {metric.label} is "
                f"{metric.show(part.trivial + gain * metric.better)}, and that group’s own trivial rule scores "
                f"{metric.show(part.trivial)}."
            )
            yield context.finding("warn", message, subject=f"{slicing.name}={part.name}", rows=part.rows, gain=gain)
        elif gain <= 0:
            unproven.append(f"{slicing.name} {quoted(part.name)}")
    if unproven:
        message = (
            f"The model is no better than the group’s own trivial rule in {listing(unproven)}, though not clearly "
            "worse."
        )
        yield context.finding("note", message, remedy="Gather more cases from those groups.")
    elif not flagged:
        yield context.finding(
            "pass",
            "In every group that can be judged, the model’s estimate is better than the group’s own trivial rule.",
        )
