"""Audits each twin and prints, by rule, the leaks named and missed and the honest twins flagged."""

import json
import sys
from collections import defaultdict
from pathlib import Path

import audit

RULES = {f"leakage.{name}" for name in ("look-ahead", "target-encoding", "synthetic-rows", "preprocessing", "events")}


def mistake(folder, twin):
    """Describe what the audit got wrong about a twin, or return None."""
    try:
        findings = audit.run(folder / twin["name"] / "spec.yaml").findings
    except audit.InputError as error:
        return f"refused: {str(error).splitlines()[0]}"
    raised = [finding for finding in findings if finding.rule in RULES and finding.status in ("note", "warn", "fail")]
    if twin["rule"] is None:
        return ", ".join(f"{finding.rule} on {finding.subject}" for finding in raised) or None
    statuses = [finding.status for finding in raised if finding.subject == twin["subject"]]
    return None if any(status != "note" or twin["rule"] == "leakage.preprocessing" for status in statuses) else "missed"


def report(title, results):
    leaky = [wrong for twin, wrong in results if twin["rule"]]
    honest = [wrong for twin, wrong in results if not twin["rule"]]
    flagged = len(honest) - honest.count(None)
    print(f"{title}: named {leaky.count(None)} of {len(leaky)} leaks, flagged {flagged} of {len(honest)} honest twins")


def score(folder):
    families = defaultdict(list)
    for twin in json.loads((folder / "index.json").read_text()):
        families[twin.get("family") or twin["rule"] or "honest"].append((twin, mistake(folder, twin)))
    for family, results in families.items():
        report(family, results)
        print("".join(f"  {twin['name']}: {wrong}\n" for twin, wrong in results if wrong), end="")
    report("all", [result for results in families.values() for result in results])


if __name__ == "__main__":
    score(Path(sys.argv[1]))
