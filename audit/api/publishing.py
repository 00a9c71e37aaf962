"""Running a spec against its history, and putting the files where they belong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from audit.core.status import Gate
from audit.errors import OutputError
from audit.history.store import add_run, claim, read_past
from audit.pipeline import RunContext, run_audit
from audit.report.files import Rendered, render_pages, render_text
from audit.report.formats import RESULT
from audit.report.house import templates_folder
from audit.report.replacing import replace_files, with_record
from audit.result.record import Result
from audit.scoring.evaluator import Listed
from audit.spec.loading import LoadedSpec
from audit.utils.files import writing_to

Renderer = Callable[[Result, list[str], Path | None], Rendered]


@dataclass(frozen=True)
class CompletedRun:
    result: Result
    listed: Listed | None = None
    house: Path | None = None
    history: Path | None = None  # the spec's own folder in the history
    inputs: Sequence[Path] = ()

    def publish(
        self, out: Path | None, formats: list[str], fail_on: Gate = "fail", render: Renderer = render_pages
    ) -> tuple[list[Path], OutputError | None]:
        """Everything is rendered before anything is written. Returns the files, and why any is missing."""
        text = render_text(self.result, formats, fail_on, self.listed)
        rendered = render(self.result, formats, self.house)
        files, stored = rendered.files | text, text.get(RESULT) or self.result.to_json().encode()
        folder = out
        if out:  # first, so that a run which cannot deliver leaves no trace in the history
            with writing_to(out):
                replace_files(out, files, stored, self.inputs)
        if self.history:
            with writing_to(self.history):
                run = add_run(self.history, self.result.provenance.time, with_record(files | {RESULT: stored}, stored))
            folder = out or run
        return [folder / name for name in files if folder], rendered.problem


def audit_spec(
    loaded: LoadedSpec,
    history: Path | None,
    cluster: str | None,
    list_rows: bool,
    progress: Callable[[str], None] = lambda step: None,
) -> CompletedRun:
    own = None
    if history:
        with writing_to(history):
            own = claim(history, loaded)
    past = partial(read_past, own) if own else lambda fingerprint: None
    result, listed = run_audit(loaded, RunContext(past=past, cluster=cluster, list_rows=list_rows, progress=progress))
    house = templates_folder(loaded.spec.report.templates, loaded.folder)
    return CompletedRun(result, listed if list_rows else None, house, own, [path.absolute() for path in loaded.inputs])
