"""What goes out of date when nobody watches: the feed, the history and the waivers."""

from collections.abc import Iterator

import numpy as np

from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
from audit.core.status import SEVERITY
from audit.utils.wording import count, listing


@rule(
    "data.stale",
    "The data is current",
    why="A feed that has stopped keeps passing on old rows, while the model in use goes unwatched.",
    remedy="Restore the feed, or correct dataset.window and timing.as_of.",
    needs_model=False,
    needs_rows=False,
)
def stale(
    context: RuleContext, *, max_quiet_share: float = 0.2, max_quiet_days: float = 3, max_days_unchanged: float = 25
) -> Iterator[Finding]:
    """Fails when dataset.window holds no row. Warns when its last `max_quiet_share`, and over `max_quiet_days`, hold
    none; or when the history shows the same rows audited for `max_days_unchanged` days."""
    judged = [
        _judge_window(context, max_quiet_share, max_quiet_days),
        _judge_repeat(context, max_days_unchanged),
    ]
    findings = [finding for finding in judged if finding]
    if findings:  # one is enough: the worst, and of equals the window's
        yield max(findings, key=lambda finding: SEVERITY[finding.status])
    else:
        yield context.not_applicable("Set dataset.window, for a scheduled audit, to catch a feed that has stopped.")


def _judge_window(context: RuleContext, max_quiet_share: float, max_quiet_days: float) -> Finding | None:
    """Judge whether the rows reach to the end of the window, if there is one."""
    data = context.result.data
    if not data.window:
        return None
    start, end = data.window
    if not context.result.rows.evaluated:
        message = f"No row falls in the window from {start} to {end}. The latest is from {data.latest}."
        return context.finding("fail", message, rows=0)
    if not data.period:
        return None
    _, last_row = data.period
    quiet_days = int((np.datetime64(end) - np.datetime64(last_row)).astype(int))
    if quiet_days > max_quiet_days and data.quiet_share is not None and data.quiet_share > max_quiet_share:
        message = f"The window runs to {end}, but its rows stop on {last_row}."
        return context.finding("warn", message, quiet_share=data.quiet_share)
    return context.finding("pass", f"The window runs to {end}, and its rows to {last_row}.")


def _judge_repeat(context: RuleContext, max_days_unchanged: float) -> Finding | None:
    """Judge whether the rows are new since the last audit. A recent repeat of the same rows shows nothing."""
    result = context.result
    previous = result.past.previous if result.past else None
    if previous is None:
        return None
    if previous.fingerprint != result.provenance.fingerprint:
        return context.finding("pass", "The evaluated rows differ from those of the last audit.")
    unchanged = result.provenance.time - previous.data_since
    if not unchanged or unchanged.days < max_days_unchanged:
        return None
    return context.finding(
        "warn",
        f"The evaluated rows and predictions have not changed in {count(unchanged.days, 'day')}.",
        remedy="Check the feed. If the same rows are meant to be audited again, waive this.",
        days=unchanged.days,
    )


@rule(
    "data.history",
    "Earlier results are readable",
    why="A damaged result is skipped, so comparisons reach further back than they seem to.",
    remedy="Restore those runs from a backup, or remove their folders.",
    needs_model=False,
    needs_rows=False,
)
def history(context: RuleContext) -> Iterator[Finding]:
    """Notes the recent runs in the history whose result cannot be read."""
    past = context.result.past
    if past is None:
        yield context.not_applicable("Run without --out, or with --history, to keep a history.")
    elif past.damaged:
        yield context.finding(
            "note", f"The result of {listing(past.damaged)} is damaged, and was skipped.", runs=past.damaged
        )
    else:
        yield context.finding("pass", "No earlier result is damaged.")


@rule(
    "data.waivers",
    "Waivers are current",
    why="A waiver that has expired no longer applies. One that covers nothing could hide a later fault.",
    remedy="Remove the waiver, or have it renewed.",
    needs_model=False,
    needs_rows=False,
)
def waivers(context: RuleContext) -> Iterator[Finding]:
    """Notes each waiver that has expired, by the real clock, or that covers no finding."""
    idle = {(waiver.rule, waiver.subject): waiver for waiver in context.result.waivers if waiver.state != "used"}
    for waiver in idle.values():
        covers = f"{waiver.rule}: {waiver.subject}" if waiver.subject else waiver.rule
        if waiver.state == "expired":
            message = f"The waiver of {covers} expired on {waiver.until} and no longer applies."
        else:
            message = f"The waiver of {covers} is unused: it covers no finding."
        yield context.finding("note", message, subject=covers, state=waiver.state)
    if not context.result.waivers:
        yield context.not_applicable("Nothing is waived.")
    elif not idle:
        yield context.finding("pass", "Every waiver is current and in use.")
