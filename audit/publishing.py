"""Running a spec against its history, and putting the files where they belong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from audit.errors import OutputError
from audit.evidence.judged import Listed
from audit.history.store import add_run, claim, read_past
from audit.output.formats import RESULT, Gate
from audit.output.replacing import replace_files, with_record
from audit.output.writing import writing_to
from audit.pipeline import Circumstances, run_audit
from audit.report.files import Rendered, render_pages, render_text
from audit.report.house import templates_folder
from audit.result.record import Result
from audit.spec.loading import LoadedSpec

Renderer = Callable[[Result, list[str], Path | None], Rendered]


@dataclass(frozen=True)
class Finished:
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
) -> Finished:
    own = None
    if history:
        with writing_to(history):
            own = claim(history, loaded)
    past = partial(read_past, own) if own else lambda fingerprint: None
    result, listed = run_audit(
        loaded, Circumstances(past=past, cluster=cluster, list_rows=list_rows, progress=progress)
    )
    house = templates_folder(loaded.spec.report.templates, loaded.folder)
    return Finished(result, listed if list_rows else None, house, own, [path.absolute() for path in loaded.inputs])
