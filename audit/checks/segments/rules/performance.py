"""Groups that the model serves worse than the rest."""

import math
from collections.abc import Iterator

from audit.checks.calibration.levels import is_off, is_within_factor
from audit.checks.metric.primary import aims_off_the_mean
from audit.checks.segments.gaps import NEEDS_SEGMENTS, Gap, gap_of, predicted_in_others, subject_of
from audit.core.estimate import Difference
from audit.core.finding import Finding
from audit.core.metric import Metric
from audit.core.rule import RuleContext, rule
from audit.limits import NAMED_ROWS
from audit.result.record import Result
from audit.result.slices import Slice, Slicing
from audit.stats import ALPHA
from audit.stats.intervals import two_sided
from audit.utils.wording import count, listing, percent, quoted

_ENOUGH_CLASS_ROWS = 50  # to believe a gain that is the same in every resample
_OTHER_RISK = 1.1  # the factor by which a group's predicted risk must differ, to explain a gap
_CALIBRATED = 1.15
_WORSE_RANKING = 0.1  # in ROC-AUC. Within a narrow range of risks, even the true ones rank a little worse.


def _other_than_grades(context: RuleContext) -> list[Slicing]:
    """List the segments that are not the model's own grades, within which it is not meant to tell rows apart."""
    grade = context.spec.model.grade if context.spec.model else None

    def is_grade(slicing: Slicing) -> bool:
        shown = [part for part in slicing.slices if part.rows >= NAMED_ROWS and not part.is_pool]
        return slicing.name == grade or (len(shown) > 2 and all(part.is_flat for part in shown))

    return [slicing for slicing in context.result.segments if not is_grade(slicing)]


def _without_groups(context: RuleContext, needs: str) -> Finding:
    if context.result.segments and not _other_than_grades(context):
        return context.not_applicable("The only segments are the model’s own grades, which differ by design.")
    return context.unchecked(needs if context.result.segments else NEEDS_SEGMENTS)


@rule(
    "segments.gap",
    "No large gap between groups",
    why="An average can hide a group that is missed, or flagged, far more often than the others.",
    remedy="Find out whether the gap is justified, and record the reasoning. If it is not, mend the data or the model.",
)
def gaps(context: RuleContext, *, max_gap: float = 0.1, max_relative_gap: float = 0.5) -> Iterator[Finding]:
    """Compares each segment with the others. Warns, beyond chance, at a gap over `max_gap` in recall, false-positive
    rate or selection rate (accuracy, past two classes), or an MAE and an unexplained share of variance that are both
    higher by `max_relative_gap`, and more than larger values explain. It is a note at an assumed threshold; for a gap
    in selection rate alone where the base rates differ about as much; and for gaps that follow from a risk which the
    model predicts well, unless the column is protected. The model's own grades are not compared."""
    result = context.result
    groups = [
        (slicing, *group) for slicing in _other_than_grades(context) for group in _compared_groups(result, slicing)
    ]
    tests = sum(len(group_gaps) for _, _, group_gaps in groups)
    if not tests:
        yield _without_groups(context, "Set model.threshold, and give segments with two groups or more.")
        return
    findings = []
    for slicing, part, group_gaps in groups:
        significant = [gap for gap in group_gaps if gap.p * tests < ALPHA]
        if large := [gap for gap in significant if _is_large(result, slicing, gap, max_gap, max_relative_gap)]:
            findings.append(_gap_finding(context, slicing, part, large, max_gap))
    yield from findings
    if not findings and result.threshold_is_assumed:
        yield context.unchecked("Set model.threshold. The groups’ decisions were compared only at an assumed 0.5.")
    elif not findings:
        columns = listing(quoted(slicing.name) for slicing in _other_than_grades(context))
        yield context.finding("pass", f"No group of {columns} differs from the rest by much and beyond chance.")


def _compared_groups(result: Result, slicing: Slicing) -> list[tuple[Slice, list[Gap]]]:
    """List the groups with their gaps in the metrics that the task compares."""
    metrics = [result.metric(name) for name in result.task_type.gap_metrics]
    groups = []
    for part in slicing.slices:
        if group_gaps := [gap for metric in metrics if (gap := gap_of(part, metric))]:
            groups.append((part, group_gaps))
    if len(groups) != 2:
        return groups
    # Between two groups there is one gap, which is told from the smaller's side.
    (one, one_gaps), (other, other_gaps) = groups
    return [(one, one_gaps) if one.rows <= other.rows else (other, other_gaps)]


def _is_large(result: Result, slicing: Slicing, gap: Gap, max_gap: float, max_relative_gap: float) -> bool:
    if gap.metric.percent:
        return abs(gap.difference) > max_gap
    if gap.difference <= max_relative_gap * gap.others:
        return False
    if gap.grows_with_level(slicing, max_relative_gap):
        return False
    own_r2, overall_r2 = gap.part.metrics["r2"].value, result.metrics["r2"].value
    if own_r2 is None or overall_r2 is None:  # the target does not vary, so its spread excuses no error
        return True
    # Larger values bring larger errors, so the model must also explain less of this group than of the whole.
    return 1 - own_r2 > (1 + max_relative_gap) * (1 - overall_r2)


def _base_rate(parts: list[Slice]) -> float:
    """Compute the weighted share of the positive class in some slices together."""
    weights = [part.weights for part in parts]
    return sum(positive for _negative, positive in weights) / sum(map(sum, weights))


