"""junit.xml, for a CI system's own display."""

from xml.etree import ElementTree

from audit.core.finding import Finding
from audit.core.status import Gate
from audit.result.record import Result
from audit.utils.wording import printable


def junit_xml(result: Result, fail_on: Gate) -> bytes:
    """Write one case for each rule. It fails where the gate would; under `never`, where the default gate would."""
    root = ElementTree.Element("testsuites", name="prediction-audit")
    suite = ElementTree.SubElement(
        root, "testsuite", name=printable(result.name), timestamp=f"{result.provenance.time:%Y-%m-%dT%H:%M:%S}"
    )
    for rule in result.rules:
        case = ElementTree.SubElement(suite, "testcase", classname=printable(result.name), name=rule.id)
        findings = [finding for finding in result.findings if finding.rule == rule.id]
        case.append(_outcome(findings, "warn" if fail_on == "warn" else "fail"))
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _outcome(findings: list[Finding], gate: Gate) -> ElementTree.Element:
    """Make the element that says whether a rule's case failed, was skipped or passed."""
    lines = [f"{finding.status}{' (waived)' if finding.waiver else ''}: {finding.message}" for finding in findings]
    if failed := next((finding for finding in findings if finding.blocks(gate)), None):
        element = ElementTree.Element("failure", message=printable(failed.message), type=failed.status)
        lines.append(failed.remedy)
    elif all(finding.status == "unchecked" for finding in findings):
        return ElementTree.Element("skipped", message=printable(findings[0].message))
    else:
        element = ElementTree.Element("system-out")
    element.text = printable("\n".join(lines))
    return element
