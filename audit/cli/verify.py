"""`audit verify`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from audit.cli.options import Cluster, Plugins, Settings, Templates
from audit.cli.status import FINDINGS, PASSED
from audit.cli.terminal import say


def verify(
    report: Path,
    spec: Annotated[Path, Option(help="The spec that was audited.")],
    settings: Settings = None,
    cluster: Cluster = None,
    templates: Templates = None,
    plugins: Plugins = None,
) -> int:
    """Checks a result or a PDF against its inputs."""
    from audit.api.earlier_versions import NOT_COMPARED, is_earlier
    from audit.api.verification import differences
    from audit.cli.plugins import import_plugins
    from audit.result.record import Result
    from audit.spec.overrides import parse_overrides

    overrides = parse_overrides(settings or [])
    if found := differences(report, spec, overrides, cluster, templates, import_plugins(plugins or [])):
        say(f"{report.name} does not match its inputs.", "fail")
        for line in found:
            say(line, " ")
        return FINDINGS
    stored = Result.read(report)
    if is_earlier(stored):
        say(
            f"{report.name} matches its spec and inputs, and its figures recompute. Its verdict: {stored.verdict}.",
            "pass",
        )
        say(f"An earlier version made it. {NOT_COMPARED}", " ")
    else:
        say(f"{report.name} matches its spec and inputs, and recomputes to the same verdict: {stored.verdict}.", "pass")
    return PASSED