def _follows_true_risk(slicing: Slicing, part: Slice, large: list[Gap]) -> bool:
    """Tell whether all groups are calibrated, this one is ranked as well, and its gaps go the way its risk does."""
    level, usual, ranking = part.level, predicted_in_others(slicing, part), part.gaps.get("roc_auc")
    if level is None or not level.is_probability or not usual or is_within_factor(level.predicted / usual, _OTHER_RISK):
        return False
    is_ranked_worse = ranking is not None and ranking.p < ALPHA and (ranking.value or 0) < -_WORSE_RANKING
    is_calibrated = not any(is_off(group, _CALIBRATED, len(slicing.slices)) for group in slicing.slices)
    return (
        is_calibrated and not is_ranked_worse and all(gap.difference * (level.predicted - usual) > 0 for gap in large)
    )


def _gap_finding(context: RuleContext, slicing: Slicing, part: Slice, large: list[Gap], max_gap: float) -> Finding:
    message = (
        f"{slicing.name} {quoted(part.name)} ({count(part.rows, 'row')}) differs from the rest: "
        f"{listing(gap.describe() for gap in large)}."
    )
    differences = {gap.metric.name: gap.difference for gap in large}
    is_explained = False
    if "flagged" in differences:
        own_rate = _base_rate([part])
        others_rate = _base_rate([other for other in slicing.slices if other is not part and other.weights])
        message += f" Its share of {context.positive} is {percent(own_rate)} against {percent(others_rate)}."
        selection_gap = differences["flagged"]
        unexplained = abs(selection_gap) - (own_rate - others_rate) * math.copysign(1, selection_gap)
        is_explained = len(differences) == 1 and unexplained <= max_gap / 2
    if slicing.name not in context.spec.dataset.protected and _follows_true_risk(slicing, part, large):
        is_explained = True
        message += " The model predicts that group’s risk well, and at one threshold a different risk gives such gaps."
    is_assumed = context.result.threshold_is_assumed
    message += " That is at the assumed threshold of 0.5." if is_assumed else ""
    return context.finding(
        "note" if is_explained or is_assumed else "warn",
        message,
        subject=subject_of(slicing, part),
        rows=part.rows,
        gaps=differences,
    )


@rule(
    "segments.trivial",
    "Useful within every group",
    why="A model can look good overall just by telling groups apart, and be of no use inside one.",
    remedy="Do not rely on the model for that group, or give it features and training rows that serve it.",
)
def trivial(context: RuleContext, *, min_auc: float = 0.55, min_loss: float = 0.02) -> Iterator[Finding]:
    """Compares the model with each segment's own best trivial rule. Warns, beyond chance, where ROC-AUC is below
    `min_auc` or another yardstick is worse by `min_loss`. Notes where the estimate is no better. The model's own grades
    are not judged, nor is a segment of three groups or more that each have one score."""
    result = context.result
    groups = [(slicing, part) for slicing in _other_than_grades(context) for part in slicing.slices]
    tests = sum(part.gain is not None and part.gain.value is not None for _, part in groups)
    if not tests:
        yield _without_groups(context, "Give segments whose groups have enough rows, with outcomes that differ.")
        return
    if aims_off_the_mean(result):
        yield context.unchecked("Groups are set against their own mean on RMSE, which does not suit this yardstick.")
        return
    findings, no_better = [], []
    for slicing, part in groups:
        if part.gain is None or part.gain.value is None:
            continue
        assert part.gain_metric and part.trivial is not None
        metric, gain = result.metric(part.gain_metric), part.gain.value
        wanted = _wanted_gain(metric, min_auc, min_loss)
        falls_short = gain < wanted if wanted else gain < 0 and metric.is_material(-gain, part.trivial, min_loss)
        group = f"{slicing.name} {quoted(part.name)}"
        if falls_short and _is_beyond_chance(part, part.gain, wanted, tests):
            message = (
                f"Within {group} ({count(part.rows, 'row')}) the model’s {metric.label} is "
                f"{metric.show(part.trivial + gain * metric.better)}, and that group’s own trivial rule scores "
                f"{metric.show(part.trivial)}."
            )
            findings.append(
                context.finding("warn", message, subject=subject_of(slicing, part), rows=part.rows, gain=gain)
            )
        elif gain <= 0:
            no_better.append(group)
    yield from findings
    if no_better:
        message = (
            f"The model is no better than the group’s own trivial rule in {listing(no_better)}, though not clearly "
            "worse."
        )
        yield context.finding("note", message, remedy="Gather more cases from those groups.")
    elif not findings:
        yield context.finding(
            "pass",
            "In every group that can be judged, the model’s estimate is better than the group’s own trivial rule.",
        )


def _wanted_gain(metric: Metric, min_auc: float, min_loss: float) -> float:
    """Return the gain over a trivial rule that a group must show. On most metrics it need only not be worse."""
    if metric.name == "roc_auc":
        return min_auc - 0.5
    return min_loss if metric.name == "balanced_accuracy" else 0


def _is_beyond_chance(part: Slice, gain: Difference, wanted: float, tests: int) -> bool:
    """Tell whether a group's gain differs from the one wanted by more than chance explains."""
    if gain.value is None or gain.error is None:
        return False
    if gain.error == 0:  # as where the scores are constant within the group, and there is no variance to test by
        has_enough_rows = bool(part.classes) and min(part.classes) >= _ENOUGH_CLASS_ROWS
        return bool(wanted) and (gain.reliable or has_enough_rows)
    return gain.reliable and two_sided(gain.value - wanted, gain.error) * tests < ALPHA
