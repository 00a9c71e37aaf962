"""What goes out of date when nobody watches: the feed, the history and the waivers."""

from collections.abc import Iterator

import numpy as np

from audit.core.finding import Finding
from audit.core.rule import RuleContext, rule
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
    result = context.result
    data, previous = result.data, result.past.previous if result.past else None
    same_rows = previous is not None and previous.fingerprint == result.provenance.fingerprint
    unchanged = result.provenance.time - previous.data_since if previous and same_rows else None
    quiet_days = _days(data.period[1], data.window[1]) if data.window and data.period else 0
    if data.window and not result.rows.evaluated:
        yield context.finding(
            "fail",
            f"No row falls in the window from {data.window[0]} to {data.window[1]}. The latest is from {data.latest}.",
            rows=0,
        )
    elif data.window and data.period and quiet_days > max_quiet_days and (data.quiet_share or 0) > max_quiet_share:
        yield context.finding(
            "warn",
            f"The window runs to {data.window[1]}, but its rows stop on {data.period[1]}.",
            quiet_share=data.quiet_share,
        )
    elif unchanged and unchanged.days >= max_days_unchanged:
        remedy = "Check the feed. If the same rows are meant to be audited again, waive this."
        yield context.finding(
            "warn",
            f"The evaluated rows and predictions have not changed in {count(unchanged.days, 'day')}.",
            remedy=remedy,
            days=unchanged.days,
        )
    elif data.window and data.period:
        yield context.finding("pass", f"The window runs to {data.window[1]}, and its rows to {data.period[1]}.")
    elif previous and not same_rows:
        yield context.finding("pass", "The evaluated rows differ from those of the last audit.")
    else:
        yield context.unchecked("Set dataset.window, for a scheduled audit, to catch a feed that has stopped.")


def _days(start: str, end: str) -> int:
    return int((np.datetime64(end) - np.datetime64(start)).astype(int))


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
        yield context.unchecked("Run without --out, or with --history, to keep a history.")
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
    idle = {(each.rule, each.subject): each for each in context.result.waivers if each.state != "used"}
    for each in idle.values():
        covers = each.rule + (f": {each.subject}" if each.subject else "")
        state = (
            f"expired on {each.until} and no longer applies"
            if each.state == "expired"
            else "is unused: it covers no finding"
        )
        yield context.finding("note", f"The waiver of {covers} {state}.", subject=covers, state=each.state)
    if not idle:
        yield context.finding(
            "pass", "Every waiver is current and in use." if context.result.waivers else "Nothing is waived."
        )
