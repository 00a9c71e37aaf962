"""`audit run` and `audit demo`."""

import gc
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from audit.cli.status import FINDINGS, PASSED, guarded
from audit.cli.terminal import say, tell_result
from audit.core.status import Gate
from audit.errors import InputError
from audit.report.formats import RESULT, parse_formats

if TYPE_CHECKING:
    from audit.api.publishing import Renderer

SpecSource = Path | Callable[[], dict[str, Any]]  # the second is made only once the renderer has started


@dataclass(frozen=True)
class RunOptions:
    out: Path | None
    formats: list[str]
    fail_on: Gate = "fail"
    quiet: bool = False
    history: Path | None = None
    cluster: str | None = None
    plugins: Sequence[str] = ()


def run(specs: Sequence[SpecSource], assignments: list[str], options: RunOptions) -> int:
    """Goes on past a spec that is broken, and returns the worst status."""
    options = replace(options, history=options.history or (None if options.out else Path("reports")))
    with ExitStack() as stack:
        render = None
        if {"html", "pdf"} & set(options.formats):  # first, so that it loads while the rest does
            from audit.report.background import renderer

            render = stack.enter_context(closing(renderer(options.formats)))
        from audit.cli.plugins import import_plugins
        from audit.spec.loading import parse_overrides

        batch = _Batch(
            options, parse_overrides(assignments), import_plugins(options.plugins), render, many=len(specs) > 1
        )
        statuses = [
            guarded(partial(batch.run, spec), f"{spec}: " if batch.many else "") for spec in dict.fromkeys(specs)
        ]
    if options.history and any(options.history.glob(f"*/*/{RESULT}")):
        statuses.append(guarded(partial(_index, options.history, options.quiet)))
    return max(statuses)


@dataclass(frozen=True)
class _Batch:
    options: RunOptions
    overrides: dict[str, Any]
    plugins: list[ModuleType]
    render: "Renderer | None"
    many: bool
    owners: dict[str, SpecSource] = field(default_factory=dict)  # of each folder

    def run(self, spec: SpecSource) -> int:
        from audit.spec.loading import load_spec

        loaded, options = load_spec(spec() if callable(spec) else spec, self.overrides, self.plugins), self.options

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
        tell_result(finished.result, files, options.quiet)
        if problem:
            raise problem
        return FINDINGS if any(finding.blocks(options.fail_on) for finding in finished.result.findings) else PASSED


def _index(history: Path, quiet: bool) -> int:
    from audit.report.index import INDEX, write_index
    from audit.utils.files import writing_to

    with writing_to(history):
        path = write_index(history)
    if path is None:
        say(f"{history / INDEX} was not written by an audit, or has changed, so it is left as it is.", to_stderr=True)
    elif not quiet:
        say(str(path))
    return PASSED


def demo(out: Path, formats: str) -> int:
    def spec() -> dict[str, Any]:
        from audit.cli.demo_data import demo_spec

        return demo_spec()

    return run([spec], [], RunOptions(out, parse_formats(formats), fail_on="never"))
