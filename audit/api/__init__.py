"""The Python API."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from pydantic import PrivateAttr

from audit.api.array_spec import spec_from_arrays
from audit.api.publishing import CompletedRun, audit_spec
from audit.api.verification import differences
from audit.core.registry import Plugin
from audit.core.status import Gate
from audit.errors import InputError
from audit.history import changes
from audit.report.files import render_pages
from audit.report.formats import FILES, parse_formats
from audit.report.index import write_index
from audit.report.outline import Outline
from audit.report.replacing import check_replaceable
from audit.result.change import Change
from audit.result.record import Result
from audit.spec.loading import SpecInput, load_spec
from audit.utils.files import writing_to

__all__ = ["AuditFailed", "AuditResult", "InputError", "compare", "evaluate", "load", "run", "verify"]
Location = str | PathLike[str]


class AuditFailed(AssertionError):
    """Raised by `AuditResult.check`, with the findings as its message."""


class AuditResult(Result):
    """A result that can save, check and show itself."""

    _run: CompletedRun | None = PrivateAttr(None)

    def save(self, folder: Location, formats: str | Iterable[str] = ("html", "pdf", "json")) -> list[Path]:
        """Writes the reports, in place of any earlier run's. Where the PDF cannot be made, raises after writing the
        rest."""
        finished = replace(self._run, result=self, history=None) if self._run else CompletedRun(self)
        out, names = Path(folder), parse_formats(formats)
        check_replaceable(out, names, finished.inputs, self.to_json().encode())
        files, problem = finished.publish(out, names)
        if problem:
            raise problem
        return files

    def check(self, fail_on: Gate = "fail") -> None:
        """Raises `AuditFailed` if any finding that is not waived is at least this severe."""
        __tracebackhide__ = True
        if fail_on not in get_args(Gate):
            raise InputError(f"fail_on is 'fail', 'warn' or 'never', not {fail_on!r}.")
        if failed := [each for each in self.findings if each.blocks(fail_on)]:
            lines = [f"{each.status.upper()} {each.rule}: {each.message} Next: {each.remedy}" for each in failed]
            raise AuditFailed("\n".join([f"The audit of {self.title} did not pass.", *lines]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_json() == other.to_json()

    def __str__(self) -> str:
        outline = Outline(self)
        problems = [f"  {group.status} {group.rule.id}: {group.findings[0].message}" for group in outline.problems]
        model = [f"  model: {self.model.name}"] if self.model and self.model.name not in (None, self.title) else []
        return "\n".join([f"{self.verdict.upper()} {self.title}: {outline.summary}", *model, *problems])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles and the notebook's leave each other alone."""
        page = render_pages(self, ["html"], self._run.house if self._run else None).files[FILES["html"]].decode()
        return (
            '<iframe title="Audit report" sandbox="allow-scripts" style="width:100%;height:80vh;border:0" '
            f'srcdoc="{escape(page)}"></iframe>'
        )


def run(
    spec: SpecInput,
    *,
    overrides: Mapping[str, Any] | None = None,
    history: Location | None = None,
    cluster: str | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
) -> AuditResult:
    """Audits a spec, given as a path or a dict. Nothing is written unless `history` names a folder to join."""
    folder = None if history is None else Path(history)
    finished = audit_spec(load_spec(spec, overrides, plugins), folder, cluster, list_rows=cluster is None)
    if folder:
        finished.publish(None, ["html", "json"])
        with writing_to(folder):
            write_index(folder)
    result = AuditResult.model_construct(**dict(finished.result))
    result._run = finished
    return result


def evaluate(
    y_true: Any,
    scores: Any = None,
    *,
    features: Any = None,
    classes: Sequence[Any] | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
    **keys: Any,
) -> AuditResult:
    """Audits arrays, matched by position.

    `scores` is one column of scores, decisions or predicted values, or one column for each of `classes`. Other keywords
    are keys of the spec, with or without their section: `threshold=0.3`, `positive="yes"`, `timing={...}`. Of those,
    `predicted`, `weight`, `entity`, `time`, `fold`, `split` and `id` take an array too.
    """
    return run(spec_from_arrays(y_true, scores, features, classes, keys), plugins=plugins)


def load(path: Location) -> AuditResult:
    """Opens a result.json, a run's folder or a PDF report."""
    return AuditResult.read(Path(path))


def _opened(given: Result | Location) -> Result:
    return given if isinstance(given, Result) else load(given)


def compare(before: Result | Location, after: Result | Location) -> Change:
    return changes.compare(changes.snapshot(_opened(before)), _opened(after))


def verify(
    report: Result | Location,
    spec: SpecInput | Result,
    *,
    overrides: Mapping[str, Any] | None = None,
    cluster: str | None = None,
    templates: Location | None = None,
    plugins: Plugin | Iterable[Plugin] = (),
) -> list[str]:
    """What differs between a report and its inputs; nothing, if it is sound.

    A report from `evaluate` has no spec file, so give the result of the same call in its place.
    """
    stored = report if isinstance(report, Result) else Path(report)
    return differences(stored, spec, overrides, cluster, None if templates is None else Path(templates), plugins)
