"""Whether performance has dropped since an earlier audit."""

from collections.abc import Iterator

from audit.checks.stability.rules.within import SKILLS
from audit.core.finding import Finding
from audit.core.metrics import METRICS
from audit.core.phrases import shown
from audit.core.rule import RuleContext, rule
from audit.history.changes import has_dropped, is_comparable, metric_change, snapshot
from audit.result.change import Snapshot
from audit.stats import ALPHA
from audit.utils.wording import listing, sentence


def _decay(context: RuleContext, before: Snapshot, what: str, max_drop: float, max_relative: float) -> Finding:
    result = context.result
    names = dict.fromkeys(
        [
            result.yardstick,
            context.spec.decision.metric,
            next((name for name in SKILLS if name in before.metrics), None),
        ]
    )
    costs = [
        {key: value for key, value in each.items() if key.startswith("decision.costs")}
        for each in (before.settings, snapshot(result).settings)
    ]
    if costs[0] != costs[1]:  # other costs are another scale
        names.pop("cost", None)
    changes = {
        name: metric_change(before.metrics.get(name), result.metrics.get(name))
        for name in names
        if name and METRICS[name].better
    }
    found = {name: change for name, change in changes.items() if change and is_comparable(before, result)}
    if not found:
        return context.unchecked(f"{sentence(what)} has another task or positive class, or no metric in common.")
    sure = [name for name, each in found.items() if each.change.p * len(found) < ALPHA]
    dropped = [name for name in sure if has_dropped(name, found[name], max_drop, max_relative)]
    told = listing(
        f"{METRICS[name].label} from {shown(name, found[name].before)} to {shown(name, found[name].after)}"
        for name in dropped or list(found)[:1]
    )
    ending = "worse by more than chance explains" if dropped else "not a clear drop"
    return context.finding(
        "warn" if dropped else "pass",
        f"Since {what} of {before.time:%Y-%m-%d}: {told}, which is {ending}.",
        changes={name: each.change.value for name, each in found.items()},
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
        yield _decay(context, context.result.past.different, "the audit", max_drop, max_relative_rise)
    else:
        yield context.unchecked(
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
        yield _decay(context, context.result.reference, "the reference audit", max_drop, max_relative_rise)
    else:
        yield context.unchecked("Set reference to a stored result.json, such as the one from validation.")
