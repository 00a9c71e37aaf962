"""junit.xml, for a CI system's own display."""

from xml.etree import ElementTree

from audit.core.status import Gate
from audit.result.record import Result
from audit.utils.wording import printable


def junit_xml(result: Result, fail_on: Gate) -> bytes:
    """One case for each rule. It fails where the gate would; under `never`, where the default gate would."""
    root = ElementTree.Element("testsuites", name="prediction-audit")
    suite = ElementTree.SubElement(
        root, "testsuite", name=printable(result.name), timestamp=f"{result.provenance.time:%Y-%m-%dT%H:%M:%S}"
    )
    for rule in result.rules:
        findings = [each for each in result.findings if each.rule == rule.id]
        case = ElementTree.SubElement(suite, "testcase", classname=printable(result.name), name=rule.id)
        lines = [f"{each.status}{' (waived)' if each.waiver else ''}: {each.message}" for each in findings]
        told = printable("\n".join(lines))
        if failed := [each for each in findings if each.blocks("warn" if fail_on == "warn" else "fail")]:
            failure = ElementTree.SubElement(
                case, "failure", message=printable(failed[0].message), type=failed[0].status
            )
            failure.text = f"{told}\n{printable(failed[0].remedy)}"
        elif all(each.status == "unchecked" for each in findings):
            ElementTree.SubElement(case, "skipped", message=printable(findings[0].message))
        else:
            ElementTree.SubElement(case, "system-out").text = told
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(name, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))
