"""Applying every rule and the waivers, and reaching the verdict."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from audit.checks.catalog import BUILT_IN_RULES
from audit.checks.data.rules.upkeep import waivers as waivers_rule
from audit.checks.leakage.cutoffs import ScreenCutoffs
from audit.checks.taint import discount
from audit.core.finding import Finding, WaiverRecord
from audit.core.registry import NEEDS_PLUGIN, Registry
from audit.core.rule import Rule
from audit.core.status import Verdict
from audit.errors import InputError, describe_error, nearest
from audit.result.provenance import RuleRecord
from audit.result.record import Result
from audit.spec.locations import without_sources
from audit.spec.models import Spec, Waiver


@dataclass(frozen=True)
class Judgement:
    """The fields of a result that the rules give."""

    verdict: Verdict
    findings: list[Finding]
    waivers: list[WaiverRecord]
    rules: list[RuleRecord]


def all_rules(registry: Registry) -> dict[str, Rule]:
    """Return the built-in rules and then the plugins', by id."""
    rules = {rule.id: rule for rule in BUILT_IN_RULES}
    for rule in registry.rules:
        if rule.id in rules:
            raise InputError(f"'{rule.id}' is a built-in rule. Give the plugin's another id.")
        rules[rule.id] = rule
    return rules


def find_rule(id: str, registry: Registry, key: str) -> Rule:
    """Look up a rule that the user names under `key`."""
    rules = all_rules(registry)
    if id not in rules:
        raise InputError(f"{key}: '{id}' is not a rule. {nearest(id, rules)} 'audit rules' lists them. {NEEDS_PLUGIN}")
    return rules[id]


def check_rule_settings(spec: Spec, registry: Registry) -> None:
    """Refuse limits and waivers of rules that do not exist, before any data is read."""
    all_rules(registry)  # refuses a plugin that takes a built-in rule's id
    for id, limits in spec.rules.items():
        rule = find_rule(id, registry, "rules")
        known = rule.limits | rule.cutoffs
        for name, value in limits.items():
            if name not in known:
                hint = nearest(name, known) if known else "It has none."
                raise InputError(f"rules: {id} has no limit '{name}'. {hint}")
            if rule in registry.rules:
                continue  # only its author knows what its limits may be
            if value < 0:
                raise InputError(f"rules: {id}.{name} must be 0 or more.")
            if value == 0 and name.endswith(("ratio", "factor", "slope")):
                raise InputError(f"rules: {id}.{name} is a ratio, and must be above 0.")
    ScreenCutoffs.of(spec)  # refuses a cut-off that is out of its range
    for waiver in spec.waivers:
        find_rule(waiver.rule, registry, "waivers")


def judge(result: Result, spec: Spec, registry: Registry, today: date) -> Judgement:
    """Apply the rules to a measured result. The verdict is the worst finding that is not waived."""
    rules = [rule for rule in all_rules(registry).values() if result.task in rule.tasks]
    built_in = [rule for rule in rules if rule not in (waivers_rule, *registry.rules)]
    findings = discount([finding for rule in built_in for finding in rule.apply(result, spec)], result)
    records = [_record(rule, spec, rule in registry.rules) for rule in rules]
    so_far = result.model_copy(update=vars(_concluded(findings, records, spec, today)))
    for rule in (rule for rule in rules if rule in registry.rules):
        findings += _apply_plugin(rule, so_far, spec)
    judgement = _concluded(findings, records, spec, today)
    on_waivers = waivers_rule.apply(result.model_copy(update={"waivers": judgement.waivers}), spec)  # never a problem
    return replace(judgement, findings=judgement.findings + on_waivers)


def _concluded(findings: list[Finding], rules: list[RuleRecord], spec: Spec, today: date) -> Judgement:
    waivers = []
    for waiver in spec.waivers:
        record, findings = _waive(waiver, findings, today)
        waivers.append(record)
    return Judgement(verdict_of(findings), list(findings), waivers, rules)


def verdict_of(findings: list[Finding]) -> Verdict:
    """Return the worst status among the findings that are not waived."""
    statuses = {finding.status for finding in findings if finding.counts}
    return "fail" if "fail" in statuses else "warn" if statuses else "pass"


def _apply_plugin(rule: Rule, result: Result, spec: Spec) -> list[Finding]:
    """A plugin sees copies, so that it cannot change a figure or a setting. If it breaks, there is no verdict."""
    try:
        return rule.apply(result.model_copy(deep=True), without_sources(spec).model_copy(deep=True))
    except (Exception, SystemExit) as error:
        raise InputError(f"The rule '{rule.id}' raised {describe_error(error)}.") from error


def _waive(waiver: Waiver, findings: list[Finding], today: date) -> tuple[WaiverRecord, list[Finding]]:
    """Return the record of a waiver, and the findings with it attached to those that it covers."""

    def is_covered(finding: Finding) -> bool:
        return finding.counts and finding.rule == waiver.rule and waiver.subject in (None, finding.subject)

    state: Literal["used", "unused", "expired"] = "used" if any(map(is_covered, findings)) else "unused"
    if waiver.until < today:
        state = "expired"
    record = WaiverRecord(
        rule=waiver.rule,
        subject=waiver.subject,
        reason=waiver.reason,
        by=waiver.by,
        until=waiver.until.isoformat(),
        state=state,
    )
    if state != "used":
        return record, findings
    return record, [
        finding.model_copy(update={"waiver": record}) if is_covered(finding) else finding for finding in findings
    ]


def _record(rule: Rule, spec: Spec, is_plugin: bool) -> RuleRecord:
    defaults = rule.limits | rule.cutoffs
    changed = {name: value for name, value in spec.rules.get(rule.id, {}).items() if value != defaults[name]}
    return RuleRecord(
        id=rule.id,
        title=rule.title,
        why=rule.why,
        limits=rule.limits | changed,
        defaults={name: defaults[name] for name in changed},
        plugin=is_plugin,
    )
