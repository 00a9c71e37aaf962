"""Checking a stored result against the inputs that it names."""

import math
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import Any

import audit
from audit.errors import InputError
from audit.pipeline import Circumstances, run_audit
from audit.result.record import Result
from audit.spec.loading import SpecInput, load_spec

_SHOWN = 20


def differences(stored: Result, spec: SpecInput, overrides: Mapping[str, Any] | None, cluster: str | None) -> list[str]:
    """Recomputes the audit as of its recorded time and history. An empty list means that everything agrees."""
    recorded = stored.provenance
    loaded = load_spec(spec, {**recorded.overrides, **(overrides or {})})
    found = (
        []
        if loaded.sha256 == recorded.spec_sha256
        else ["The spec is not the one that was audited: its SHA-256 differs."]
    )
    # Waivers expire by the real clock, which may have been later than a time fixed by SOURCE_DATE_EPOCH.
    expired = [date.fromisoformat(each.until) + timedelta(1) for each in stored.waivers if each.state == "expired"]
    then = Circumstances(
        now=recorded.time, today=max([recorded.time.date(), *expired]), past=lambda _: stored.past, cluster=cluster
    )
    try:
        fresh = run_audit(loaded, then)[0]
    except InputError as error:
        if not found:
            raise
        return [*found, f"It cannot be audited now: {error}"]
    before, after = (
        [(each.role, each.name, each.sha256) for each in side.provenance.inputs] for side in (stored, fresh)
    )
    found += [
        f"The {role} '{name}' is missing or changed: no input has its SHA-256."
        for role, name, sha256 in before
        if sha256 not in {each[2] for each in after}
    ]
    found += [
        f"The {role} '{name}' was not among the inputs."
        for role, name, sha256 in after
        if sha256 not in {each[2] for each in before} and name not in {each[1] for each in before}
    ]
    ignored = {"provenance": {"versions", "engine", "overrides", "spec_sha256", "inputs"}}
    written, recomputed = (each.model_dump(mode="json", exclude=ignored) for each in (stored, fresh))
    changed = list(differing(written, recomputed))
    found += changed[:_SHOWN]
    if len(changed) > _SHOWN:
        found.append(f"And {len(changed) - _SHOWN:,} more values.")
    if found and (version := recorded.versions.get("prediction-audit")) != audit.__version__:
        found.append(f"The result was made by version {version}. Verify it with that one before drawing conclusions.")
    return found


def differing(stored: Any, fresh: Any, place: str = "") -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in dict.fromkeys([*stored, *fresh]):
            yield from differing(stored.get(key), fresh.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, (one, other) in enumerate(zip(stored, fresh, strict=True)):
            yield from differing(one, other, f"{place}[{one.get('rule', index) if isinstance(one, dict) else index}]")
    elif not _agree(stored, fresh):
        one, other = (f"{len(each)} items" if isinstance(each, list) else str(each)[:120] for each in (stored, fresh))
        yield f"{place}: the report has {one}, and the inputs give {other}"


def _agree(stored: Any, fresh: Any) -> bool:
    """The order of a sum, and so its last digits, can differ between machines."""
    if isinstance(stored, float) and isinstance(fresh, float):
        return math.isclose(stored, fresh, rel_tol=1e-7, abs_tol=1e-12)
    return bool(stored == fresh)
