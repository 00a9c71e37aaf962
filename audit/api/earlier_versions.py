"""What can be verified of a result that an earlier version made, whose rules and wording were different."""

from pydantic import JsonValue

import audit
from audit.checks.verdict import verdict_of
from audit.core.status import SEVERITY
from audit.result.record import Result

NOT_COMPARED = "Its wording, baselines, and the findings that today are no warning or failure were not compared."
_SLICES = {"slices": {"__all__": {"name", "rows", "classes", "outcome", "metrics", "confusion"}}}
_FIGURES = {
    **dict.fromkeys(("task", "rows", "data", "threshold", "metrics", "sampled_metrics", "curve", "spec"), True),
    **dict.fromkeys(("confusion", "confusion_weighted", "confusion_matrix"), True),
    **dict.fromkeys(("periods", "folds"), _SLICES),
    "segments": {"__all__": _SLICES},
    "challengers": {"__all__": {"name", "metrics"}},
    "features": {"__all__": {"name", "used", "known", "strength"}},
    "provenance": {"fingerprint"},
}


def is_earlier(result: Result) -> bool:
    """Tell whether a version other than this one made a result. That is nearly always an earlier one."""
    return result.provenance.versions.get("prediction-audit") != audit.__version__


def shared_figures(stored: Result, fresh: Result) -> tuple[JsonValue, JsonValue]:
    """Return the figures that the stored result has, as it gives them and as they are recomputed."""
    theirs = _comparable(stored.model_dump(mode="json", include=_FIGURES, exclude_unset=True))  # type: ignore[arg-type]
    return theirs, _with_keys_of(theirs, fresh.model_dump(mode="json"))


def _comparable(stored: JsonValue) -> JsonValue:
    """Leave out the ends of RMSE's interval, which earlier versions put closer together."""
    if isinstance(stored, list):
        return list(map(_comparable, stored))
    if not isinstance(stored, dict):
        return stored
    kept = {key: _comparable(value) for key, value in stored.items()}
    if isinstance(rmse := kept.get("rmse"), dict):
        kept["rmse"] = {key: value for key, value in rmse.items() if key not in ("low", "high")}
    return kept


def _with_keys_of(stored: JsonValue, fresh: JsonValue) -> JsonValue:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        return {key: _with_keys_of(value, fresh.get(key)) for key, value in stored.items()}
    if isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        return list(map(_with_keys_of, stored, fresh))
    return fresh


def missing_problems(stored: Result, fresh: Result) -> list[str]:
    """Name each problem that is found today and that the report does not own up to, in a finding and in its verdict."""
    reported = {finding.key: finding for finding in stored.findings}
    found = []
    for finding in (finding for finding in fresh.findings if finding.counts):
        own = reported.get(finding.key)
        if own is None or own.waiver or SEVERITY[own.status] < SEVERITY[finding.status]:
            found.append(f"The report lacks a {finding.status} of {finding.rule}: {finding.message}")
    if (due := verdict_of(stored.findings)) != stored.verdict:
        found.append(f"verdict: the report has {stored.verdict}, and its findings give {due}")
    return found
