"""Running every rule, applying waivers, and reaching the verdict."""

from datetime import date
from typing import Any

from pydantic_core import to_jsonable_python

from audit.checks.baseline import rules as baseline
from audit.checks.calibration import rules as calibration
from audit.checks.data.rules import rows, upkeep
from audit.checks.imbalance import rules as imbalance
from audit.checks.leakage.rules import declared, holdout, proven, suspected
from audit.checks.metric.rules import choice, promises
from audit.checks.segments import rules as segments
from audit.checks.stability.rules import between, within
from audit.checks.threshold import rules as threshold
from audit.core.finding import Finding, WaiverRecord
from audit.core.rule import RULES, Case, Rule, Said, unchecked
from audit.errors import InputError, nearest
from audit.result.provenance import RuleRecord
from audit.result.record import Result
from audit.spec.models import Spec

# In the report's order. Importing one registers its rules.
_MODULES = (imbalance, baseline, threshold, choice, promises, declared, proven, suspected, holdout, calibration,
            segments, within, between, rows, upkeep)  # fmt: skip
_AFTER_WAIVING = "data.waivers"
_WITHOUT_ROWS = ("data.stale", "data.history", _AFTER_WAIVING)


def all_rules() -> list[Rule]:
    modules = [module.__name__ for module in _MODULES]
    return sorted(RULES.values(), key=lambda each: modules.index(each.judge.__module__))


def find_rule(id: str, key: str) -> Rule:
    if id not in RULES:
        raise InputError(f"{key}: '{id}' is not a rule. {nearest(id, RULES)} 'audit rules' lists them.")
    return RULES[id]


def check_rule_settings(spec: Spec) -> None:
    for id, limits in spec.rules.items():
        known = find_rule(id, "rules").limits
        for name, value in limits.items():
            if name not in known:
                hint = nearest(name, known) if known else "It has none."
                raise InputError(f"rules: {id} has no limit '{name}'. {hint}")
            if value == 0 and name.endswith(("ratio", "factor", "slope")):
                raise InputError(f"rules: {id}.{name} is a ratio, and must be above 0.")
    for waiver in spec.waivers:
        find_rule(waiver.rule, "waivers")


def judge(result: Result, spec: Spec, today: date) -> None:
    case = Case(result, spec)
    rules = [each for each in all_rules() if result.task in each.tasks]
    result.findings = [finding for each in rules if each.id != _AFTER_WAIVING for finding in _findings(each, case)]
    _waive(result, spec, today)
    result.findings += _findings(RULES[_AFTER_WAIVING], case)
    counted = {finding.status for finding in result.findings if finding.counts}
    result.verdict = "fail" if "fail" in counted else "warn" if counted else "pass"
    result.rules = []
    for each in rules:
        changed = {name: value for name, value in spec.rules.get(each.id, {}).items() if value != each.limits[name]}
        defaults = {name: each.limits[name] for name in changed}
        result.rules.append(
            RuleRecord(id=each.id, title=each.title, why=each.why, limits=each.limits | changed, defaults=defaults)
        )


def _findings(rule: Rule, case: Case) -> list[Finding]:
    if not case.result.rows.evaluated and rule.id not in _WITHOUT_ROWS:
        said = [unchecked("There are no rows in dataset.window to check.")]
    elif rule.needs_model and not case.spec.model:
        said = [unchecked("Add a model, with its predictions, to the spec.")]
    else:
        said = list(rule.judge(case, **case.spec.rules.get(rule.id, {})))
    return [_finding(rule, each) for each in said]


def _finding(rule: Rule, said: Said) -> Finding:
    remedy = {"pass": "", "unchecked": said.message}.get(
        said.status, rule.remedy if said.remedy is None else said.remedy
    )
    evidence = to_jsonable_python(said.evidence, inf_nan_mode="null", fallback=lambda number: number.item())
    return Finding(
        rule=rule.id, subject=said.subject, status=said.status, message=said.message, remedy=remedy, evidence=evidence
    )


def _waive(result: Result, spec: Spec, today: date) -> None:
    result.waivers = []
    for waiver in spec.waivers:
        covered = [
            each
            for each in result.findings
            if each.counts and each.rule == waiver.rule and waiver.subject in (None, each.subject)
        ]
        state: Any = "expired" if waiver.until < today else "used" if covered else "unused"
        record = WaiverRecord(
            rule=waiver.rule,
            subject=waiver.subject,
            reason=waiver.reason,
            by=waiver.by,
            until=waiver.until.isoformat(),
            state=state,
        )
        result.waivers.append(record)
        for finding in covered if state == "used" else ():
            finding.waiver = record
