"""`audit compare`."""

from pathlib import Path
from typing import TYPE_CHECKING

from audit.cli.status import PASSED
from audit.cli.terminal import say
from audit.utils.wording import count, number

if TYPE_CHECKING:
    from audit.result.change import Change
    from audit.result.record import Result


def compare(before: Path, after: Path) -> int:
    """Shows what changed between two results."""
    from audit.history import changes
    from audit.result.record import Result

    later = Result.read(after)
    change = changes.compare(changes.snapshot(Result.read(before)), later)
    same = ", on the same data" if change.same_data else ""
    say(f"Verdict: {change.verdict_before} on {change.since:%Y-%m-%d}, then {later.verdict}{same}")
    _print_findings(change)
    _print_metrics(change, later)
    _print_settings(change)
    return PASSED


def _print_findings(change: "Change") -> None:
    kinds = {
        "New": change.new,
        "Resolved": change.resolved,
        "No longer checked": change.unchecked,
        "Persisting": change.persisting,
    }
    for kind, findings in kinds.items():
        say(f"\n{kind}: {count(len(findings), 'finding')}")
        for finding in findings:
            subject = f" ({finding.subject})" if finding.subject else ""
            say(f"{finding.rule}{subject}, since {finding.since:%Y-%m-%d}", finding.status)


def _print_metrics(change: "Change", later: "Result") -> None:
    from audit.stats import ALPHA

    say("\nMetrics")
    for name, moved in change.metrics.items():
        metric = later.metric(name)
        before, after = metric.show_estimate(moved.before), metric.show_estimate(moved.after)
        beyond = "  beyond chance" if moved.change.p < ALPHA else ""
        say(f"  {metric.label:<26}{before:>9} -> {after:<9}{beyond}".rstrip())
    if change.score_drift is not None:
        say(f"\nDrift of the scores (PSI): {number(change.score_drift)}")


def _print_settings(change: "Change") -> None:
    say("\nChanges to the spec" if change.settings else "\nThe spec is unchanged.")
    for key, (before, after) in change.settings.items():
        say(f"  {key}: {'not set' if before is None else before} -> {'not set' if after is None else after}")
