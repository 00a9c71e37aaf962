"""Checking a stored result against the inputs that it names."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import date, timedelta
from pathlib import Path

from pydantic import JsonValue

from audit.api.earlier_versions import is_earlier, missing_problems, shared_figures
from audit.core.metric import Metric
from audit.core.registry import Plugin, Registry
from audit.core.rule import Rule
from audit.errors import InputError
from audit.pipeline import RunContext, run_audit
from audit.report.house import templates_folder
from audit.report.pdf_pages import altered_pages
from audit.result.provenance import Input
from audit.result.record import Result
from audit.spec.loading import LoadedSpec, SpecInput, load_spec

_SHOWN = 20  # of the values that differ


def differences(
    report: Result | Path,
    spec: SpecInput | Result,
    overrides: Mapping[str, object] | None,
    cluster: str | None,
    templates: Path | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
) -> list[str]:
    """Recompute an audit as of its recorded time and history, and list what differs from the report."""
    stored = report if isinstance(report, Result) else Result.read(report)
    house = templates_folder(templates, Path())
    if isinstance(spec, Result):
        _require_plugins(stored, _plugin_names(spec), "Give them, as plugins=, to the call that it is compared with.")
        found = _other_spec(stored, spec.provenance.spec_sha256) + _between(stored, spec)
    else:
        loaded = load_spec(spec, {**stored.provenance.overrides, **(overrides or {})}, _as_recorded(plugins, stored))
        if loaded.path and loaded.sha256 != stored.provenance.spec_sha256 and stored.provenance.had_tables:
            raise InputError("This report was made from tables in memory. Check it in Python, with audit.verify.")
        found = _recomputed(stored, loaded, cluster)
        house = house or templates_folder(loaded.spec.report.templates, loaded.folder)
    if isinstance(report, Path) and report.is_file() and report.read_bytes().startswith(b"%PDF"):
        found += altered_pages(report, stored, house, is_earlier(stored))
    if found and is_earlier(stored):
        version = stored.provenance.versions.get("prediction-audit")
        found.append(f"The result was made by version {version}. Verify it with that one before drawing conclusions.")
    return found


def _plugin_names(result: Result) -> list[str]:
    """List the ids of the user's own rules and the names of their metrics."""
    rules = [rule.id for rule in result.rules if rule.plugin]
    return [*rules, *(metric.name for metric in result.extra_metrics if metric.plugin)]


def _missing_plugins(result: Result, given: Collection[str]) -> list[str]:
    """List a result's plugins that are not given. A metric serves for any values of its parameters."""
    return [name for name in _plugin_names(result) if name not in given and name.partition("(")[0] not in given]


def _require_plugins(stored: Result, given: Collection[str], advice: str) -> None:
    if missing := _missing_plugins(stored, given):
        raise InputError(
            f"This result was made with plugins, and cannot be verified without them: {', '.join(missing)}. {advice}"
        )


def _as_recorded(plugins: Plugin | Iterable[Plugin], stored: Result) -> list[Rule | Metric]:
    """Put the plugins in the order that the result has them, which must not count as a difference."""
    registry = Registry.of(plugins)
    by_name: dict[str, Rule | Metric] = {**{rule.id: rule for rule in registry.rules}, **registry.metrics}
    _require_plugins(stored, by_name, "Add them with --plugin MODULE, or plugins= in Python.")
    return [by_name[name] for name in dict.fromkeys([*_plugin_names(stored), *by_name]) if name in by_name]


def _other_spec(stored: Result, sha256: str) -> list[str]:
    if sha256 == stored.provenance.spec_sha256:
        return []
    return ["The spec is not the one that was audited: its SHA-256 differs."]


def _recomputed(stored: Result, loaded: LoadedSpec, cluster: str | None) -> list[str]:
    found = _other_spec(stored, loaded.sha256)
    time = stored.provenance.time
    # Waivers expire by the real clock, which may have been later than a time fixed by SOURCE_DATE_EPOCH.
    expired = [waiver for waiver in stored.waivers if waiver.state == "expired"]
    today = max([time.date(), *(date.fromisoformat(waiver.until) + timedelta(days=1) for waiver in expired)])
    then = RunContext(now=time, today=today, past=lambda _: stored.past, cluster=cluster)
    try:
        fresh, _ = run_audit(loaded, then)
    except InputError as error:
        if not found:
            raise
        return [*found, f"It cannot be audited now: {error}"]
    return found + _between(stored, fresh)


def _other_inputs(stored: list[Input], fresh: list[Input]) -> list[str]:
    stored_names = {source.name for source in stored}
    stored_hashes = {source.sha256 for source in stored}
    fresh_hashes = {source.sha256 for source in fresh}
    missing = [
        f"The {source.role} '{source.name}' is missing or changed: no input has its SHA-256."
        for source in stored
        if source.sha256 not in fresh_hashes
    ]
    added = [
        f"The {source.role} '{source.name}' was not among the inputs."
        for source in fresh
        if source.name not in stored_names and source.sha256 not in stored_hashes
    ]
    return missing + added


def _between(stored: Result, fresh: Result) -> list[str]:
    found = _other_inputs(stored.provenance.inputs, fresh.provenance.inputs)
    if added := _missing_plugins(fresh, _plugin_names(stored)):
        found.append(f"The result was made without these plugins: {', '.join(added)}.")
    if is_earlier(stored):
        changed = [*differing(*shared_figures(stored, fresh)), *missing_problems(stored, fresh)]
    else:
        ignored = {"provenance": {"time", "versions", "engine", "overrides", "spec_sha256", "inputs"}}
        theirs, ours = (each.model_dump(mode="json", exclude=ignored) for each in (stored, fresh))
        changed = list(differing(theirs, ours))
    if len(changed) > _SHOWN:
        changed[_SHOWN:] = [f"And {len(changed) - _SHOWN:,} more values."]
    return found + changed


def differing(stored: JsonValue, fresh: JsonValue, place: str = "") -> Iterator[str]:
    """Yield a sentence for each value that differs between two JSON documents, naming its place."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in dict.fromkeys([*stored, *fresh]):
            yield from differing(stored.get(key), fresh.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, (stored_item, fresh_item) in enumerate(zip(stored, fresh, strict=True)):
            label = stored_item.get("rule", index) if isinstance(stored_item, dict) else index
            yield from differing(stored_item, fresh_item, f"{place}[{label}]")
    elif not _agree(stored, fresh):
        yield f"{place}: the report has {_briefly(stored)}, and the inputs give {_briefly(fresh)}"


def _briefly(value: JsonValue) -> str:
    return f"{len(value)} items" if isinstance(value, list) else str(value)[:120]


def _agree(stored: JsonValue, fresh: JsonValue) -> bool:
    """Compare two values, floats up to their last digits, since the order of a sum can differ between machines."""
    if isinstance(stored, float) and isinstance(fresh, float):
        return math.isclose(stored, fresh, rel_tol=1e-7, abs_tol=1e-12)
    return stored == fresh
