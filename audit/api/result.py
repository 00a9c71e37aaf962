"""The result that the Python API returns."""

from collections.abc import Iterable
from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import Self, get_args

from pydantic import PrivateAttr

from audit.api.publishing import CompletedRun
from audit.core.status import Gate
from audit.errors import InputError
from audit.report.files import render_pages
from audit.report.formats import FILES, parse_formats
from audit.report.outline import Outline
from audit.report.replacing import check_replaceable
from audit.result.record import Result

Location = str | PathLike[str]


class AuditFailed(AssertionError):
    """The error that `AuditResult.check` raises when an audit does not pass.

    Its message has a line for each finding that blocks, with what to do next. It is an `AssertionError`, so pytest
    reports it as a failed test.
    """


class AuditResult(Result):
    """Everything that an audit measured and found.

    `audit.run`, `audit.evaluate` and `audit.load` return one. It has every field of result.json, of which the chief
    ones are below. Printing it gives the verdict and the problems, and Jupyter shows its whole report.

    Attributes
    ----------
    verdict : {"pass", "warn", "fail"}
        The status of the worst finding that is not waived.
    findings : list of Finding
        What each rule found, passes included: its ``rule``, ``subject``, ``status``, ``message``, ``remedy`` and
        ``evidence``.
    metrics : dict of str to Estimate
        Each metric's ``value``, with its interval from ``low`` to ``high``. An undefined value is None, and ``why``
        gives the reason.
    task : {"binary", "multiclass", "regression"}
        What the model predicts.
    baselines, challengers : list of Comparison
        How the model compares with each baseline, and with each challenger of the spec.
    rows : Rows
        How many rows were read and evaluated, and why the others were left out.
    provenance : Provenance
        The time, the versions, and the hashes of the spec and the inputs.
    """

    _run: CompletedRun | None = PrivateAttr(None)

    @classmethod
    def _from_run(cls, run: CompletedRun) -> Self:
        result = cls.model_construct(**dict(run.result))
        result._run = run
        return result

    def save(self, folder: Location, formats: str | Iterable[str] = ("html", "pdf", "json")) -> list[Path]:
        """Write the reports to a folder, in place of any earlier run's.

        Parameters
        ----------
        folder : str or path-like
            Where to write. It is made if need be.
        formats : str or iterable of str, default ("html", "pdf", "json")
            Any of "html", "pdf", "json", "md", "junit" and "rows". A string may hold several, with commas. "rows" is
            not for a result that was loaded, or run with `cluster`.

        Returns
        -------
        list of Path
            The files that were written.

        Raises
        ------
        InputError
            If a format is unknown, or a file that no audit wrote would be replaced.
        audit.errors.OutputError
            If a report cannot be made. Where that is the PDF, the other files are written first.

        Examples
        --------
        >>> result.save("out", formats=["html", "json"])  # doctest: +SKIP
        [PosixPath('out/report.html'), PosixPath('out/result.json')]
        """
        run = replace(self._run, result=self, history=None) if self._run else CompletedRun(self)
        out, names = Path(folder), parse_formats(formats)
        check_replaceable(out, names, run.inputs, self.to_json().encode())
        files, problem = run.publish(out, names)
        if problem:
            raise problem
        return files

    def check(self, fail_on: Gate = "fail") -> None:
        """Raise if the audit does not pass, as a gate in a test or a pipeline.

        Parameters
        ----------
        fail_on : {"fail", "warn", "never"}, default "fail"
            The least severe status that raises. A finding that is waived never does.

        Raises
        ------
        AuditFailed
            If any finding is at least that severe.
        InputError
            If `fail_on` is none of the three.

        Examples
        --------
        >>> def test_the_model_passes_its_audit():
        ...     audit.run("scored.yaml").check(fail_on="warn")
        """
        __tracebackhide__ = True  # has pytest show the caller's line
        if fail_on not in get_args(Gate):
            raise InputError(f"fail_on is 'fail', 'warn' or 'never', not {fail_on!r}.")
        lines = [
            f"{finding.status.upper()} {finding.rule}: {finding.message} Next: {finding.remedy}"
            for finding in self.findings
            if finding.blocks(fail_on)
        ]
        if lines:
            raise AuditFailed("\n".join([f"The audit of {self.title} did not pass.", *lines]))

    def to_json(self) -> str:
        """Serialise the result as result.json holds it.

        Returns
        -------
        str
            One line of JSON. ``audit schema result`` prints its schema, and `audit.load` reads it back from a file.
        """
        return super().to_json()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_json() == other.to_json()

    def __str__(self) -> str:
        outline = Outline(self)
        lines = [f"{self.verdict.upper()} {self.title}: {outline.summary}"]
        if self.model and self.model.name not in (None, self.title):
            lines.append(f"  model: {self.model.name}")
        lines += [f"  {group.status} {group.rule.id}: {group.findings[0].message}" for group in outline.problems]
        return "\n".join(lines)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """Show the report in a frame, so that its styles and the notebook's leave each other alone."""
        page = render_pages(self, ["html"], self._run.house if self._run else None).files[FILES["html"]].decode()
        return (
            '<iframe title="Audit report" sandbox="allow-scripts" style="width:100%;height:80vh;border:0" '
            f'srcdoc="{escape(page)}"></iframe>'
        )
