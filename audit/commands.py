"""What each command does. Each returns its exit status, and imports only what it needs."""

import gc
import os
import traceback
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audit.errors import InputError, OutputError
from audit.output.formats import RESULT, Gate, parse_formats
from audit.report.terminal import say, tell_change, tell_result

if TYPE_CHECKING:
    from audit.publishing import Renderer
    from audit.spec.loading import LoadedSpec

SpecSource = Path | Callable[[], dict[str, Any]]  # the second is made only once the renderer has started
PASSED, FINDINGS, BAD_INPUT, BROKEN = range(4)


def guarded(command: Callable[[], int], about: str = "") -> int:
    """Turns an error into its message and exit status."""
    try:
        return command()
    except (InputError, OutputError) as error:
        say(f"{about}{error}", "error", to_stderr=True)
        return BAD_INPUT if isinstance(error, InputError) else BROKEN
    except MemoryError:
        say(f"{about}The data does not fit in memory. Run with --cluster local.", "error", to_stderr=True)
        return BAD_INPUT
    except Exception as error:
        if os.environ.get("AUDIT_TRACEBACK"):
            traceback.print_exc()
        cause = f"{type(error).__name__}: {error}"
        say(
            f"{about}The audit broke off ({cause}). Set AUDIT_TRACEBACK=1 for details to report.",
            "error",
            to_stderr=True,
        )
        return BROKEN


@dataclass(frozen=True)
class RunOptions:
    out: Path | None
    formats: list[str]
    fail_on: Gate = "fail"
    quiet: bool = False
    history: Path | None = None
    cluster: str | None = None


def run(specs: Sequence[SpecSource], assignments: list[str], options: RunOptions) -> int:
    """Goes on past a spec that is broken, and returns the worst status."""
    with ExitStack() as stack:
        render = None
        if {"html", "pdf"} & set(options.formats):
            from audit.report.background import renderer

            render = stack.enter_context(closing(renderer(options.formats)))
        from audit.spec.loading import load_spec, parse_overrides

        overrides = parse_overrides(assignments)
        options = replace(options, history=options.history or (None if options.out else Path("reports")))
        names: dict[str, SpecSource] = {}
        many = len(specs) > 1

        def one(spec: SpecSource) -> int:
            loaded = load_spec(spec() if callable(spec) else spec, overrides)
            from audit.history.store import folder_name

            folder = folder_name(loaded.name)
            if names.setdefault(folder.casefold(), spec) != spec:
                raise InputError(
                    f"'{names[folder.casefold()]}' is named '{loaded.name}' too. Give one of them another name:."
                )
            return _run_one(
                loaded, replace(options, out=options.out / folder) if options.out and many else options, render
            )

        statuses = [guarded(partial(one, spec), f"{spec}: " if many else "") for spec in dict.fromkeys(specs)]
    if options.history and any(options.history.glob(f"*/*/{RESULT}")):
        statuses.append(guarded(partial(_index, options.history, options.quiet)))
    return max(statuses)


def _run_one(loaded: "LoadedSpec", options: RunOptions, render: "Renderer | None") -> int:
    from audit.publishing import audit_spec
    from audit.report.files import render_pages

    gc.freeze()  # the modules just loaded will never be garbage
    gc.enable()

    def progress(step: str) -> None:
        if not options.quiet:
            say(f"{loaded.name}: {step}", to_stderr=True)

    finished = audit_spec(loaded, options.history, options.cluster, "rows" in options.formats, progress)
    progress("Writing the reports")
    files, problem = finished.publish(options.out, options.formats, options.fail_on, render or render_pages)
    tell_result(finished.result, files, options.quiet)
    if problem:
        raise problem
    return FINDINGS if any(finding.blocks(options.fail_on) for finding in finished.result.findings) else PASSED


def _index(history: Path, quiet: bool) -> int:
    from audit.output.writing import writing_to
    from audit.report.index import write_index

    with writing_to(history):
        path = write_index(history)
    if path and not quiet:
        say(str(path))
    return PASSED


def demo(out: Path, formats: str) -> int:
    def spec() -> dict[str, Any]:
        from audit.demo import demo_spec

        return demo_spec()

    return run([spec], [], RunOptions(out, parse_formats(formats), fail_on="never"))


def init(data: str, predictions: str | None, out: Path | None, target: str | None, read: dict[str, str]) -> int:
    from audit.drafting.draft import draft
    from audit.output.writing import writing_to

    with writing_to(out or Path()):
        path, spec = draft(data, predictions, out, target, read)
    guesses = [
        f"{key} = {value}"
        for section in spec.values()
        for key, value in section.items()
        if key not in ("source", "read")
    ]
    say(f"Wrote {path}, guessing: {'; '.join(guesses)}.")
    say("If the target is wrong, delete the file and run init again with --target.")
    say(f"Check the guesses, sort the features by timing, then: audit run {path}")
    return PASSED


def render(stored: Path, out: Path | None, formats: str, templates: Path | None) -> int:
    from audit.rerendering import render_again

    files, problem = render_again(stored, out, parse_formats(formats), templates)
    for path in files:
        say(str(path))
    if problem:
        raise problem
    return PASSED


def verify(report: Path, spec: Path, assignments: list[str], cluster: str | None) -> int:
    from audit.result.record import Result
    from audit.spec.loading import parse_overrides
    from audit.verifying.inputs import differences

    if found := differences(report, spec, parse_overrides(assignments), cluster):
        say(f"{report.name} does not match its inputs.", "fail")
        for line in found:
            say(line, " ")
        return FINDINGS
    verdict = Result.read(report).verdict
    say(f"{report.name} matches its spec and inputs, and recomputes to the same verdict: {verdict}.", "pass")
    return PASSED


def compare(before: Path, after: Path) -> int:
    from audit.history import changes
    from audit.result.record import Result

    later = Result.read(after)
    tell_change(changes.compare(changes.snapshot(Result.read(before)), later), later.verdict)
    return PASSED


def rules(id: str | None, markdown: bool) -> int:
    from audit.report.reference import rule_list, rule_reference, rule_text

    say(rule_reference() if markdown else rule_text(id) if id else rule_list())
    return PASSED


def schema(of: str) -> int:
    from audit.report.reference import json_schema

    say(json_schema(of))
    return PASSED
