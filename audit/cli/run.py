"""`audit run`."""

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from audit.cli.options import DEFAULT_FORMATS, Cluster, Formats, Plugins, Settings
from audit.cli.status import FINDINGS, PASSED, guarded
from audit.cli.terminal import print_result, say
from audit.core.status import Gate
from audit.errors import InputError
from audit.report.formats import RESULT, parse_formats

if TYPE_CHECKING:
    from audit.api.publishing import Renderer

SpecSource = Path | Callable[[], dict[str, object]]  # the second is made only once the renderer has started


def run(
    specs: Annotated[list[Path], Argument(metavar="SPEC...")],
    out: Annotated[Path | None, Option(help="Writes here, in place of a new folder in the history.")] = None,
    formats: Formats = DEFAULT_FORMATS,
    fail_on: Annotated[Gate, Option(help="The least finding that exits 1.")] = "fail",
    quiet: Annotated[bool, Option("--quiet", help="Prints only the verdict and errors.")] = False,
    settings: Settings = None,
    history: Annotated[Path | None, Option(help="Keeps and compares runs here. Without --out: reports.")] = None,
    cluster: Cluster = None,
    plugins: Plugins = None,
) -> int:
    """Audits each spec and writes its reports."""
    if not out and not history:
        history = Path("reports")
    options = RunOptions(out, parse_formats(formats), fail_on, quiet, history, cluster, settings or [], plugins or [])
    return run_specs(specs, options)


@dataclass(frozen=True)
class RunOptions:
    """The options of `audit run`, which hold for all its specs."""

    out: Path | None
    formats: list[str]
    fail_on: Gate = "fail"
    quiet: bool = False
    history: Path | None = None
    cluster: str | None = None
    settings: Sequence[str] = ()
    plugins: Sequence[str] = ()


def run_specs(specs: Sequence[SpecSource], options: RunOptions) -> int:
    """Audit each spec, going on past any that is broken, and return the worst exit status."""
    with ExitStack() as stack:
        render = None
        if {"html", "pdf"} & set(options.formats):  # first, so that it loads while the rest does
            from audit.report.background import renderer

            render = stack.enter_context(closing(renderer(options.formats)))
        from audit.cli.plugins import import_plugins
        from audit.spec.overrides import parse_overrides

        overrides, plugins = parse_overrides(options.settings), import_plugins(options.plugins)
        batch = _Batch(options, overrides, plugins, render, many=len(specs) > 1)
        statuses = [
            guarded(partial(batch.run, spec), f"{spec}: " if batch.many else "") for spec in dict.fromkeys(specs)
        ]
    if options.history and any(options.history.glob(f"*/*/{RESULT}")):
        statuses.append(guarded(partial(_update_index, options.history, options.quiet)))
    return max(statuses)


@dataclass(frozen=True)
class _Batch:
    """What the specs of one command share."""

    options: RunOptions
    overrides: dict[str, object]
    plugins: list[ModuleType]
    render: "Renderer | None"
    many: bool
    owners: dict[str, SpecSource] = field(default_factory=dict)  # the spec that has taken each folder

    def run(self, spec: SpecSource) -> int:
        from audit.spec.loading import load_spec

        options = self.options
        loaded = load_spec(spec() if callable(spec) else spec, self.overrides, self.plugins)

        # Only now, so that a mistake in the spec is reported without waiting for them.
        from audit.api.publishing import audit_spec
        from audit.history.store import folder_name
        from audit.report.files import render_pages
        from audit.report.replacing import check_replaceable

        gc.freeze()  # the modules just loaded will never be garbage
        gc.enable()
        folder = folder_name(loaded.name)
        if (owner := self.owners.setdefault(folder.casefold(), spec)) != spec:
            raise InputError(f"'{owner}' is named '{loaded.name}' too. Set 'name' in one of them.")

        def progress(step: str) -> None:
            if not options.quiet:
                say(f"{loaded.name}: {step}", to_stderr=True)

        out = options.out / folder if options.out and self.many else options.out
        if out:
            check_replaceable(out, options.formats, loaded.inputs)
        finished = audit_spec(loaded, options.history, options.cluster, "rows" in options.formats, progress)
        progress("Writing the reports")
        files, problem = finished.publish(out, options.formats, options.fail_on, self.render or render_pages)
        print_result(finished.result, files, options.quiet)
        if problem:
            raise problem
        return FINDINGS if any(finding.blocks(options.fail_on) for finding in finished.result.findings) else PASSED


def _update_index(history: Path, quiet: bool) -> int:
    from audit.report.index import INDEX, write_index
    from audit.utils.files import writing_to

    with writing_to(history):
        path = write_index(history)
    if path is None:
        say(f"{history / INDEX} was not written by an audit, or has changed, so it is left as it is.", to_stderr=True)
    elif not quiet:
        say(str(path))
    return PASSED
