"""Running a spec against its history, and putting the files where they belong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from audit.core.finding import OffendingRows
from audit.core.status import Gate
from audit.errors import OutputError
from audit.history.store import add_run, claim, read_past
from audit.pipeline import RunContext, run_audit
from audit.report.files import Rendered, render_pages, render_text
from audit.report.formats import RESULT
from audit.report.house import templates_folder
from audit.report.replacing import replace_files, with_record
from audit.result.record import Result
from audit.spec.loading import LoadedSpec
from audit.utils.files import writing_to

Renderer = Callable[[Result, list[str], Path | None], Rendered]


@dataclass(frozen=True)
class CompletedRun:
    """A result, with all else that writing its files needs."""

    result: Result
    offending: OffendingRows | None = None  # the rows for rows.csv
    house: Path | None = None  # the folder of house templates
    history: Path | None = None  # the spec's own folder in the history
    inputs: Sequence[Path] = ()  # which no report may replace

    def publish(
        self, out: Path | None, formats: list[str], fail_on: Gate = "fail", render: Renderer = render_pages
    ) -> tuple[list[Path], OutputError | None]:
        """Write the reports to `out` and to the history, and return the files and why any is missing.

        Everything is rendered before anything is written.
        """
        text = render_text(self.result, formats, fail_on, self.offending)
        rendered = render(self.result, formats, self.house)
        files = rendered.files | text
        stored = text.get(RESULT) or self.result.to_json().encode()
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
    """Run an audit, against its earlier runs if there is a `history`. No report is written yet."""
    own_history = None
    if history:
        with writing_to(history):
            own_history = claim(history, loaded)
    past = partial(read_past, own_history) if own_history else lambda fingerprint: None
    result, offending = run_audit(
        loaded, RunContext(past=past, cluster=cluster, list_rows=list_rows, progress=progress)
    )
    house = templates_folder(loaded.spec.report.templates, loaded.folder)
    inputs = [path.absolute() for path in loaded.inputs]
    return CompletedRun(result, offending if list_rows else None, house, own_history, inputs)
