"""Whether performance has dropped since an earlier audit."""

from collections.abc import Iterator

from audit.checks.stability.rules.within import SUMMARY_METRICS
from audit.core.finding import Finding
from audit.core.metric import Metric
from audit.core.rule import RuleContext, rule
from audit.history.changes import has_same_costs, has_worsened, metric_changes
from audit.result.change import MetricChange, Snapshot
from audit.stats import ALPHA
from audit.utils.wording import listing, sentence


def _watched_changes(context: RuleContext, before: Snapshot) -> dict[str, MetricChange]:
    """Compute the changes in the primary, headline and summary metrics, in that order, where they are comparable."""
    result = context.result
    changes = metric_changes(before, result)
    if not has_same_costs(before, result):  # other costs are another scale
        changes.pop("cost", None)
    summary = next((name for name in SUMMARY_METRICS if name in before.metrics), None)
    watched = (result.yardstick, context.spec.decision.metric, summary)
    return {name: changes[name] for name in watched if name in changes and result.metric(name).better}


def _describe_change(metric: Metric, moved: MetricChange) -> str:
    return f"{metric.label} from {metric.show_estimate(moved.before)} to {metric.show_estimate(moved.after)}"


def _compare_with(
    context: RuleContext, before: Snapshot, what: str, max_drop: float, max_relative_rise: float
) -> Finding:
    result, changes = context.result, _watched_changes(context, before)
    if not changes:
        return context.unchecked(f"{sentence(what)} has another task or positive class, or no metric in common.")
    worse = [
        name
        for name, moved in changes.items()
        if moved.change.p * len(changes) < ALPHA
        and has_worsened(result.metric(name), moved, max_drop, max_relative_rise)
    ]
    foremost = next(iter(changes))
    described = listing(_describe_change(result.metric(name), changes[name]) for name in worse or [foremost])
    ending = "worse by more than chance explains" if worse else "not a clear drop"
    return context.finding(
        "warn" if worse else "pass",
        f"Since {what} of {before.time:%Y-%m-%d}: {described}, which is {ending}.",
        changes={name: moved.change.value for name, moved in changes.items()},
    )


@rule(
    "stability.since-last",
    "No drop since the last audit",
    why="Nobody watches a scheduled audit. A real drop has to raise a finding of its own.",
    remedy="Find out what changed in the data or the model since then.",
)
def since_last(context: RuleContext, *, max_drop: float = 0.02, max_relative_rise: float = 0.05) -> Iterator[Finding]:
    """Compares with the latest audit on different data, so that a rerun does not clear it. Warns, beyond chance, when
    the yardstick, headline or ranking metric is `max_drop` lower, or a loss is `max_relative_rise` higher."""
    if context.result.past and context.result.past.different:
        yield _compare_with(context, context.result.past.different, "the audit", max_drop, max_relative_rise)
    else:
        yield context.not_applicable(
            "The history holds no earlier audit on different data. Run again on new data, without --out or with "
            "--history."
        )


@rule(
    "stability.reference",
    "No decay since the reference",
    why="A slow decline never shows from one audit to the next.",
    remedy="Retrain or revalidate the model, and make that audit the new reference.",
)
def reference(context: RuleContext, *, max_drop: float = 0.02, max_relative_rise: float = 0.05) -> Iterator[Finding]:
    """As `stability.since-last`, against the fixed audit that `reference` names."""
    if context.result.reference:
        yield _compare_with(context, context.result.reference, "the reference audit", max_drop, max_relative_rise)
    else:
        yield context.not_applicable("Set reference to a stored result.json, such as the one from validation.")
